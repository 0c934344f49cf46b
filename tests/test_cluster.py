"""Sweeps, and a real Dask scheduler with worker processes on loopback."""

import os
import re
import signal
import socket
import threading
from pathlib import Path

import pytest

import pyulerl
from pyulerl import InputError, race, river
from pyulerl.runs import cluster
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
    ],
    ids=range(5),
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
