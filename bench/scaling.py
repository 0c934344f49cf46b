"""Each feature through each interface, at a small size, the usual one and ten times that: python -m bench.scaling

Commands are timed whole, with Python's start. The track, the worlds and the seeds are ones that nothing was tuned on.
"""

import os
import shutil
import tempfile
import timeit
import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np
import pygame
from pyulerl.viewer.playback import Playback
from pyulerl.viewer.race_view import RaceView

import pyulerl.envs
from bench.meter import command
from pyulerl import MPCNN, race, river
from pyulerl.base.tables import Table

RNG = np.random.default_rng(2718)
FACTORS = (0.1, 1, 10)


def oval(metres):
    straight = (metres - 157) / 2
    return f"S{straight} L180 S{straight} L180" if straight > 0 else "L180@20 L180@20"


def train(task, *arguments, config=""):
    Path("settings.toml").write_text(config)
    shutil.rmtree("out", ignore_errors=True)
    return command(task, "train", *arguments, "--seed", 2718, "--config", "settings.toml", "--out", "out")


def short_race(population=100, generations=20):
    config = f"[compressor]\ngenerations = 3\n[controller]\npopulation = {population}"
    return train("race", "--recipe", "paper", "--generations", generations, config=config)


def report_on(count):
    for copy in range(count):
        shutil.copytree("animat", f"{count} runs/{copy}")
    return command("report", f"{count} runs")


def call(function, *arguments, **options):
    """Its best seconds of three, and the most MB that Python and NumPy held for it."""
    seconds = min(timeit.repeat(lambda: function(*arguments, **options), number=1, repeat=3))
    tracemalloc.start()
    function(*arguments, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 2**20


def steps(name, count):
    envs = gymnasium.make_vec(f"pyulerl/{name}-v0", count)
    envs.reset(seed=2718)
    return call(
        lambda actions: [envs.step(each) and None for each in actions], [envs.action_space.sample() for _ in range(250)]
    )


def frames(track, seconds):
    playback, surface = Playback(RaceView([pyulerl.load("driver")], track, None, seconds)), pygame.Surface((1280, 720))

    def play():
        for frame in range(100):
            playback.seconds = seconds - (100 - frame) / 60
            playback.draw(surface)

    return call(play)


def normal(*shape):
    return RNG.normal(0, 0.3, shape).astype(np.float32)


# What is timed, its usual size, and how to time it at any size.
JOBS = [
    ("`race train`: population", 100, lambda n: short_race(population=n, generations=10)),
    ("`race train`: generations", 20, lambda n: short_race(generations=n)),
    ("`race eval`: track length (m)", 5000, lambda n: command("race", "eval", "driver", "--track", oval(n))),
    (
        "`race eval`, 20 trials: seconds",
        500,
        lambda n: command("race", "eval", "driver", "--trials", 20, "--seconds", n),
    ),
    (
        "`river train`: population",
        100,
        lambda n: train(
            "river", "--recipe", "paper", "--generations", 100, config=f"[search]\npopulation = {n}\nelites = {n // 10}"
        ),
    ),
    ("`river train`: runs", 10, lambda n: train("river", "--recipe", "author", "--strategy", "s-sm", "--runs", n)),
    ("`river eval`: worlds", 10_000, lambda n: command("river", "eval", "animat", "--worlds", n)),
    ("`gym train`: generations", 10, lambda n: train("gym", "pyulerl/Race-v0", "--generations", n)),
    ("`gym eval`: episodes", 100, lambda n: command("gym", "eval", "out", "--episodes", n)),
    ("`report`: runs", 30, report_on),
    (
        "`view --record`, a small MP4: seconds",
        25,
        lambda n: command("view", "driver", "--seconds", n, "--size", "480x270", "--record", "a.mp4"),
    ),
    ("`MPCNN`: frames", 1000, lambda n: call(MPCNN(normal(993)), RNG.integers(0, 256, (n, 64, 64), np.uint8))),
    ("`race.render`: places", 1000, lambda n: call(race.render, race.random_track(2718), normal(n, 3) * (999, 3, 1))),
    (
        "`race.evaluate`: genomes",
        150,
        lambda n: call(race.evaluate, normal(993), normal(n, 33), race.random_track(2718)),
    ),
    ("`river.landscape`: grids", 1000, lambda n: call(river.landscape, normal(n, 20, 20), normal(n, 9))),
    ("`river.evaluate`: genomes", 100, lambda n: call(river.evaluate, 0.1 + normal(n, 9) / 9, "e-sm")),
    ("Gymnasium, 250 race steps: environments", 64, lambda n: steps("Race", n)),
    ("Gymnasium, 250 river steps: environments", 64, lambda n: steps("River", n)),
    ("viewer, 100 frames: track length (m)", 5000, lambda n: frames(oval(n), 25)),
    ("viewer, 100 frames: seconds of the trial", 100, lambda n: frames(None, n)),
]


def cell(seconds, megabytes):
    return (f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.2g} ms") + f", {megabytes:.0f} MB"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        race.train(
            seed=2718,
            generations=100,
            out="driver",
        )
        river.train("author", strategy="s-sm", seed=2718, out="animat")
        rows = []
        for name, usual, job in JOBS:
            found = [job(round(usual * factor)) for factor in FACTORS]
            rows.append([name, f"{usual:,}", *(cell(*each) for each in found), f"{found[2][0] / found[1][0]:.1f}×"])
    print(
        Table(
            "On all cores", ["", "usual size", "a tenth", "usual", "ten times", "its time, against usual"], rows
        ).markdown()
    )
