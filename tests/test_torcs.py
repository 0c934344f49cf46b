"""Real TORCS."""

import contextlib
import copy
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import pyulerl
from bench import camera_agreement, torcs_laps
from pyulerl import race, torcs
from pyulerl.base.hardware import Compute
from pyulerl.race.driver import agent_for
from pyulerl.simulators.trials import Rules, Starts
from pyulerl.torcs import cars
from pyulerl.torcs.simulator import TorcsSimulator
from tests import recordings
from tests.conftest import SMALL_RACE_TOML, needs_torcs, same_bits, same_run, spawn, wait_for
from tests.own_parts import Glance

pytestmark = needs_torcs
TRACK = race.Track.load("training")


@pytest.fixture(autouse=True)
def leaves_nothing(tmp_path, monkeypatch):
    """Gives the ids of the processes that run in this test's temporary folder."""
    scratch = tmp_path / "scratch é"
    scratch.mkdir()
    for name in "TMPDIR", "HOME":
        monkeypatch.setenv(name, str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def processes():
        found = []
        for link in Path("/proc").glob("[0-9]*/cwd"):
            with contextlib.suppress(OSError):
                found += [int(link.parent.name)] * link.readlink().is_relative_to(scratch)
        return found

    processes.scratch = scratch
    yield processes
    assert processes() == [] and list(scratch.iterdir()) == []


def follow(client, steps, pause=0):
    seen = [client.reset()]
    for _ in range(steps):
        time.sleep(pause)
        seen.append(client.step(0.5 * seen[-1]["trackPos"] - 2 * seen[-1]["angle"], 0.8 * (seen[-1]["speedX"] < 70)))
    return seen


def test_it_is_the_car_of_the_recordings():
    rows = recordings.read("train_straight")[:200]
    with torcs.Server(image="none", ticks=1) as server, torcs.Client(server.address) as client:
        seen = [client.reset(), *(client.step(0, 1, seconds=0.02) for _ in rows[1:])]
    np.testing.assert_allclose([each["speedX"] / 3.6 for each in seen], rows["vx"], atol=0.15)
    np.testing.assert_allclose([each["distRaced"] for each in seen], rows["dist"], atol=0.15)
    assert seen[-1]["gear"] == 2 and "frame" not in seen[0]


def test_sensors_and_signs():
    with torcs.Server() as server, torcs.Client(server.address) as client:
        first = client.reset((10, 2, 0.1))
        assert (first["trackPos"], first["angle"], first["distFromStart"]) == pytest.approx((0.4, -0.1, 10), abs=0.02)
        assert first["track"][[0, 18]] == pytest.approx(np.array([3, 7]) / np.cos(0.1), abs=0.05)
        assert (len(first["opponents"]), len(first["wheelSpinVel"]), first["fuel"]) == (36, 4, 94)
        assert client.reset((80, 0, 0))["track"][9] == pytest.approx(np.sqrt(30**2 - 25**2), abs=0.1)
        assert (client.reset((0, 9, 0))["track"] == -1).all()
        client.reset()
        assert [client.step(-0.3, 1) for _ in range(8)][-1]["trackPos"] > 0.05
        laps = follow(client, 230)
        assert laps[-1]["distRaced"] > server.length and laps[-1]["lastLapTime"] + laps[-1][
            "curLapTime"
        ] == pytest.approx(46)


def test_the_built_in_camera_and_car_are_like_it():
    below_horizon, far_rows = camera_agreement.agreement("training", 40)
    assert below_horizon > 0.99 and far_rows > 0.97
    stretches = torcs_laps.stretches(["test-2"], 3, seconds=3, seed=2)
    misses = [np.hypot(*torcs_laps.errors(each)[:2])[-1] / np.ptp(each.rows["distRaced"]) for each in stretches]
    assert len(misses) > 20 and np.median(misses) < 0.03


def test_every_image_format_and_a_slow_client_see_the_same():
    drives = []
    for image in "raw-saturation", "raw-rgb", "saturation", "rgb":
        with torcs.Server(image=image) as server, torcs.Client(server.address) as client:
            drives += [follow(client, 20), follow(client, 20, pause=0.12 * (image == "rgb"))]
    assert same_bits(*([each["frame"] for each in drive] for drive in drives))
    assert same_bits(*([each["pose"] for each in drive] for drive in drives))
    assert (drives[0][0]["frame"][:8] == 135).mean() > 0.9 and tuple(drives[2][0]["rgb"][0, 32]) == tuple(
        drives[7][0]["rgb"][0, 32]
    )
    assert drives[2][0]["rgb"][0, 32].argmax() == 2  # the sky is blue


@pytest.mark.parametrize("track", ["training", "test-1", "g-track-1"])
def test_leaving_out_triangles_changes_no_pixel(rng, track):
    places, frames = rng.uniform((0, -5, -3), (2000, 5, 3), (60, 3)), []
    for shortcuts in True, False:
        with (
            torcs.Server(track, image="raw-rgb", shortcuts=shortcuts) as server,
            torcs.Client(server.address) as client,
        ):
            frames.append([each["rgb"] for each in [*map(client.reset, places), *follow(client, 100)]])
    assert same_bits(*frames)


def test_it_listens_on_loopback_alone_and_shrugs_off_nonsense():
    with torcs.Server(image="none") as server, torcs.Client(server.address) as client:
        assert f"0100007F:{server.port:04X}" in Path("/proc/net/udp").read_text()
        with pytest.raises(torcs.TorcsError, match="cannot listen on that port"):
            torcs.Server(image="none", port=server.port)
        client.reset()
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
            for datagram in b"", b"(((", b"(meta 2)", b"(accel 1)":
                stranger.sendto(datagram, ("127.0.0.1", server.port))
        assert client.step(0, 0)["curLapTime"] == pytest.approx(0.2)


def test_a_native_trial_equals_the_policy_behind_the_python_client(pyulerl_, race_run):
    (native,) = pyulerl_("race", "eval", race_run.path, "--sim", "torcs", "--seconds", 8, "--json").json
    policy = race_run.policy()
    with torcs.Server(image="rgb") as server:
        with torcs.Client(server.address) as client:
            sensors = client.reset()
            for _ in range(40):
                sensors = client.step(*policy(sensors["frame"]))
        assert pyulerl_("race", "eval", race_run.path, "--server", server.address, "--seconds", 8, "--json").json == [
            native
        ]
    assert native["distance_m"] == sensors["distRaced"] > 10


def test_tracks_that_came_with_torcs_can_be_driven_and_viewed(pyulerl_, race_run):
    arguments = race_run.path, "--sim", "torcs", "--track", "G-Track-1", "--seconds", 3
    (trial,) = pyulerl_("race", "eval", *arguments, "--json").json
    assert trial["track"] == "g-track-1" and trial["distance_m"] / trial["laps"] == pytest.approx(2057.56, abs=1)
    assert pyulerl_("view", *arguments, "--record", "a.png").status == 0
    replay = race_run.replay(sim="torcs", seconds=3)
    assert replay.views.shape == (16, 64, 64, 3) and replay.perception(3).frame[:32].std() > 0


def drive(simulator, run, starts=1, threads=1):
    return simulator.run(
        agent_for(run.design), run.genome()[None], Starts.on_each(1, [(0, 0.5, 0)] * starts), Compute(threads)
    )


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_a_failed_server_is_replaced_and_never_scored(race_run, leaves_nothing, fault):
    with contextlib.closing(TorcsSimulator([TRACK], Rules(20), timeout=2)) as simulator:
        expected = drive(simulator, race_run, 6, 2)
        victim = leaves_nothing()[0]
        threading.Timer(0.02, os.kill, (victim, fault)).start()
        assert same_bits(expected, drive(simulator, race_run, 6, 2))
        assert victim not in leaves_nothing()


def test_servers_that_keep_dying_end_in_one_line_and_good_ones_are_recycled(race_run, monkeypatch, leaves_nothing):
    def doomed(*arguments, **settings):
        server = torcs.Server(*arguments, **settings)
        server.process.kill()
        return server

    with contextlib.closing(TorcsSimulator([TRACK], Rules(1), timeout=0.5)) as simulator:
        monkeypatch.setattr(cars, "RECYCLE_AFTER_TRIALS", 0)
        assert len({(drive(simulator, race_run), *leaves_nothing())[1] for _ in range(2)}) == 2
        monkeypatch.setattr(cars, "Server", doomed)
        with pytest.raises(torcs.TorcsError, match="TORCS failed 3 times in one trial; last, the server at"):
            drive(simulator, race_run)


def test_two_trainings_side_by_side_stop_cleanly_and_resume_alike(leaves_nothing):
    Path("a.toml").write_text(SMALL_RACE_TOML + "[trial]\nseconds = 2\n")
    arguments = (
        "race",
        "train",
        "--recipe",
        "paper",
        "--sim",
        "torcs",
        "--config",
        "a.toml",
        "--seed",
        1,
        "--generations",
        9999,
    )
    interrupted, killed = (spawn(*arguments, "--out", out, "--threads", 1) for out in "ab")
    wait_for(
        lambda: len(leaves_nothing()) >= 4 and Path("a/checkpoint.npz").exists() and Path("b/checkpoint.npz").exists()
    )
    killed.kill()
    killed.communicate()
    interrupted.send_signal(signal.SIGINT)
    assert "pyulerl resume a" in interrupted.communicate()[1]
    wait_for(lambda: not leaves_nothing() and not list(leaves_nothing.scratch.iterdir()), 10)
    total = max(pyulerl.load(out).position.generation for out in "ab") + 1
    assert same_run(
        pyulerl.resume("a", generations=total, threads=2), pyulerl.resume("b", generations=total, threads=1)
    )


@pytest.mark.parametrize("robot", torcs.ROBOTS)
def test_the_robots_lap_cleanly(robot):
    trial = torcs.robot_trial(robot)
    assert 625 < trial["distance_m"] < 670 and 135 < trial["top_speed_kmh"] < 155 and trial["damage"] == 0


def test_eval_uses_the_runs_own_simulator_and_names_it(pyulerl_):
    stored = Path(__file__).with_name("data") / "format-1/race-in-torcs"
    (own,), (told,), (other,) = (
        pyulerl_("race", "eval", stored, "--seconds", 3, "--json", *sim).json
        for sim in ([], ["--sim", "torcs"], ["--sim", "builtin"])
    )
    assert own == told and (own["sim"], other["sim"]) == ("torcs", "builtin") and own["fitness"] != other["fitness"]


def test_no_cut_off_model_enters_the_cache_or_is_taken_from_it(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def frame():
        with torcs.Server("L360@20") as server, torcs.Client(server.address) as client:
            return client.reset()["frame"]

    # As on a full disk, the generator's writes fail and it goes on.
    code = "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_IGN); import subprocess, functools; "
    code += "subprocess.Popen = functools.partial(subprocess.Popen, restore_signals=False); from pyulerl import torcs; "
    code += "resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)); torcs.Server('L360@20')"
    assert (
        b"could not write the whole model" in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr
    )
    assert not list(tmp_path.glob("cache/pyulerl/tracks/*"))
    right = frame()
    (entry,) = tmp_path.glob("cache/pyulerl/tracks/*")
    whole = entry.read_bytes()
    entry.write_bytes(whole[: len(whole) // 9])
    assert same_bits(frame(), right) and entry.read_bytes() == whole


def test_e_track_6_drives_with_no_steering():
    with torcs.Server("e-track-6", image="none") as server, torcs.Client(server.address, timeout=5) as client:
        client.reset()
        assert [client.step(0, 1) for _ in range(10)][-1]["distRaced"] > 5
        for holder in server, client:
            with pytest.raises(TypeError, match="cannot be copied or pickled"):
                copy.deepcopy(holder)


def test_a_kill_at_any_moment_of_a_servers_start_leaves_nothing(leaves_nothing):
    code = "from pyulerl import torcs; print(flush=True); torcs.Server(); input()"
    for delay in 0, 0.003, 0.01, 0.03, 0.1, 0.3:
        with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(delay)
            process.kill()
    wait_for(lambda: not leaves_nothing() and not list(leaves_nothing.scratch.iterdir()), 20)


@pytest.mark.parametrize("agent", ["sensor-rnn", Glance])
def test_other_agents_train_and_resume_in_it(agent):
    settings = {"agent": agent, "sim": "torcs", "seed": 0, "trial": {"seconds": 3}, "controller": {"population": 4}}
    run = pyulerl.resume(race.train("paper", generations=1, **settings), generations=2)
    assert same_run(run, race.train("paper", generations=2, threads=1, **settings))
    assert run.trials(run.recorded_track)[0]["distance_m"] == run.summary["distance_m"] > 10
