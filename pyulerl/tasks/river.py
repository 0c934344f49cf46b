from pyulerl.river.task import TASK

__all__ = ["TASK"]
