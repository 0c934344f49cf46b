"""Every benchmark files its best time per item under a name. The table of targets.py is made of those."""

import contextlib
import os

import pytest

from bench import targets
from pyulerl.base import cuda

ALL_CORES = os.sched_getaffinity(0)
# Before any peer is imported, since they size their thread pools at import.
os.sched_setaffinity(0, {max(ALL_CORES)})

_figures = {}


@contextlib.contextmanager
def all_cores():
    pinned = os.sched_getaffinity(0)
    os.sched_setaffinity(0, ALL_CORES)
    try:
        yield
    finally:
        os.sched_setaffinity(0, pinned)


@pytest.fixture
def record():
    """For a figure that is not a call's time. Of several under one name, the least counts."""

    def file(name, value):
        _figures[name] = min(value, _figures.get(name, value))

    return file


@pytest.fixture
def measure(benchmark, record):
    def time(name, call, items=1, rounds=None):
        call()
        benchmark.pedantic(call, rounds=rounds) if rounds else benchmark(call)
        record(name, benchmark.stats["min"] / items)

    return time


def pytest_collection_modifyitems(items):
    """Where there is a GPU the peers run on it, so they are no baseline for the CPU."""
    for item in items:
        if cuda.readiness() is None and "peer" in item.name and "cuda" not in item.path.name:
            item.add_marker(pytest.mark.skip("set CUDA_VISIBLE_DEVICES= to time the peers on the CPU"))


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write("\n" + targets.report(_figures))
