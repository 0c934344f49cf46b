"""Trains run folders on a Dask cluster. A folder travels as its files, so workers need no shared file system."""

import contextlib
import importlib.metadata
import itertools
import tempfile
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import threadpoolctl

from pyulerl import tasks
from pyulerl.errors import InputError
from pyulerl.hardware import Compute
from pyulerl.progress import Report
from pyulerl.runs import files
from pyulerl.runs import run as folder
from pyulerl.runs.pool import Job

# In the order in which training commits them.
_FILES = (folder.CONFIG, folder.LOG, folder.CHAMPIONS, folder.CHECKPOINT, folder.TRAJECTORY, folder.SUMMARY)
_CONNECT_SECONDS, _WORKER_SECONDS = 3, 60


def _version() -> str:
    return importlib.metadata.version("pyulerl")


def _packed(path: Path) -> dict[str, bytes]:
    return {name: (path / name).read_bytes() for name in _FILES if (path / name).exists()}


def _refuse_other(theirs: object, ours: str, worker: str) -> None:
    if theirs != ours:
        has = f"pyulerl {theirs}" if isinstance(theirs, str) else "no pyulerl"
        raise InputError(f"{worker} has {has}, and this is {ours}; install the same version there")


def train_packed(packed: dict[str, bytes], generations: int, device: str, version: str) -> dict[str, bytes]:
    """Runs on a worker, in one of its threads. It checks the version itself, since workers can join at any time."""
    _refuse_other(_version(), version, "a worker")
    threadpoolctl.threadpool_limits(1)
    with tempfile.TemporaryDirectory(prefix="pyulerl-") as name:
        path = Path(name)
        for file in packed.keys() & set(_FILES):
            (path / file).write_bytes(packed[file])
        tasks.task_of(path).advance(path, generations, Compute.of(1, device), lambda _: None)
        return _packed(path)


def _store(path: Path, packed: dict[str, bytes]) -> None:
    with files.locked(path):
        if not (path / folder.SUMMARY).exists():  # a log without a summary would be a damaged run
            folder.write_summary(tasks.load(path), None, folder.Position())
        for name in _FILES:
            files.write_atomically(path / name, packed[name])


@contextlib.contextmanager
def _connected(scheduler: Any) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs Dask; install pyulerl's extra with: pip install '.[cluster]'") from None
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler.strip():  # Dask would start a cluster of its own
        raise InputError(f"a scheduler is an address such as tcp://host:8786, or a Dask Client, not {scheduler!r}")
    try:
        client = distributed.Client(scheduler.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield client


def train_all(jobs: Iterator[Job], count: int, compute: Compute, report: Report) -> Generator[Job, None, None]:
    """Yields each job as it comes back. Only a few more than the cluster has threads are out at a time."""
    with _connected(compute.scheduler) as client:
        import distributed

        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask scheduler has had no workers for {_WORKER_SECONDS} s") from None
        version = _version()
        for worker, theirs in client.run(importlib.metadata.version, "pyulerl", on_error="return").items():
            _refuse_other(theirs, version, f"the worker at {worker}")
        out: dict[Any, Job] = {}
        returning = distributed.as_completed(loop=client.loop)
        try:
            for _ in range(count):
                for job in itertools.islice(jobs, max(2 * sum(client.nthreads().values()) + 1 - len(out), 0)):
                    arguments = _packed(job.path), job.generations, compute.device, version
                    future = client.submit(train_packed, *arguments, pure=False)
                    out[future] = job
                    returning.add(future)
                future = next(returning)
                _store(out[future].path, future.result())
                yield out.pop(future)
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise ConnectionError(f"the Dask cluster gave up on a run: {error}") from None
        finally:
            for future in out:
                future.release()
