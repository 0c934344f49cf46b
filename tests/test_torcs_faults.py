"""The client against other servers' dialects and faults. None of this needs TORCS."""

import os
import socket
import subprocess
import time
from pathlib import Path

import pytest

from pyulerl import InputError, torcs
from tests import stand_in
from tests.stand_in import StandIn


@pytest.mark.parametrize(("image", "tick", "countdown"), [("saturation", 0.02, 2), ("rgb", 0.2, 0), ("none", 0.02, 1)])
def test_each_dialect(image, tick, countdown):
    with StandIn(image, tick, countdown) as server, torcs.Client(server.address) as client:
        first = client.reset()
        assert (first["curLapTime"], first["novel"], list(first["track"])) == (0, 7, [1, 2, 3])
        assert first["speedZ"] == pytest.approx(2.50556e-05)
        assert "frame" not in first if image == "none" else (first["frame"] == stand_in.SATURATION).all()
        assert (first["rgb"] == stand_in.RGB).all() if image == "rgb" else "rgb" not in first
        server.actions.clear()
        for _ in range(40):  # across the end of a lap
            last = client.step(-0.25, -0.5)
        assert (last["distRaced"], len(server.actions), client.missed_ticks) == (55, round(8 / tick), 0)
        assert server.actions[-1].items() >= {"steer": 0.25, "brake": 0.5, "accel": 0, "gear": 1}.items()


@pytest.mark.parametrize(
    "send",
    [
        lambda new, old: [new, new],
        lambda new, old: [old, new, old],
        lambda new, old: [new[:70], new[:-9], new[: new.index(b"(img")] if new != old else b"", b"\xff)(", new],
    ],
    ids=["repeated", "stale", "truncated"],
)
def test_a_trial_recovers_from_bad_datagrams(race_run, send):
    with StandIn() as clean, StandIn(send=send) as faulty:
        expected, found = (race_run.trials(server=server.address, seconds=10, trials=2) for server in (clean, faulty))
    assert found == expected and faulty.actions == clean.actions and faulty.restarts >= 1
    assert (found[0]["distance_m"], found[0]["damage"], found[0]["missed_ticks"]) == (100, 0, 0)


def test_ticks_that_a_server_runs_without_us_are_counted():
    with StandIn("none", 0.02, wait=0.01) as server, torcs.Client(server.address) as client:
        client.reset()
        client.step(0, 1)
        before = client.missed_ticks
        time.sleep(0.4)
        client.step(0, 1)
        assert client.missed_ticks >= before + 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"image": "small"}, "frames have 2048 values, not 64x64"),
        ({"send": lambda new, old: [new[:-9]]}, "only truncated or malformed"),
        ({"send": lambda new, old: [old]}, "stopped answering"),
        ({"send": lambda new, old: [new if new == old else b"***shutdown***\0"]}, "ended the race"),
    ],
)
def test_a_fault_is_one_line(settings, message):
    with StandIn(**settings) as server, torcs.Client(server.address, timeout=0.5) as client:  # noqa: SIM117
        with pytest.raises(torcs.TorcsError, match=f"the server at {server.address}: .*{message}"):
            client.reset()
            client.step(0, 0)


def test_no_answer_and_no_frames(pyulerl_, race_run):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(torcs.TorcsError, match="no answer"):
            torcs.Client(f"127.0.0.1:{silent.getsockname()[1]}", timeout=0.2).reset()
    with StandIn("none") as server:
        assert "sends no frames" in pyulerl_("race", "eval", race_run.path, "--server", server.address).refusal()
    assert "HOST:PORT" in pyulerl_("race", "eval", race_run.path, "--server", "3101").refusal()


def test_a_missing_or_other_torcs_is_named(pyulerl_, monkeypatch, tmp_path):
    monkeypatch.setenv("PYULERL_TORCS", str(tmp_path))
    assert pyulerl_("info", "--json").json[0]["torcs"] is False
    if "x86-64" in torcs.readiness():
        return
    assert "apt install torcs" in pyulerl_("info").out
    assert "apt install torcs" in pyulerl_("race", "train", "--sim", "torcs").refusal()
    assert not Path("runs").exists()
    for name in (
        "lib/x86_64-linux-gnu/torcs/torcs-bin",
        "lib/x86_64-linux-gnu/torcs/lib/libclient.so",
        "share/games/torcs/cars/car1-trb1",
    ):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(b"\0" + b"1.3.8\0")
    with pytest.raises(InputError, match=r"is 1\.3\.8, and our server works only with 1\.3\.7"):
        torcs.Server()


def test_both_parsers_survive_fuzzing_under_sanitisers():
    root = Path(__file__).parents[1]
    flags = ["-std=c++17", "-O1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    subprocess.run(
        [os.environ.get("CXX", "c++"), *flags, f"-I{root}/csrc", root / "tests/native/fuzz_scr.cpp", "-o", "fuzz"],
        check=True,
    )
    read, refused, acted = map(int, subprocess.run(["./fuzz"], check=True, stdout=subprocess.PIPE).stdout.split())
    assert min(read, refused, acted) > 100
