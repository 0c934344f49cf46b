"""Training is killed at random moments, in every stage of every task, and must end on the same bits."""

import functools
import multiprocessing
import time
from pathlib import Path

import pytest

import pyulerl
from pyulerl import gym, race, river
from pyulerl.runs import training
from pyulerl.runs.folders import is_vacant
from tests.conftest import SMALL_GYM, same_run

DRIVING = {"population": 16, "generations": 8}
RACE = {
    "compressor": {"generations": 30},
    "warm_up": [DRIVING | {"optimiser": "cma-es"}, DRIVING | {"interleave_every": 3}],
    "controller": {"population": 8, "random_tracks": 3},
}
REFINE = {"rounds": 2, "searched_worlds": 1000, "table_worlds": 32, "filter_worlds": 16, "filter_generations": 20}
GYM = SMALL_GYM | {
    "generations": 80,
    "compressor": {"generations": 150},
    "controller": {"population": 8, "interleave_every": 9},
}
# How to train each, and how many kills it gets at least.
KINDS = {
    "race": (lambda out: race.train("best", seed=0, generations=12, out=out, **RACE), 90),
    "river": (lambda out: river.train("best", seed=0, refine=REFINE, out=out), 90),
    "gym": (lambda out: gym.train("tests.toy_envs:Lamp-v0", out=out, **GYM), 30),
}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_every_run_resumes_to_the_same_bits(monkeypatch, rng, kind):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0.005)
    train, wanted = KINDS[kind]
    started = time.perf_counter()
    whole = train("whole")
    seconds, killed_in = time.perf_counter() - started, []

    while len(killed_in) < wanted or not set(whole.champions) <= set(killed_in):
        assert len(killed_in) < 10 * wanted, f"kills came only in {set(killed_in)}"
        out = Path(f"after {len(killed_in)} kills, {rng.integers(10**9)}")
        while True:
            # A forked process begins at once, so the kills land in training and not in Python's imports.
            process = multiprocessing.get_context("fork").Process(
                target=train if is_vacant(out) else functools.partial(pyulerl.resume, trust=True), args=[out]
            )
            process.start()
            process.join(rng.uniform(0, 0.6 * seconds))
            process.kill()
            process.join()
            if process.exitcode >= 0:
                break
            killed_in.append("" if is_vacant(out) else pyulerl.load(out).position.stage)
        assert process.exitcode == 0 and same_run(pyulerl.load(out), whole)
