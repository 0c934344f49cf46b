from pyulerl import envs, evolution, gym, race, river, torcs
from pyulerl.base.errors import InputError, PartError
from pyulerl.experiments.sweeps import sweep
from pyulerl.networks.mpcnn import MPCNN, Shape
from pyulerl.reports.writing import report
from pyulerl.runs.finding import load
from pyulerl.runs.launching import resume, train
from pyulerl.runs.tasks import Task
from pyulerl.tasks.function import maximise
from pyulerl.viewer import view

__version__: str
__all__ = [
    "MPCNN",
    "InputError",
    "PartError",
    "Shape",
    "Task",
    "envs",
    "evolution",
    "gym",
    "load",
    "maximise",
    "race",
    "report",
    "resume",
    "river",
    "sweep",
    "torcs",
    "train",
    "view",
]
