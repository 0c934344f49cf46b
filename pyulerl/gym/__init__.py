"""The race's method on any Gymnasium environment that shows pictures."""

from pyulerl.gym.agent import Policy
from pyulerl.gym.run import GymRun, Recording
from pyulerl.gym.task import TASK, resume, train

__all__ = ["TASK", "GymRun", "Policy", "Recording", "resume", "train"]
