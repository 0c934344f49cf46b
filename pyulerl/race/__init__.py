"""The race: a car driven from its camera, or from its sensors."""

from pyulerl.race.driver import Design, Policy
from pyulerl.race.evaluation import evaluate, trials
from pyulerl.race.replay import Replay
from pyulerl.race.run import RaceRun
from pyulerl.race.task import train
from pyulerl.simulators.camera import COLOURS, MATERIALS, render, scene, simulate
from pyulerl.simulators.trials import PAPER_SECONDS, STEPS_PER_SECOND
from pyulerl.tracks.generator import random_track
from pyulerl.tracks.track import Track

__all__ = [
    "COLOURS", "MATERIALS", "PAPER_SECONDS", "STEPS_PER_SECOND", "Design", "Policy", "RaceRun", "Replay", "Track",
    "evaluate", "random_track", "render", "scene", "simulate", "train", "trials",
]  # fmt: skip
