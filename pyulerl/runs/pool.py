"""Trains many run folders at once, in worker processes.

These are plain subprocesses: multiprocessing's would import the user's script again, get the terminal's Ctrl-C, and
outlive a killed parent. A run survives any kill, so to stop a worker is to kill it.
"""

import contextlib
import json
import os
import selectors
import subprocess
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.progress import Report, Status


class Job(NamedTuple):
    path: Path
    generations: int


class _Worker:
    """Talks to pyulerl.runs.worker, a line of JSON at a time."""

    def __init__(self, number: int, compute: Compute) -> None:
        self.bar = f"worker {number}"
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pyulerl.runs.worker", str(compute.threads), compute.device],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
        assert self.process.stdin and self.process.stdout
        self._requests, self.replies = self.process.stdin, self.process.stdout

    def begin(self, job: Job) -> None:
        self.job = job
        with contextlib.suppress(BrokenPipeError):  # its death shows in its replies
            self._requests.write(json.dumps([str(job.path), job.generations]).encode() + b"\n")

    def has_finished(self, report: Report) -> bool:
        """Reads one reply."""
        line = self.replies.readline()
        if not line:
            raise ChildProcessError(f"the process that trained {self.job.path} died (status {self.process.wait()})")
        kind, *details = json.loads(line)
        if kind == "refused":
            raise InputError(*details)
        if kind == "failed":
            raise OSError(*details)
        if kind == "status":
            _, label, *counts = details
            report(Status(self.bar, f"{self.job.path.name} {label}", *counts))
        return bool(kind == "finished")

    def close(self) -> None:
        with self.process:
            self.process.kill()


def train_all(jobs: Iterator[Job], count: int, compute: Compute, report: Report) -> Generator[Job, None, None]:
    """Yields each of the `count` jobs as it finishes."""
    workers = min(count, compute.threads)
    with contextlib.ExitStack() as stack, selectors.DefaultSelector() as busy:
        for number in range(workers):
            worker = _Worker(number, compute._replace(threads=(compute.threads + number) // workers))
            stack.callback(worker.close)
            worker.begin(next(jobs))
            busy.register(worker.replies, selectors.EVENT_READ, worker)
        while busy.get_map():
            for key, _ in busy.select():
                if key.data.has_finished(report):
                    finished, following = key.data.job, next(jobs, None)
                    if following:
                        key.data.begin(following)
                    else:
                        busy.unregister(key.fileobj)
                    yield finished
