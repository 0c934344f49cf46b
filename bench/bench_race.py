import logging
import timeit

import numpy as np
import pytest

from bench import peers
from bench.conftest import all_cores
from pyulerl import MPCNN, Shape, _core, race
from pyulerl.base import hardware
from pyulerl.evolution import CoSyNE

MULTIPLY_ADDS = 351_640
RNG = np.random.default_rng(0)
LAYERS = peers.random_layers(RNG)
WEIGHTS = peers.flat_weights(LAYERS)
FRAMES = RNG.integers(0, 256, (10_000, 64, 64), np.uint8)
CONTROLLERS = RNG.uniform(-1, 1, (320, 33)).astype(np.float32)
CONTROLLERS[:, 32] = 3  # on the throttle, so that the views change
STEPS = 2 * 125 * len(CONTROLLERS)

SHAPES = {
    "96×96": Shape(size=96),
    "84×84, wider": Shape(size=84, maps=(8, 16, 16), features=8, filters=(5, 3, 3, 2), pools=(4, 2, 2, 2)),
}


@pytest.mark.parametrize("count", [1, 4, 16, 300])
@pytest.mark.parametrize("peer", peers.MPCNNS)
def test_mpcnn_peer(measure, record, benchmark, peer, count):
    call = peers.MPCNNS[peer](LAYERS, FRAMES[:count])
    np.testing.assert_allclose(np.reshape(call(), (-1, 3)), MPCNN(WEIGHTS)(FRAMES[:count]), atol=1e-4)
    measure("mpcnn peer", call, count)
    for name in [f"by {peer}: MPCNN"] + ["mpcnn peer 1"] * (count == 1):
        record(name, benchmark.stats["min"] / count)


@pytest.mark.parametrize("count", [1, 16, 300])
@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("peer", peers.MPCNNS)
def test_other_shape_beside_its_peer(measure, record, peer, name, count):
    shape = SHAPES[name]
    layers, frames = peers.random_layers(RNG, shape), RNG.integers(0, 256, (count, shape.size, shape.size), np.uint8)
    call, net = peers.MPCNNS[peer](layers, frames), MPCNN(peers.flat_weights(layers), shape=shape)
    np.testing.assert_allclose(np.reshape(call(), (count, -1)), net(frames), atol=1e-3)
    kind = f"{name} one" if count == 1 else name
    measure(f"{kind} peer", call, count, rounds=3000 // (count + 10))
    record(kind, min(timeit.repeat(lambda: net(frames), number=1, repeat=30)) / count)


def test_multiply_add_peak(measure):
    measure("mpcnn peak", lambda: _core.multiply_add(300 * MULTIPLY_ADDS), 300)


@pytest.mark.parametrize("count", [1, 16, 300, 10_000])
def test_mpcnn(measure, count):
    net, frames = MPCNN(WEIGHTS), FRAMES[0] if count == 1 else FRAMES[:count]
    measure(f"mpcnn {count}", lambda: net(frames), count)


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    """One that stays on the road, since the time of a step depends on what is in view."""
    settings = {"driver": {"symmetric": False}, "generations": 150}
    with all_cores():
        return race.train(seed=2718, out=tmp_path_factory.mktemp("driver") / "run", **settings)


def evaluating(driver, count, **options):
    controllers = driver.champion + RNG.normal(0, 0.01, (count, len(driver.champion))).astype(np.float32)
    compressor = np.tile(driver.compressor, (count, 1)) if options.pop("own", False) else driver.compressor
    return lambda: race.evaluate(compressor, controllers, design=driver.design, **options), 2 * 125 * count


def test_policy(measure, driver):
    policy, replay = driver.policy(), driver.replay()
    frames = [replay.perception(step).frame for step in range(125)]
    measure("policy", lambda: [policy(frame) for frame in frames], len(frames))


def test_policy_on_noise(measure, driver):
    policy = driver.policy()
    measure("policy on noise", lambda: policy(FRAMES[0]))


@pytest.mark.parametrize("count", [4, 16, 150])
def test_control_step(measure, driver, count):
    measure(f"step {count}", *evaluating(driver, count))


def test_control_step_of_random_drivers(measure):
    measure("step, random", lambda: race.evaluate(WEIGHTS, CONTROLLERS), STEPS, rounds=6)


def test_control_step_with_own_compressors(measure, driver):
    measure("step, own compressors", *evaluating(driver, 150, own=True))


def test_control_step_on_two_threads(measure, driver):
    with all_cores():
        measure("step, two threads", *evaluating(driver, 150, threads=2))


@pytest.mark.parametrize("isa", [isa for isa in _core.supported_isas() if isa != "baseline"])
@pytest.mark.parametrize("kernel", ["mpcnn", "step"])
def test_instruction_set(measure, driver, isa, kernel):
    calls = {
        "mpcnn": (lambda: MPCNN(WEIGHTS)(FRAMES[:300]), 300),
        "step": evaluating(driver, 150),
    }
    _core.use_isa(isa)
    try:
        measure(f"{kernel} {isa}", *calls[kernel])
    finally:
        _core.use_isa(hardware.ISA)


@pytest.mark.parametrize("size", [33, 993])
def test_cosyne(measure, size):
    optimiser = CoSyNE(size, seed=0)
    measure(f"cosyne {size}", lambda: optimiser.tell(optimiser.ask()[:, 0]))


@pytest.mark.parametrize("size", [33, 993])
def test_evotorch_cosyne(measure, size):
    import evotorch
    from evotorch.algorithms import Cosyne

    logging.getLogger("evotorch").setLevel(logging.ERROR)
    problem = evotorch.Problem("max", lambda x: x[:, 0], solution_length=size, initial_bounds=(-1, 1), vectorized=True)
    search = Cosyne(
        problem, popsize=100, tournament_size=4, mutation_stdev=0.3, mutation_probability=0.8, permute_all=True
    )
    measure(f"evotorch {size}", search.step)
