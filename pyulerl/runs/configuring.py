"""From a recipe, a file and the caller's own values to the settings of a new run."""

import secrets
import tomllib
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import msgspec

from pyulerl.base import checks
from pyulerl.base.checks import PathLike
from pyulerl.base.errors import InputError, Unsuited, one_line
from pyulerl.base.parts import TaskName, search_also
from pyulerl.base.settings import (
    Config,
    Values,
    as_toml,
    convert,
    leaves,
    merged,
    plain_key,
    read_table,
    tidy,
    values_of,
)
from pyulerl.runs import stored
from pyulerl.runs.tasks import Task, task_named


class Request:
    """What a user asks for. `settings` beat the file, and the file beats the recipe."""

    def __init__(self, task: Any, file: PathLike | Values | None) -> None:
        """Without a `task`, the file names it. A dict may stand in for the file."""
        self._file = None if file is None or isinstance(file, dict) else Path(file)
        self.beside = self._file.parent if self._file else Path()
        # A run's own config is taken as it is, whatever was once allowed in it.
        self._is_stored = bool(
            self._file and self._file.name == stored.CONFIG and (self.beside / stored.SUMMARY).exists()
        )
        limit = stored.LONGEST_TEXT if self._is_stored else checks.MAX_FILE_BYTES
        self.table: Values = read_table(self._file, limit) if self._file else dict(file or {})  # type: ignore[arg-type]
        with self.naming_file():
            self._module_folder = self._find_modules()
            named = self.pop("task", None)
            self.name = TaskName.of(task or named or "", trusted=True)
            if task and named and TaskName.of(named, trusted=True) != self.name:
                raise InputError(f"task must be {self.name} here, not {named!r}")
        self.task: Task[Any, Any] = task_named(self.name)
        if named and {"recipe", "seed", "generations"} <= self.table.keys():
            self.table = self.task.upgraded(self.table)

    def pop(self, key: str, default: Any) -> Any:
        """Takes a key that is not one of the task's settings out of the file's."""
        return self.table.pop(next((typed for typed in self.table if plain_key(typed) == key), key), default)

    def naming_file(self) -> "_Naming":
        return _Naming(self._file)

    def configure(self, settings: Values) -> Any:
        """Without a seed, one is drawn."""
        config, asked = self.settle(settings, Path(), refuses_idle=True)
        refuse(idle_among(config, asked))  # some depend on what has now been found out
        return config

    def settle(self, settings: Values, beside: Path, *, refuses_idle: bool = False) -> tuple[Config, list[str]]:
        """The settings, with all that the task finds out; and the paths of those that were asked for."""
        config, asked = self._plan(settings, beside, {})
        if refuses_idle:
            refuse(idle_among(config, asked))
        try:
            return self._completed(config), asked
        except Unsuited as error:
            config, asked = self._plan(settings, beside, error.instead)
        return self._completed(config), asked

    def _plan(self, settings: Values, beside: Path, suggested: Values) -> tuple[Config, list[str]]:
        """To repeat a default is not to ask."""
        task = self.task
        with self.naming_file():
            in_file = tidy(self.table, task.config_type)
            from_file = task.self_contained(in_file, self.beside)
        given = tidy(settings, task.config_type)
        chosen = merged(tidy(suggested, task.config_type), from_file, task.self_contained(given, beside))
        name = checks.choice("recipe", chosen.get("recipe", next(iter(task.recipes))), task.recipes)
        fixed = {"task": self.name, "recipe": name} | self._module_folder
        defaults = values_of(convert(fixed | {"seed": secrets.randbelow(10**9)}, task.config_type))
        recipe = tidy(task.recipe(name, chosen), task.config_type)
        declared = tidy(task.settings, task.config_type)
        config: Config = convert(merged(defaults, declared, recipe, chosen, fixed), task.config_type)

        usual, asked = dict(leaves(recipe)), dict(leaves(given if self._is_stored else merged(in_file, given)))
        return config, [path for path in asked if not _repeats(config, path, usual)]

    def _completed(self, config: Config) -> Any:
        config = self.task.completed(config)
        try:
            if tomllib.loads(as_toml(config).decode()) != msgspec.json.decode(
                msgspec.json.encode(values_of(config, parts=False))
            ):
                raise ValueError("they would not read back as they are")
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"these settings cannot be stored: {one_line(error)}") from None
        return config

    def _find_modules(self) -> Values:
        """Modules that the file names may lie beside it. The run then remembers where."""
        remembered = self.table.get("module_folder")
        folder = str(Path(remembered if isinstance(remembered, str) and remembered else self.beside).resolve())
        values = (each for _, value in leaves(self.table) for each in (value if isinstance(value, list) else [value]))
        names = {
            each.partition(":")[0].partition(".")[0].strip() for each in values if isinstance(each, str) and ":" in each
        }
        if not any(name.isidentifier() and PathFinder.find_spec(name, [folder]) for name in names):
            return {}
        search_also(folder)
        return {} if Path(folder) == Path.cwd() else {"module_folder": folder}


class _Naming:
    def __init__(self, file: Path | None) -> None:
        self._file = file

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type | None, error: BaseException | None, _: object) -> None:
        if kind is InputError and self._file and not str(error).startswith(f"{self._file}: "):
            raise InputError(f"{self._file}: {error}") from None


def configure(task: Any, file: PathLike | None = None, /, **settings: Any) -> Any:
    return Request(task, file).configure(settings)


def refuse(idle: dict[str, str]) -> None:
    for path, reason in idle.items():
        raise InputError(f"setting {path} would do nothing, since {reason}")


def idle_among(config: Config, paths: list[str]) -> dict[str, str]:
    """Why any of these settings cannot act."""
    idle = list(config.idle())
    return {path: reason for path in paths for where, reason in idle[::-1] if f"{path}.".startswith(f"{where}.")}


def _repeats(config: Config, path: str, recipe: Values) -> bool:
    value: Any = config
    default = None
    for key in path.split("."):
        if isinstance(value, msgspec.Struct):
            default = next(field.default for field in msgspec.structs.fields(value) if field.name == key)
            value = getattr(value, key)
        elif isinstance(value, tuple):
            value = value[int(key) - 1]
    return values_of(value) in (values_of(default), recipe.get(path))
