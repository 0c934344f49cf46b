"""Evolve tiny neural agents from pixels and grids."""

import importlib
from typing import TYPE_CHECKING

from pyulerl.errors import InputError

if TYPE_CHECKING:
    from pyulerl import envs, evolution, gym, race, river, torcs
    from pyulerl.mpcnn import MPCNN, Shape
    from pyulerl.reports.writing import report
    from pyulerl.sweeps import sweep
    from pyulerl.tasks import load, resume

__all__ = [
    "MPCNN",
    "InputError",
    "Shape",
    "envs",
    "evolution",
    "gym",
    "load",
    "race",
    "report",
    "resume",
    "river",
    "sweep",
    "torcs",
]

# Names load on first use, so that `pyulerl --help` waits for neither NumPy nor the extensions.
_HOMES = {
    "MPCNN": "mpcnn",
    "Shape": "mpcnn",
    "load": "tasks",
    "report": "reports.writing",
    "resume": "tasks",
    "sweep": "sweeps",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("pyulerl")
    if name not in __all__:
        raise AttributeError(f"module 'pyulerl' has no attribute {name!r}")
    module = importlib.import_module(f"pyulerl.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]
