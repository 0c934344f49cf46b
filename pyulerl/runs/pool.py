"""Trains many run folders at once, in worker processes. A run survives any kill, so to stop a worker is to kill it."""

import contextlib
import selectors
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from pyulerl.hardware import Compute
from pyulerl.progress import Report
from pyulerl.runs.children import Child


class Job(NamedTuple):
    path: Path
    generations: int


class _Worker(Child):
    def __init__(self, number: int, compute: Compute) -> None:
        self._bar, self._compute = f"worker {number}", compute
        super().__init__("pyulerl.runs.worker", self._bar)

    def begin(self, job: Job) -> None:
        self.job, self.name = job, f"the process that trained {job.path}"
        self.send((*job, self._compute))

    def has_finished(self, report: Report) -> bool:
        """Reads one reply."""
        status = self.receive()
        if status is not None:
            report(status._replace(bar=self._bar, label=f"{self.job.path.name} {status.label}"))
        return status is None


def train_all(jobs: Iterator[Job], count: int, compute: Compute, report: Report) -> Generator[Job, None, None]:
    """Yields each of the `count` jobs as it finishes."""
    workers = min(count, compute.threads)
    with contextlib.ExitStack() as stack, selectors.DefaultSelector() as busy:
        for number in range(workers):
            worker = _Worker(number, compute._replace(threads=(compute.threads + number) // workers))
            stack.callback(worker.close)
            worker.begin(next(jobs))
            busy.register(worker.connection, selectors.EVENT_READ, worker)
        while busy.get_map():
            for key, _ in busy.select():
                if key.data.has_finished(report):
                    finished, following = key.data.job, next(jobs, None)
                    if following:
                        key.data.begin(following)
                    else:
                        busy.unregister(key.fileobj)
                    yield finished
