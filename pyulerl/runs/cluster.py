"""Trains runs on a Dask cluster, a slice at a time. A run travels as its files, so workers share no file system."""

import collections
import contextlib
import importlib.metadata
import math
import pickle
import queue
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import threadpoolctl

from pyulerl.base.errors import InputError, one_line
from pyulerl.base.hardware import Compute
from pyulerl.base.progress import remark
from pyulerl.base.scratch import Scratch
from pyulerl.base.settings import values_of
from pyulerl.base.workers import portable, raise_again
from pyulerl.runs import files, stored, training
from pyulerl.runs.folders import LockedFolder
from pyulerl.runs.pool import Job, News
from pyulerl.runs.tasks import task_named

# A slice lasts as long as the time between checkpoints, or this many times what it took to take the run up again.
_SLICE_TO_START = 10
_CONNECT_SECONDS, _QUIET_SECONDS = 3, 3
# An adaptive cluster grows by what is queued, so there is always some more than it has threads.
_SPARE_SLICES = 16
# Dask gives up on a slice after four deaths of its workers. So many times in a row, the run itself is the cause.
_MOST_ATTEMPTS = 3
# Training commits these last, and in this order.
_COMMITS = (stored.LOG, stored.CHAMPIONS, stored.CHECKPOINT, stored.TRAJECTORY, stored.SUMMARY)


def _version() -> str:
    return importlib.metadata.version("pyulerl")


def _packed(path: Path) -> dict[str, bytes]:
    ours = (file for file in path.iterdir() if not file.name.startswith(".") and not file.name.endswith(files.PARTIAL))
    return {file.name: file.read_bytes() for file in ours if file.is_file() and not file.is_symlink()}


def _entry() -> Callable[[str, bytes], Any]:
    """A nested function travels as its code, so the scheduler needs no pyulerl, and a worker without it can say so."""

    def train_slice(version: str, request: bytes) -> Any:
        import importlib
        import importlib.metadata

        try:
            found = f"pyulerl {importlib.metadata.version('pyulerl')}"
        except ImportError:
            found = "no pyulerl"
        if found != f"pyulerl {version}":
            return f"a worker has {found}, and this is {version}; install the same version there"
        return importlib.import_module("pyulerl.runs.cluster").train_slice(request)

    return train_slice


def train_slice(request: bytes) -> bytes:
    """Runs in one of a worker's threads, and gives the files that it changed."""
    try:
        config, sent, generations, device, every_step = pickle.loads(request)
        threadpoolctl.threadpool_limits(1)
        with contextlib.closing(Scratch("run")) as scratch:
            for name, content in sent.items():
                (scratch.path / name).write_bytes(content)
            task = task_named(config.task)
            run = task.run_type(task, scratch.path, values_of(config))
            with contextlib.closing(training.advance(run, generations, Compute.of(1, device))) as steps:
                done = list(_for_a_while(steps))
            changed = {name: content for name, content in _packed(scratch.path).items() if sent.get(name) != content}
        return pickle.dumps((None, changed, done if every_step else done[-1:]))
    except Exception as error:
        return pickle.dumps((portable(error), {}, []))


def _for_a_while(steps: Iterator[training.Step]) -> Iterator[training.Step]:
    import distributed

    worker, times, deadline = distributed.get_worker(), [time.monotonic()], math.inf
    key = worker.get_current_task()
    for step in steps:
        yield step
        now = time.monotonic()
        if len(times) < 3:
            times.append(now)
        if len(times) == 3 and deadline == math.inf:
            starting = (times[1] - times[0]) - (times[2] - times[1])
            deadline = times[0] + max(training.CHECKPOINT_SECONDS, _SLICE_TO_START * starting)
        # Dask cannot stop a thread, so the thread looks whether anyone still waits for it.
        unwanted = getattr(worker.state.tasks.get(key), "state", "cancelled") == "cancelled"
        if unwanted or (now > deadline and step.row["generation"] < step.total):
            return


def _store(job: Job, changed: dict[str, bytes]) -> bool:
    """Whether the run has now finished."""
    with LockedFolder(job.open().path) as folder:
        training.Training(job.open(), folder, job.generations).rewind()
        for name in sorted(changed, key=lambda name: _COMMITS.index(name) if name in _COMMITS else -1):
            folder.write(Path(name).name, changed[name])
    return job.open().finished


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


class _Dispatch:
    def __init__(self, client: Any, jobs: Sequence[Job], device: str, every_step: bool) -> None:
        self._client, self._jobs, self._device, self._every_step = client, jobs, device, every_step
        self._waiting, self._deaths = collections.deque(range(len(jobs))), collections.Counter[int]()
        self.out: dict[Any, int] = {}
        self._back: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def news(self) -> Iterator[News]:
        last_worker = time.monotonic()
        while self._waiting or self.out:
            threads = sum(self._client.nthreads().values())
            while self._waiting and len(self.out) < 2 * threads + _SPARE_SLICES:
                self._submit(self._waiting.popleft())
            if threads:
                last_worker = time.monotonic()
            elif time.monotonic() - last_worker > _QUIET_SECONDS:
                left = len(self._waiting) + len(self.out)
                remark(f"waiting for the Dask scheduler to get a worker; {left:,} runs are left")
                last_worker = math.inf
            with contextlib.suppress(queue.Empty):
                yield self._receive(self._back.get(timeout=1))

    def _submit(self, index: int) -> None:
        job = self._jobs[index]
        run = job.open()
        request = run.config, _packed(run.path), job.generations, self._device, self._every_step
        # Earlier runs come first, so that a stop leaves whole runs and not many beginnings.
        future = self._client.submit(_entry(), _version(), pickle.dumps(request), pure=False, priority=-index)
        self.out[future] = index
        future.add_done_callback(self._back.put)

    def _receive(self, future: Any) -> News:
        import distributed

        index = self.out.pop(future)
        try:
            reply = future.result()
        except distributed.KilledWorker as error:
            self._deaths[index] += 1
            if self._deaths[index] >= _MOST_ATTEMPTS:
                path = self._jobs[index].open().path
                raise ConnectionError(f"every worker that takes {path} dies: {one_line(error)}") from None
            self._waiting.append(index)
            return News(index, [], False)
        if isinstance(reply, str):
            raise InputError(reply)
        failure, changed, steps = pickle.loads(reply)
        if failure:
            raise_again(*failure)
        self._deaths[index], finished = 0, _store(self._jobs[index], changed)
        if not finished:
            self._waiting.appendleft(index)
        return News(index, steps, finished)


def train_all(jobs: Sequence[Job], compute: Compute, every_step: bool) -> Generator[News, None, None]:
    with _connected(compute.scheduler) as client:
        import distributed

        dispatch = _Dispatch(client, jobs, compute.device, every_step)
        try:
            yield from dispatch.news()
        except distributed.CancelledError as error:
            raise ConnectionError(f"the Dask cluster gave up on a run: {one_line(error)}") from None
        finally:
            with contextlib.suppress(Exception):  # the scheduler may be what has failed
                client.cancel(list(dispatch.out))
