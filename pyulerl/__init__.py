"""Evolve tiny neural agents from pixels and grids."""

import importlib
from typing import Any

# Names load on first use, so that `pyulerl --help` waits for neither NumPy nor the extensions. __init__.pyi has them
# for editors and type checkers.
_MODULES = ("envs", "evolution", "gym", "race", "river", "torcs")
_HOMES = {
    "InputError": "base.errors",
    "MPCNN": "networks.mpcnn",
    "PartError": "base.errors",
    "Shape": "networks.mpcnn",
    "Task": "runs.tasks",
    "load": "runs.finding",
    "maximise": "tasks.function",
    "report": "reports.writing",
    "resume": "runs.launching",
    "sweep": "experiments.sweeps",
    "train": "runs.launching",
    "view": "viewer",
}
__all__ = [*_MODULES, *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("pyulerl")
    if name not in __all__:
        raise AttributeError(f"module 'pyulerl' has no attribute {name!r}")
    module = importlib.import_module(f"pyulerl.{_HOMES.get(name, name)}")
    globals()[name] = getattr(module, name) if name in _HOMES else module
    return globals()[name]
