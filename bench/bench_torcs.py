import contextlib
import functools
import time

import numpy as np
import pytest

from bench.conftest import all_cores
from pyulerl import race, torcs
from pyulerl.base.hardware import Compute
from pyulerl.race.driver import agent_for
from pyulerl.simulators.trials import Rules, Starts
from pyulerl.torcs import cars
from pyulerl.torcs.simulator import TorcsSimulator
from tests.conftest import needs_torcs

pytestmark = needs_torcs
TRIALS = 24


@pytest.mark.parametrize("name", ["torcs step", "torcs step, no shortcuts", "torcs step, two servers"])
def test_vision_step(measure, record, monkeypatch, name):
    """Whole trials from all around the track. Client and server share a core, unless there are two servers."""
    monkeypatch.setattr(cars, "Server", functools.partial(torcs.Server, shortcuts="no shortcuts" not in name))
    track, threads = race.Track.load("training"), 1 + ("two" in name)
    genome = np.float32([[*np.zeros(32), 0.12, *np.random.default_rng(0).normal(0, 0.3, 993)]])
    starts = Starts.on_each(1, np.outer(np.linspace(0, track.length, TRIALS, endpoint=False), (1, 0, 0)))
    with (
        all_cores() if threads == 2 else contextlib.nullcontext(),
        contextlib.closing(TorcsSimulator([track], Rules())) as simulator,
    ):
        drive = functools.partial(simulator.run, agent_for(race.Design()), genome, starts, Compute(threads))
        measure(name, drive, 125 * TRIALS, rounds=4)
        if name == "torcs step":
            started = time.process_time()
            drive()
            record("torcs client", (time.process_time() - started) / (125 * TRIALS))
