import time

import pytest

from bench.bench_commands import command
from bench.conftest import all_cores
from pyulerl import river

distributed = pytest.importorskip("distributed")


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


@pytest.mark.parametrize("workers", [1, 2])
def test_workers(record, tmp_path, workers):
    with all_cores(), local_cluster(workers) as cluster, distributed.Client(cluster) as client:
        river.train("paper", runs=2 * workers, generations=1, scheduler=client, out=tmp_path / "imports")
        started = time.perf_counter()
        runs = river.train("paper", seed=1, runs=32, generations=150, scheduler=client, out=tmp_path / "runs")
        record(f"dask {workers}", (time.perf_counter() - started) / len(runs))


@pytest.mark.parametrize("runs", [100, 1000])
def test_memory_of_a_sweep(record, tmp_path, runs):
    file = tmp_path / "a.toml"
    file.write_text(f'task = "river"\nrecipe = "paper"\nruns = {runs}\ngenerations = 1\nrules.step_limit = 1')
    with all_cores(), local_cluster(2) as cluster:
        record(
            f"sweep {runs} MB",
            command("sweep", file, "--out", tmp_path / "out", "--scheduler", cluster.scheduler_address)[1],
        )
