"""The race: a car driven from its camera alone."""

from pyulerl.race.policy import Policy
from pyulerl.race.run import RaceRun
from pyulerl.race.simulator import render, simulate
from pyulerl.race.task import TASK
from pyulerl.race.track import Track
from pyulerl.race.trials import evaluate

train = TASK.train

__all__ = ["Policy", "RaceRun", "Track", "evaluate", "render", "simulate", "train"]
