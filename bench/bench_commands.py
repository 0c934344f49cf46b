"""Whole commands and the viewer, as a user meets them."""

import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from bench import meter
from bench.conftest import all_cores
from pyulerl import river
from tests.conftest import spawn


def command(*arguments):
    with all_cores():
        return meter.command(*arguments)


@pytest.fixture(scope="module")
def paper_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper") / "run"
    return folder, *command("race", "train", "--recipe", "paper", "--seed", 101, "--out", folder)


def test_paper_run(record, paper_run):
    record("paper run", paper_run[1])
    record("paper run MB", paper_run[2])


@pytest.mark.parametrize(("task", "threads"), [("race", 2), ("river", 1)])
def test_default_run(record, tmp_path, task, threads):
    record(
        f"best {task} run", command(task, "train", "--seed", 101, "--threads", threads, "--out", tmp_path / "run")[0]
    )


def test_help(record):
    record("help", min(command("--help")[0] for _ in range(3)))


def test_ctrl_c(record, tmp_path):
    process = spawn("race", "train", "--out", tmp_path / "run")
    time.sleep(1.5)
    started = time.perf_counter()
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    record("ctrl-c", time.perf_counter() - started)


@pytest.mark.parametrize("task", ["race", "river"])
def test_frame(measure, paper_run, tmp_path, task):
    """The mean over a whole episode at 60 frames a second."""
    import pygame
    from pyulerl.viewer.playback import Playback
    from pyulerl.viewer.race_view import RaceView
    from pyulerl.viewer.river_view import RiverView

    import pyulerl

    if task == "race":
        show = RaceView([pyulerl.load(paper_run[0])], None, None, 10)
    else:
        show = RiverView(list(river.train("author", strategy="s-sm", seed=1, runs=4, out=tmp_path / "runs")), None)
    playback, surface, frames = Playback(show), pygame.Surface((1280, 720)), round(60 * show.seconds)

    def play():
        for frame in range(frames):
            playback.seconds = frame / 60
            playback.draw(surface)

    measure(f"{task} frame", play, frames, rounds=1)


def test_window(record, paper_run):
    first_flip = "from pyulerl.viewer.playback import Playback; import os; Playback.advance = lambda *_: os._exit(0)"
    code = f"{first_flip}; from pyulerl import cli; cli.run(['view', {str(paper_run[0])!r}]); os._exit(1)"
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", code],
        check=True,
        env=os.environ | ({} if "DISPLAY" in os.environ else {"SDL_VIDEODRIVER": "dummy"}),
    )
    record("window", time.perf_counter() - started)


def test_recording(record, paper_run, tmp_path):
    record("recording", command("view", paper_run[0], "--record", tmp_path / "race.mp4")[0])
    record(
        "long replay MB",
        command("view", paper_run[0], "--seconds", 500, "--speed", 64, "--record", tmp_path / "long.mp4")[1],
    )


def test_report(record, tmp_path):
    run = river.train("paper", seed=1, search={"population": 4, "elites": 1}, out=tmp_path / "0")
    assert run.summary["generations"] == 10_000
    for copy in range(1, 300):
        shutil.copytree(run.path, tmp_path / str(copy))
    record("report MB", command("report", tmp_path, "--out", tmp_path / "report.html")[1])
