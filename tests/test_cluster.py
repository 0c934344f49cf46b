"""Sweeps, and a real Dask scheduler with worker processes on loopback."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import cloudpickle
import pytest

import pyulerl
from pyulerl import InputError, race, river
from pyulerl.runs import cluster
from tests import own_parts
from tests.conftest import SMALL_RACE, contents, same_run, wait_for

distributed = pytest.importorskip("distributed")

SWEEP = """
task = "river"
recipe = "paper"
runs = 2
generations = 3
[grid]
strategy = ["s-sm", "fn"]
search.population = [20, 30]
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("workers"))  # so that relative paths would not reach the test's folder
        settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with (
            distributed.LocalCluster(**settings, silence_logs=50) as local,
            distributed.Client(local, set_as_default=False) as connected,
        ):
            yield connected


def test_a_sweep_ends_in_one_table_and_one_report_and_does_only_what_is_missing(pyulerl_, client):
    Path("a.toml").write_text(SWEEP)
    rows = pyulerl_("sweep", "a.toml", "--json", "--scheduler", client.scheduler.address).json
    assert [row["row"][:2] for row in rows] == [["s-sm", 20], ["s-sm", 30], ["fn", 20], ["fn", 30]]
    assert rows[3]["row"][rows[3]["header"].index("evaluations")] == 90
    assert same_run(
        pyulerl.load("runs/sweep-a/strategy=fn,search.population=30/seed-1"),
        river.train("paper", seed=1, generations=3, search={"population": 30}),
    )
    before = {
        file: content for file, content in contents(Path("runs/sweep-a")).items() if file.parent.name.startswith("seed")
    }
    Path("a.toml").write_text(SWEEP.replace("[20, 30]", "[20, 30, 40]"))
    assert pyulerl_("sweep", "a.toml").out.count("| fn ") == 3
    assert before.items() <= contents(Path("runs/sweep-a")).items()
    assert "Means over 2 runs each" in Path("runs/sweep-a/report.html").read_text()
    Path("a.toml").write_text(SWEEP.replace("generations = 3", "generations = 4"))
    assert "holds runs with other settings" in pyulerl_("sweep", "a.toml").refusal()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("search.population", "search.populaton", "the nearest known is 'search.population'"),
        ("[20, 30]", "20", "grid.search.population must be a list"),
        ("[20, 30]", "[20, 2]", "search.population: expected int >= 4"),
        ("[20, 30]", str(list(range(20, 400))), "760 cells; the limit is 500"),
        ('task = "river"', "", "task must be one of"),
        ("search.population = [20, 30]", "search.filter_initial_scale = [1, 2]", "would do nothing, since s-sm"),
    ],
    ids=range(6),
)
def test_a_bad_sweep_is_refused_before_any_run(pyulerl_, old, new, message):
    Path("a.toml").write_text(SWEEP.replace(old, new))
    assert message in pyulerl_("sweep", "a.toml").refusal()
    assert not Path("runs").exists()


def test_a_worker_killed_in_mid_run_loses_nothing(client):
    victim, process = next(iter(client.run(os.getpid).items()))
    killer = threading.Thread(
        target=lambda: (wait_for(lambda: client.processing()[victim]), os.kill(process, signal.SIGKILL))
    )
    killer.start()
    settings = SMALL_RACE | {"seed": 1, "runs": 4, "generations": 40}
    remote = race.train("paper", scheduler=client, out="a", **settings)
    killer.join()
    assert process not in client.run(os.getpid).values()
    assert all(map(same_run, remote, race.train("paper", **settings)))
    assert same_run(
        pyulerl.resume("a", generations=42, scheduler=client)[0],
        race.train("paper", **settings | {"runs": None, "generations": 42}),
    )


def test_a_stop_keeps_what_was_done_and_frees_the_workers(client):
    def stop(row):
        if row["stage"] == "controller":
            raise KeyboardInterrupt

    settings = SMALL_RACE | {"seed": 1, "generations": 10**6}
    with pytest.raises(KeyboardInterrupt):
        race.train("paper", runs=1, scheduler=client, out="a", callback=stop, **settings)
    wait_for(lambda: not any(client.run(lambda dask_worker: len(dask_worker.active_threads)).values()), 20)
    kept = pyulerl.load("a")[0].position.generation
    assert kept > 2
    assert same_run(
        pyulerl.resume("a", generations=kept + 1)[0], race.train("paper", **settings | {"generations": kept + 1})
    )


@pytest.mark.parametrize("kind", ["race", "gym", "task"])
def test_users_parts_reach_workers_that_cannot_import_them(client, monkeypatch, tmp_path, kind):
    name = f"only_here_{kind}"
    shutil.copy(own_parts.__file__, f"{name}.py")
    monkeypatch.syspath_prepend(tmp_path)
    search = {"optimiser": f"{name}:Climber", "population": 6}
    settings = {"seed": 0, "generations": 3} | {
        "race": {"task": "race", "agent": f"{name}:Glance", "controller": search | {"fitness": f"{name}:far"}},
        "gym": {"task": "gym", "env": "CartPole-v1", "agent": f"{name}:Threshold", "controller": search},
        "task": {"task": f"{name}:Peak", "search": search},
    }[kind]
    assert same_run(pyulerl.train(runs=1, scheduler=client, **settings)[0], pyulerl.train(**settings))


def test_a_run_outlasts_more_deaths_than_dask_allows(client, tmp_path):
    def deadly(genomes, deaths=tmp_path / "deaths"):
        if len(list(deaths.iterdir())) < 5:
            (deaths / str(os.getpid())).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return genomes[:, 0]

    (tmp_path / "deaths").mkdir()
    assert pyulerl.maximise(deadly, 2, generations=2, runs=1, scheduler=client)[0].finished
    client.wait_for_workers(2)


def test_it_says_that_it_waits_and_an_adaptive_cluster_starts(monkeypatch):
    settings = {
        "n_workers": 0,
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with (
        distributed.LocalCluster(**settings, threads_per_worker=1, silence_logs=50) as local,
        distributed.Client(local, set_as_default=False) as empty,
    ):
        said = []
        monkeypatch.setattr(cluster, "_QUIET_SECONDS", 0)
        monkeypatch.setattr(
            cluster, "remark", lambda text: (said.append(text), local.adapt(maximum=1, interval="0.1s"))
        )
        assert river.train("paper", generations=2, runs=2, scheduler=empty)[1].finished
    assert said[0] == "waiting for the Dask scheduler to get a worker; 2 runs are left"


def test_what_is_submitted_needs_no_pyulerl_to_be_read():
    code = "import pickle, sys; pickle.load(sys.stdin.buffer); sys.exit('pyulerl' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], input=cloudpickle.dumps(cluster._entry()), check=True)


def test_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(cluster, "_version", lambda: "9.9")
    with pytest.raises(InputError, match=rf"has pyulerl {re.escape(pyulerl.__version__)}, and this is 9\.9"):
        river.train("paper", runs=1, scheduler=client)


def test_an_unreachable_scheduler_is_one_line(pyulerl_):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = pyulerl_("river", "train", "--runs", 2, "--scheduler", address)
    assert f"cannot reach a Dask scheduler at {address}" in result.refusal()
    assert "--runs" in pyulerl_("river", "train", "--scheduler", address).refusal()
