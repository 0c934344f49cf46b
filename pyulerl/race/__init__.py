"""The race: a car driven from its camera alone."""

from pyulerl.race.driver import Design, Policy
from pyulerl.race.random_tracks import random_track
from pyulerl.race.replay import Replay
from pyulerl.race.run import RaceRun
from pyulerl.race.simulator import COLOURS, MATERIALS, render, scene, simulate
from pyulerl.race.task import TASK
from pyulerl.race.track import Track
from pyulerl.race.trials import PAPER_SECONDS, STEPS_PER_SECOND, evaluate

train = TASK.train

__all__ = [
    "COLOURS",
    "MATERIALS",
    "PAPER_SECONDS",
    "STEPS_PER_SECOND",
    "Design",
    "Policy",
    "RaceRun",
    "Replay",
    "Track",
    "evaluate",
    "random_track",
    "render",
    "scene",
    "simulate",
    "train",
]
