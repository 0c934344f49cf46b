"""Trains many runs at once, in worker processes. A run survives any kill, so to stop a worker is to kill it."""

import contextlib
import functools
import math
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple

from pyulerl.base import cuda
from pyulerl.base.gathering import Gathering
from pyulerl.base.hardware import Compute
from pyulerl.base.settings import users_parts
from pyulerl.base.workers import Workers
from pyulerl.runs.run import Run
from pyulerl.runs.training import Step, advance

_REPORT_SECONDS = 0.1
_RUNS_ON_A_CARD = 128


class Job(NamedTuple):
    """`open` gives the run as it is now, wherever it has been moved to. `generations` is its new total."""

    open: Callable[[], Run[Any]]
    generations: int | None


class News(NamedTuple):
    """Of the job with this index: the generations done since its last news, or that it has finished."""

    job: int
    steps: Sequence[Step]
    finished: bool


# For each run that trains side by side with the others: its job's index, the run, and its new total.
_Group = Sequence[tuple[int, Run[Any], int | None]]


class _Trainer:
    def __init__(self, compute: Compute, card: int | None) -> None:
        self._compute, self._card = compute, card

    def train(self, group: _Group, every_step: bool) -> Iterator[News]:
        """One run's generation would leave a card nearly idle, so each has a thread and they share their launches."""
        if len(group) == 1:
            yield from self._news(*group[0], every_step)
            return
        gathering, told = Gathering(len(group), cuda.launch_together), queue.SimpleQueue[News | BaseException]()

        def attend(job: int, run: Run[Any], generations: int | None) -> None:
            try:
                with gathering.attending():
                    for news in self._news(job, run, generations, every_step):
                        told.put(news)
            except BaseException as error:
                told.put(error)

        for member in group:
            threading.Thread(target=attend, args=member, daemon=True).start()
        left = len(group)
        while left:
            if isinstance(news := told.get(), BaseException):
                raise news
            left -= news.finished
            yield news

    def close(self) -> None:
        pass

    def _news(self, job: int, run: Run[Any], generations: int | None, every_step: bool) -> Iterator[News]:
        steps, reported = list[Step](), 0.0
        if self._card is not None:
            cuda.cupy().cuda.Device(self._card).use()  # each thread has its own
        for step in advance(run, generations, self._compute):
            steps = [*steps, step] if every_step else [step]
            if time.perf_counter() - reported > _REPORT_SECONDS:
                yield News(job, steps, False)
                steps, reported = [], time.perf_counter()
        yield News(job, steps, True)


def _grouped(jobs: Sequence[Job], size: int) -> Iterator[_Group]:
    """A user's part may keep state in its module, as NumPy's global seed is, so its run has the process to itself."""
    group = []
    for index, job in enumerate(jobs):
        member = index, (run := job.open()), job.generations
        if users_parts(run.config):
            yield [member]
            continue
        group.append(member)
        if len(group) == size:
            yield group
            group = []
    if group:
        yield group


def train_all(jobs: Sequence[Job], compute: Compute, every_step: bool) -> Generator[News, None, None]:
    """A process for each core, or on the GPU one for each card."""
    cards: Sequence[int | None] = cuda.cards() if compute.on_gpu else [None] * compute.threads
    count = min(len(jobs), len(cards))
    makers = [
        functools.partial(_Trainer, compute._replace(threads=max((compute.threads + number) // count, 1)), card)
        for number, card in enumerate(cards[:count])
    ]
    size = min(math.ceil(len(jobs) / len(cards)), _RUNS_ON_A_CARD) if compute.on_gpu else 1
    calls = ((group, every_step) for group in _grouped(jobs, size))
    with (
        Workers("a process that was training", makers) as workers,
        contextlib.closing(workers.stream("train", calls)) as replies,
    ):
        yield from (news for _, is_result, news in replies if not is_result)
