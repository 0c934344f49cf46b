import os

import numpy as np
import pytest

from bench import bench_race, bench_river, peers
from bench.conftest import ALL_CORES, all_cores
from pyulerl import MPCNN, race, river
from pyulerl.base import cuda
from tests.test_cuda import needs_gpu
from tests.test_river import mutants

pytestmark = needs_gpu
COUNT = 20_000
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def finished(call):
    return lambda: (call(), cuda.cupy().cuda.Device().synchronize())


@pytest.fixture(autouse=True)
def unpinned():
    with all_cores():
        yield


def doubled(array):
    return np.concatenate([array, array])


@pytest.mark.parametrize("peer", ["JAX, convolutions", "JAX, taps", "PyTorch"])
def test_mpcnn_peer(measure, record, benchmark, peer):
    measure("gpu mpcnn peer", peers.MPCNNS[peer](bench_race.LAYERS, doubled(bench_race.FRAMES)), COUNT)
    record(f"by {peer}: MPCNN on the GPU", benchmark.stats["min"] / COUNT)


def test_mpcnn(measure):
    net, frames = MPCNN(bench_race.WEIGHTS), cuda.cupy().asarray(doubled(bench_race.FRAMES))
    measure("gpu mpcnn", finished(lambda: net(frames, device="cuda")), COUNT)


@pytest.mark.parametrize("count", [COUNT, 10 * COUNT])
@pytest.mark.parametrize("batch_last", [False, True])
def test_landscape_peer(measure, batch_last, count):
    arrays = (np.resize(array, (count, *array.shape[1:])) for array in (bench_river.IOTAS, bench_river.FILTERS))
    measure("gpu landscape peer", peers.jax_landscape(*arrays, batch_last), count)


@pytest.mark.parametrize("count", [COUNT, 10 * COUNT])
def test_landscape(measure, count):
    iotas = cuda.cupy().asarray(np.resize(bench_river.IOTAS, (count, 20, 20)))
    filters = cuda.cupy().asarray(np.resize(bench_river.FILTERS, (count, 9)))
    measure(f"gpu landscape {count}", finished(lambda: river.landscape(iotas, filters, device="cuda")), count)


@pytest.mark.parametrize(("device", "count"), [("cuda", 10_000), ("cpu", 320)])
def test_race_evaluate(measure, device, count):
    controllers = np.resize(bench_race.CONTROLLERS, (count, 33))
    measure(
        f"{device} race genome", lambda: race.evaluate(bench_race.WEIGHTS, controllers, threads=1, device=device), count
    )


@pytest.mark.parametrize(("device", "count"), [("cuda", 100_000), ("cpu", 2000)])
@pytest.mark.parametrize("kind", ["random", "skilled"])
def test_river_evaluate(measure, device, count, kind):
    rng = np.random.default_rng(0)
    genomes = mutants(rng, count) if kind == "skilled" else rng.standard_normal((count, 53), np.float32)
    measure(f"{device} {kind} animat", lambda: river.evaluate(genomes, threads=1, device=device), count)


def test_paper_run(record, tmp_path):
    for out in "compiles", "timed":
        record("gpu paper run", race.train("paper", seed=101, device="cuda", out=tmp_path / out).summary["seconds"])


@pytest.mark.parametrize(("device", "runs"), [("cuda", 100), ("cpu", len(ALL_CORES))])
def test_set(measure, tmp_path, device, runs):
    """A tenth of each run's length, and on the CPU one run for each core."""
    outs = iter(("compiles", "timed"))
    settings = {"runs": runs, "generations": 150, "seed": 101, "device": device}
    measure(f"{device} set", lambda: race.train(out=tmp_path / next(outs), **settings), runs, rounds=1)
