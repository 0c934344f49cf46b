"""What users' own parts go through, at a small size, the usual one and a large one."""

import itertools
import logging
import time

import numpy as np
import pytest

import pyulerl
from bench.bench_race import RNG, driver, evaluating  # noqa: F401 (a fixture)
from bench.targets import GENES, TRIALS
from examples.own_agent import Linear
from pyulerl import race
from pyulerl.base.hardware import Compute
from pyulerl.race.driver import agent_for
from pyulerl.simulators.builtin import BuiltInSimulator
from pyulerl.simulators.trials import Rules, Starts
from tests.own_parts import ClimberWithState, peak

GENERATIONS, POPULATION = 200, 32


class LinearOnPixels:
    """On every fourth pixel of the eight rows below the horizon."""

    def __init__(self):
        self.step = np.full(2 * 129, 0.05)

    def policy(self, genomes):
        weights = genomes.reshape(-1, 2, 129)

        def act(frames, rows):
            mine, pixels = weights[rows], frames[:, 32:40, ::4].reshape(len(rows), -1) / np.float32(255)
            return np.tanh(np.einsum("nai,ni->na", mine[..., 1:], pixels) + mine[..., 0])

        return act


@pytest.mark.parametrize("count", TRIALS)
@pytest.mark.parametrize("fuses", [True, False])
def test_rollout(measure, driver, fuses, count):  # noqa: F811
    simulator, agent = BuiltInSimulator([race.random_track(2718)], Rules(), fuses=fuses), agent_for(driver.design)
    genomes = driver.genome() + RNG.normal(0, 0.001, (count, agent.size)).astype(np.float32)
    name = f"{'fused' if fuses else 'general'} {count}"
    measure(name, lambda: simulator.run(agent, genomes, Starts.on_each(1), Compute(1)), 125 * count, rounds=5)


def test_measures(measure, driver):  # noqa: F811
    measure("step, measures", *evaluating(driver, 150, measures=True))


@pytest.mark.parametrize("count", TRIALS)
@pytest.mark.parametrize(("name", "agent"), [("sensors", Linear), ("pixels", LinearOnPixels), ("rnn", "sensor-rnn")])
def test_training(record, monkeypatch, tmp_path, name, agent, count):
    """The whole run's time for each step driven. A symmetric driver has two trials a generation, and others three."""
    steps, run = [], BuiltInSimulator.run

    def counted(*arguments):
        steps.append((outcomes := run(*arguments))["steps"].sum())
        return outcomes

    monkeypatch.setattr(BuiltInSimulator, "run", counted)
    settings = {"controller": {"population": max(count // 2, 4)}, "generations": min(20_000 // count, 300)}
    started = time.perf_counter()
    race.train(agent=agent, seed=2718, threads=1, out=tmp_path / "run", **settings)
    record(f"{name} {count}", (time.perf_counter() - started) / sum(steps))


def maximising(folder, genes, optimiser):
    outs = (folder / str(number) for number in itertools.count())
    settings = {"optimiser": optimiser, "population": POPULATION, "generations": GENERATIONS, "seed": 1}
    return lambda: pyulerl.maximise(peak, genes, out=next(outs), **settings)


@pytest.mark.parametrize("genes", GENES)
def test_own_optimiser(measure, tmp_path, genes):
    measure(f"own optimiser {genes}", maximising(tmp_path, genes, ClimberWithState), GENERATIONS, rounds=3)


@pytest.mark.parametrize("genes", GENES)
def test_own_optimiser_in_a_bare_loop(measure, genes):
    climber = ClimberWithState(np.zeros(genes), np.full(genes, 0.5), POPULATION, 1)
    measure(f"bare loop {genes}", lambda: climber.tell(peak(climber.ask())), rounds=GENERATIONS)


@pytest.mark.parametrize("genes", GENES)
def test_maximise(measure, tmp_path, genes):
    measure(f"maximise {genes}", maximising(tmp_path, genes, "cma-es"), GENERATIONS, rounds=1 + 2 * (genes < 1000))


def pycma(genes):
    import cma

    strategy = cma.CMAEvolutionStrategy(np.zeros(genes), 0.5, {"popsize": POPULATION, "seed": 1, "verbose": -9})
    return lambda: strategy.tell(asked := strategy.ask(), (-peak(np.array(asked))).tolist())


def evotorch(genes):
    import evotorch
    import torch
    from evotorch.algorithms import CMAES

    logging.getLogger("evotorch").setLevel(logging.ERROR)
    problem = evotorch.Problem(
        "max",
        lambda x: torch.from_numpy(peak(x.numpy())),
        solution_length=genes,
        initial_bounds=(0, 0),
        vectorized=True,
    )
    return CMAES(problem, stdev_init=0.5, popsize=POPULATION).step


@pytest.mark.parametrize("genes", GENES)
@pytest.mark.parametrize("peer", [pycma, evotorch])
def test_cma_es_of_others(record, peer, genes):
    step, started = peer(genes), time.perf_counter()
    for _ in range(GENERATIONS):
        step()
    for name in f"cma peer {genes}", f"by {peer.__name__}: CMA-ES, {genes:,} genes":
        record(name, (time.perf_counter() - started) / GENERATIONS)
