import dataclasses
import itertools
import time

import numpy as np
import pytest

from bench import peers
from bench.conftest import all_cores
from pyulerl import _core, river
from pyulerl.river.task import TASK
from tests import river_oracle as oracle
from tests.test_river import REFERENCE

RNG = np.random.default_rng(0)
IOTAS = RNG.choice(np.float32([0, 15, -15]), (10_000, 20, 20), p=[0.85, 0.05, 0.1])
FILTERS = RNG.uniform(0, 0.25, (10_000, 3, 3)).astype(np.float32)
PEERS = {
    "JAX, batch first": lambda *arrays: peers.jax_landscape(*arrays, False),
    "JAX, batch last": lambda *arrays: peers.jax_landscape(*arrays, True),
    "PyTorch": peers.torch_landscape,
}


@pytest.mark.parametrize("count", [16, 64, 300])
@pytest.mark.parametrize("peer", PEERS)
def test_landscape_peer(measure, record, benchmark, peer, count):
    measure("landscape peer", PEERS[peer](IOTAS[:count], FILTERS[:count]), count)
    record(f"by {peer}: landscape", benchmark.stats["min"] / count)


def test_multiply_add_peak(measure):
    measure("landscape peak", lambda: _core.multiply_add(300 * 50 * 400 * 9), 300)


@pytest.mark.parametrize("count", [16, 300, 10_000])
def test_landscape(measure, count):
    iotas, filters = IOTAS[:count], FILTERS[:count].reshape(-1, 9)
    measure(f"landscape {count}", lambda: river.landscape(iotas, filters), count)


def test_shunting(measure):
    measure("shunting", lambda: river.landscape(IOTAS[:300]), 300)


def test_robustness(measure):
    measure("episode", lambda: river.robustness(REFERENCE, "s-sm"), 10_000)


def test_oracle(measure):
    seeds = oracle.test_seeds(10)
    measure(
        "oracle episode",
        lambda: [oracle.episode(oracle.REFERENCE_TABLE, None, *oracle.make_world(3, seed)) for seed in seeds],
        10,
    )


class PlainWorld:
    """The oracle's step, on the oracle's grid."""

    def __init__(self, world):
        self.grid, (self.x, self.y), self.carrying, self.age = world.grid.astype(int), world.position, False, 0

    def step(self, move, action):
        dx, dy = river.MOVES[move]
        if 0 <= self.x + dx < oracle.SIZE and 0 <= self.y + dy < oracle.SIZE:
            self.x, self.y = self.x + dx, self.y + dy
        self.age += 1
        cell = self.grid[self.x, self.y]
        if (cell == oracle.WATER and action == -1) if self.carrying else (cell == oracle.STONE and action == 1):
            cell = self.grid[self.x, self.y] = oracle.GRASS
            self.carrying = not self.carrying
        return 1 if cell == oracle.RESOURCE else 2 if cell == oracle.WATER else 3 if cell == oracle.TRAP else 0


@pytest.mark.parametrize("name", ["world step", "python world step"])
def test_world_step(measure, name):
    world = river.World.generate(3, 1, traps=0)
    step = (world if name == "world step" else PlainWorld(world)).step

    def walk():
        for _ in itertools.repeat(None, 500):
            step(6, 0), step(4, 0), step(1, 0), step(3, 0)

    measure(name, walk, 2000)


@pytest.mark.parametrize("threads", [1, 2])
def test_generation(record, monkeypatch, tmp_path, threads):
    """A real run that does not succeed, with its log, checkpoints and progress bar."""
    native, stages = [], TASK.stages

    def timed_stages(*arguments):
        for stage in stages(*arguments):
            yield dataclasses.replace(stage, goal=np.inf)

    def timed_score(game, *arguments, score=river.Game.score):
        started = time.perf_counter()
        scores = score(game, *arguments)
        native.append(time.perf_counter() - started)
        return scores

    monkeypatch.setattr(TASK, "stages", timed_stages)
    monkeypatch.setattr(river.Game, "score", timed_score)
    with all_cores():
        run = river.train("paper", seed=1, generations=1500, out=tmp_path / "run", threads=threads, progress=True)
    seconds = run.summary["seconds"]
    record("river generation" + ", two threads" * (threads == 2), seconds / len(native))
    if threads == 1:
        record("river python", (seconds - sum(native)) / len(native))


@pytest.mark.parametrize("threads", [1, 2])
def test_runs_over_cores(record, tmp_path, threads):
    with all_cores():
        started = time.perf_counter()
        runs = river.train("paper", seed=1, runs=40, generations=60, threads=threads, out=tmp_path / "runs")
    record(f"river runs {threads}", (time.perf_counter() - started) / len(runs))
