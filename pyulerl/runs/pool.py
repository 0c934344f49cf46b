"""Trains many runs at once, in worker processes. A run survives any kill, so to stop a worker is to kill it."""

import contextlib
import functools
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import Any, NamedTuple

from pyulerl.base import cuda
from pyulerl.base.hardware import Compute
from pyulerl.base.workers import Workers
from pyulerl.runs.run import Run
from pyulerl.runs.training import Step, advance

_REPORT_SECONDS = 0.1


class Job(NamedTuple):
    """`open` gives the run as it is now, wherever it has been moved to. `generations` is its new total."""

    open: Callable[[], Run[Any]]
    generations: int | None


class News(NamedTuple):
    """Of the job with this index: the generations done since its last news, or that it has finished."""

    job: int
    steps: Sequence[Step]
    finished: bool


class _Trainer:
    def __init__(self, compute: Compute, card: int | None) -> None:
        self._compute = compute
        if card is not None:
            cuda.cupy().cuda.Device(card).use()

    def train(self, run: Run[Any], generations: int | None, every_step: bool) -> Iterator[list[Step]]:
        steps, reported = list[Step](), 0.0
        for step in advance(run, generations, self._compute):
            steps = [*steps, step] if every_step else [step]
            if time.perf_counter() - reported > _REPORT_SECONDS:
                yield steps
                steps, reported = [], time.perf_counter()
        yield steps

    def close(self) -> None:
        pass


def train_all(jobs: Sequence[Job], compute: Compute, every_step: bool) -> Generator[News, None, None]:
    """A process for each core, or on the GPU one for each card."""
    cards: Sequence[int | None] = cuda.cards() if compute.on_gpu else [None] * compute.threads
    count = min(len(jobs), len(cards))
    makers = [
        functools.partial(_Trainer, compute._replace(threads=max((compute.threads + number) // count, 1)), card)
        for number, card in enumerate(cards[:count])
    ]
    calls = ((job.open(), job.generations, every_step) for job in jobs)
    with (
        Workers("a process that was training", makers) as workers,
        contextlib.closing(workers.stream("train", calls)) as news,
    ):
        for index, finished, steps in news:
            yield News(index, steps or [], finished)
