import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
import pyulerl.viewer
from PIL import Image, ImageGrab

import pyulerl
from pyulerl import race, river
from tests.conftest import SMALL_RACE, same_bits, spawn, untrained, wait_for

pygame = pytest.importorskip("pygame")  # after pyulerl.viewer, which silences its greeting
from pyulerl.viewer.playback import Playback  # noqa: E402
from pyulerl.viewer.race_view import RaceView  # noqa: E402
from pyulerl.viewer.river_view import RiverView  # noqa: E402


def press(playback, *keys):
    for key in keys:
        named = (
            {"unicode": key, "key": ord(key)} if len(key) == 1 else {"unicode": "", "key": getattr(pygame, f"K_{key}")}
        )
        playback.handle(pygame.Event(pygame.KEYDOWN, named))


def picture(playback, size=(1280, 720)):
    surface = pygame.Surface(size)
    playback.draw(surface)
    return pygame.surfarray.array3d(surface)


def test_playback_keys_and_scrubbing(race_run):
    playback = Playback(RaceView([race_run], None, None, None))
    press(playback, "UP")
    playback.advance(0.5)
    press(playback, "RIGHT", "RIGHT", "LEFT")
    playback.advance(0.5)
    assert playback.paused and playback.seconds == pytest.approx(1.2)
    early = picture(playback)
    press(playback, "END")
    assert playback.seconds == 25 and not same_bits(early, picture(playback))
    playback.handle(pygame.Event(pygame.MOUSEBUTTONDOWN, pos=(615, 699)))
    assert playback.seconds == pytest.approx(12.5, abs=0.1)
    playback.handle(pygame.Event(pygame.MOUSEBUTTONUP, pos=(615, 699)))
    press(playback, "HOME", *["RIGHT"] * 6)
    assert same_bits(early, picture(playback))
    press(playback, "h")
    assert not same_bits(early, picture(playback))


def test_motion_is_smooth_between_steps_and_the_replay_is_the_trial(race_run):
    replay = race_run.replay()
    assert replay.results["fitness"] == race_run.trials()[0]["fitness"]
    assert replay.at(4)["x"] < replay.at(4.1)["x"] < replay.at(4.2)["x"] and not same_bits(
        replay.scene(4), replay.scene(4.1)
    )
    policy = race_run.policy()
    for step in range(15):
        assert policy(replay.perception(step).frame) == (replay.at(step / 5)["steer"], replay.at(step / 5)["pedal"])


@pytest.mark.parametrize("size", [(480, 270), (500, 1400), (2400, 400)])
def test_any_window_shape_with_several_runs(race_run, river_run, size):
    for view in RaceView([race_run] * 9, "test-1", None, 4), RiverView([river_run] * 5, None):
        playback = Playback(view)
        press(playback, "END", "TAB")
        assert picture(playback, size).std() > 10 and "first" in view.title()


def test_earlier_champions_and_a_run_that_is_still_training():
    run = untrained("race", "a", recipe="paper", seed=1, generations=2, **SMALL_RACE)
    playback = Playback(RaceView([run], None, None, None))
    press(playback, "[", "END")
    waiting = picture(playback)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(race.task.TASK, "conclude", lambda *_: 1 / 0)
        pyulerl.resume("a")
    playback.view.follow()
    assert "still training" in playback.view.title() and not same_bits(waiting, picture(playback))
    latest = len(pyulerl.resume("a", generations=30).history())
    playback.view.follow()
    assert f"champion {latest} of {latest}" in playback.view.title() and "still training" not in playback.view.title()
    press(playback, "[", "[", "]")
    assert f"champion {latest - 1} of {latest}" in playback.view.title()
    press(playback, "{", "{")
    assert "champion 1 of" in playback.view.title()


def test_test_worlds_failures_and_map_files(river_run):
    shaky = river.train("paper", strategy="s-sm", seed=3)
    playback, failures = (
        Playback(RiverView([river_run, shaky], None)),
        np.flatnonzero(shaky.test_ages() * river_run.test_ages() == 0),
    )
    press(playback, "n", "n", "p")
    assert "test world 2 of" in playback.view.place
    press(playback, "f")
    assert f"test world {failures[failures > 1][0] + 1:,} of" in playback.view.place
    press(playback, "o", *"q.txt", "RETURN")
    assert "cannot read q.txt" in playback.notice and not playback.closed
    Path("q.txt").write_text(str(river.World.generate(1, 1)))
    playback.handle(pygame.Event(pygame.DROPFILE, file="q.txt"))
    assert playback.view.place == "q.txt"


def test_recordings_need_no_display(pyulerl_, race_run, river_run, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    for name in "-a é.mp4", "b.GIF":
        assert pyulerl_("view", race_run.path, "--seconds", 2, "--size", "641x360", f"--record={name}").status == 0
    assert pyulerl_("view", river_run.path, "--record", "c.png").status == 0
    assert imageio_ffmpeg.count_frames_and_secs(Path("-a é.mp4").absolute())[0] == 88
    with Image.open("b.GIF") as gif, Image.open("c.png") as png:
        assert (gif.size, png.size) == ((640, 360), (1280, 720)) and gif.n_frames >= 20 and np.std(png) > 10
    assert len(list(Path().iterdir())) == 3
    described = subprocess.run([imageio_ffmpeg.get_ffmpeg_exe(), "-i", "./-a é.mp4"], capture_output=True, text=True)
    assert re.search(r"yuv420p\(tv, bt709[,)]", described.stderr)


def test_plain_pygame_in_place_of_ours_is_one_line(river_run):
    Path("pygame.py").touch()
    process = spawn("view", river_run.path, "--record", "a.png")
    (line,) = process.communicate()[1].splitlines()
    assert "pip install --force-reinstall pygame-ce" in line and process.returncode == 2


def test_mistakes_are_one_line(pyulerl_, race_run, river_run, monkeypatch):
    for name in "DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER":
        monkeypatch.delenv(name, raising=False)
    for arguments, message in [
        ((), "no display for a window; use --record"),
        (("--record", "a.avi"), ".mp4, .gif, .png"),
        (("--record", "nowhere/a.png"), "there is no folder nowhere"),
        (("--world", "a.txt"), "--world does not apply to a race run"),
        (("--size", "9x9"), "from 480"),
        ((river_run.path,), "different tasks"),
    ]:
        assert message in pyulerl_("view", race_run.path, *arguments).refusal()


@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool")
def test_a_real_window_takes_real_keys(race_run):
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24"], stdout=subprocess.PIPE, text=True
    ) as screen:
        display = ":" + screen.stdout.readline().strip()
        environment = os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}
        viewer = spawn("view", race_run.path, env=environment)

        def xdotool(*arguments):
            return subprocess.run(
                ["xdotool", *arguments], env=environment, check=True, capture_output=True, timeout=30
            ).stdout

        def shot():
            time.sleep(0.2)
            return np.asarray(ImageGrab.grab(xdisplay=display))

        try:
            xdotool("mousemove", "300", "300")  # with no window manager, keys go where the pointer is
            wait_for(lambda: not same_bits(shot(), shot()))
            xdotool("key", "space")
            wait_for(lambda: same_bits(shot(), shot(), shot()))
            paused = shot()
            xdotool("key", "h")
            wait_for(lambda: not same_bits(paused, shot()))
            xdotool("key", "h")
            wait_for(lambda: same_bits(paused, shot()))
            xdotool("key", "q")
            assert viewer.communicate(timeout=30) == ("", "") and viewer.returncode == 0
        finally:
            with viewer:
                viewer.kill()
            screen.terminate()
