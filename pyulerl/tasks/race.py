from pyulerl.race.task import TASK

__all__ = ["TASK"]
