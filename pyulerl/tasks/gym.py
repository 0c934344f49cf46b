from pyulerl.gym.task import TASK

__all__ = ["TASK"]
