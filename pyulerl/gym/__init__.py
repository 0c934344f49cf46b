"""The race's method, or an agent of your own, in any Gymnasium environment."""

from pyulerl.gym.run import GymRun, Policy, Recording
from pyulerl.gym.task import resume, train

__all__ = ["GymRun", "Policy", "Recording", "resume", "train"]
