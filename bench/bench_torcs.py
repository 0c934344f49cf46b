import contextlib
import functools
import time

import numpy as np
import pytest

from bench.conftest import all_cores
from pyulerl import race, torcs
from pyulerl.base.hardware import Compute
from pyulerl.torcs import course as torcs_course
from tests.conftest import needs_torcs

pytestmark = needs_torcs
TRIALS = 24


@pytest.mark.parametrize("name", ["torcs step", "torcs step, no shortcuts", "torcs step, two servers"])
def test_vision_step(measure, record, monkeypatch, name):
    """Whole trials from all around the track. Client and server share a core, unless there are two servers."""
    monkeypatch.setattr(torcs_course, "Server", functools.partial(torcs.Server, shortcuts="no shortcuts" not in name))
    track, threads = race.Track.load("training"), 1 + ("two" in name)
    driver = Drivers.checked(np.random.default_rng(0).normal(0, 0.3, 993), np.append(np.zeros(32), 0.12), None)
    places = np.outer(np.linspace(0, track.length, TRIALS, endpoint=False), (1, 0, 0))
    with (
        all_cores() if threads == 2 else contextlib.nullcontext(),
        contextlib.closing(torcs_course.TorcsCourse([track], places)) as course,
    ):
        measure(name, lambda: course.run(driver, Compute(threads)), 125 * TRIALS, rounds=4)
        if name == "torcs step":
            started = time.process_time()
            course.run(driver, Compute(1))
            record("torcs client", (time.process_time() - started) / (125 * TRIALS))
