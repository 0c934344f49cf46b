"""The one lookup by name. A part is built in, or is `module:name`, or is an object that a user passed."""

import contextlib
import functools
import importlib
import inspect
import os
import pickle
import pkgutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from pyulerl.base.errors import Blame, InputError, one_line


def search_also(folder: str | os.PathLike[str]) -> None:
    """Lets modules be found there, after all the usual places. Worker processes inherit that."""
    if (place := str(Path(folder).absolute())) not in sys.path:
        sys.path.append(place)


def resolve(reference: str) -> Any:
    """What `module:name` stands for. It is also the only way from one layer up to a higher one."""
    module, _, name = reference.partition(":")
    return functools.reduce(getattr, name.split("."), importlib.import_module(module))


def required_keywords(function: Callable[..., Any]) -> list[str]:
    """A part asks for a setting by a keyword-only parameter without a default. One with a default keeps that."""
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind == each.KEYWORD_ONLY and each.default is each.empty]


def asked_for(function: Callable[..., Any], offered: Mapping[str, Any]) -> dict[str, Any]:
    wanted = required_keywords(function)
    if missing := [name for name in wanted if name not in offered]:
        raise InputError(f"it asks for {missing[0]}, and here there are only {', '.join(offered)}")
    return {name: offered[name] for name in wanted}


class Part(str):
    """A setting that names code. Only the name is stored; in memory, the object itself may come along.

    Attributes:
        PACKAGE, ATTRIBUTE: each built-in part is that attribute of a module in that package.
        trusted: whether a user's module may be imported for it.
    """

    NOUN: ClassVar[str]
    PACKAGE: ClassVar[str] = ""
    ATTRIBUTE: ClassVar[str] = ""
    trusted = False
    _given: Any = None
    _pickles: tuple[bytes, ...] = ()

    @classmethod
    def of(cls, value: Any, trusted: bool) -> Self:
        if isinstance(value, cls):
            return value
        if not isinstance(value, str):
            if not (callable(value) or hasattr(value, "stages")):
                raise InputError(f"the {cls.NOUN} must be a name, a function or a class, not {value!r:.80}")
            return cls(cls.name_of(value)).standing_for(value)
        part = cls(cls.spelled(value.strip()))
        part.trusted = trusted
        return part

    @classmethod
    def spelled(cls, name: str) -> str:
        if ":" in name or not (name or cls.PACKAGE):
            return name
        if (word := name.lower().replace("_", "-")) not in cls.built_in_names():
            known = f"one of {', '.join(cls.built_in_names())}, or " if cls.PACKAGE else ""
            raise InputError(f"the {cls.NOUN} must be {known}MODULE:NAME, not {name!r}")
        return word

    @classmethod
    @functools.cache
    def built_in_names(cls) -> list[str]:
        folders = [str(Path(__file__).parents[2].joinpath(*cls.PACKAGE.split(".")))] if cls.PACKAGE else []
        return sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(folders))

    @staticmethod
    def name_of(value: Any) -> str:
        """In angle brackets where that name would not lead back to the object."""
        named = getattr(value, "func", value)
        named = named if hasattr(named, "__qualname__") else type(named)
        with contextlib.suppress(AttributeError, ImportError):
            if resolve(name := f"{named.__module__}:{named.__qualname__}") is value:
                return name
        return f"{named.__module__}:<{named.__name__.strip('<>')}>"

    def standing_for(self, value: Any) -> Self:
        part = type(self)(self)
        part._given, part.trusted = value, True
        return part

    @property
    def is_users(self) -> bool:
        return ":" in self

    @property
    def is_given(self) -> bool:
        return self._given is not None or bool(self._pickles)

    @property
    def is_available(self) -> bool:
        """Whether `load` has any way to go."""
        return not self.is_users or self.is_given or (self.trusted and "<" not in self)

    @property
    def blame(self) -> contextlib.AbstractContextManager[None]:
        return Blame(f"the {self.NOUN} {self}") if self.is_users else contextlib.nullcontext()

    def load(self) -> Any:
        if self._given is None:
            self._given = self._unpickled() if self._pickles else self._imported()
        return self._given

    def check_trusted(self) -> None:
        if self.is_users and not self.trusted:
            raise InputError(
                f"this needs the {self.NOUN} {self}, and so runs code that the run names; if you trust the run, add "
                "--trust, or from Python trust=True"
            )

    def _imported(self) -> Any:
        if not self.is_users:
            return resolve(f"{self.PACKAGE}.{self.replace('-', '_')}:{self.ATTRIBUTE}")
        module, _, name = self.partition(":")
        again = "from Python, pass it to pyulerl.load or pyulerl.resume as it was passed to train"
        if "<" in name:
            raise InputError(f"the {self.NOUN} {self} has no name to be imported by; {again}")
        self.check_trusted()
        search_also(".")
        with self.blame:
            try:
                loaded = importlib.import_module(module)
            except ModuleNotFoundError as error:
                if not f"{module}.".startswith(f"{error.name}."):
                    raise
                raise InputError(f"there is no module {module}, here or installed (give it without .py)") from None
            if not hasattr(loaded, name.partition(".")[0]):
                in_script = f"it was defined in a script or a notebook; define it again there, or {again}"
                raise InputError(in_script if module == "__main__" else f"{module} has no {name}")
            return resolve(self)

    def _unpickled(self) -> Any:
        with self.blame:
            with contextlib.suppress(ImportError):
                return pickle.loads(self._pickles[0])
            return pickle.loads(self._pickles[-1])

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """For worker processes, which may lack the user's module. A run folder never holds a pickle."""
        if self._given is not None and self not in self.built_in_names() and not self._pickles:
            try:
                self._pickles = _pickles_of(self._given)
            except Exception as error:
                raise InputError(f"the {self.NOUN} {self} cannot be sent to a worker: {one_line(error)}") from None
        return type(self), (str(self),), {"trusted": self.trusted, "_pickles": self._pickles}


def _pickles_of(value: Any) -> tuple[bytes, ...]:
    """By reference to its module; and where that is not an installed one, also with its code."""
    import cloudpickle

    pickles = [cloudpickle.dumps(value)]
    module = sys.modules.get(getattr(getattr(value, "func", value), "__module__", ""))
    file = getattr(module, "__file__", None)
    if module and file and "-packages" not in file and module.__name__.partition(".")[0] not in ("pyulerl", "__main__"):
        cloudpickle.register_pickle_by_value(module)
        with contextlib.suppress(Exception):
            pickles.append(cloudpickle.dumps(value))
        cloudpickle.unregister_pickle_by_value(module)
    return tuple(pickles)


class TaskName(Part):
    NOUN, PACKAGE, ATTRIBUTE = "task", "pyulerl.tasks", "TASK"


class AgentName(Part):
    NOUN, PACKAGE, ATTRIBUTE = "agent", "pyulerl.agents", "Agent"


class OptimiserName(Part):
    NOUN, PACKAGE, ATTRIBUTE = "optimiser", "pyulerl.evolution.optimisers", "make"


class ObjectiveName(Part):
    """Empty for the task's own."""

    NOUN = "objective"
