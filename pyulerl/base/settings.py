"""Settings: typed structs, filled from a recipe, then a TOML file, then the caller's own values."""

import functools
import math
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, inspect

from pyulerl.base import checks
from pyulerl.base.errors import InputError, nearest
from pyulerl.base.parts import Part, TaskName

Values = dict[str, Any]
# A setting's path, or a table's, and why it cannot act.
Idle = Iterator[tuple[str, str]]

MAX_GENERATIONS = 10_000_000
Generations = Annotated[int, Meta(ge=1, le=MAX_GENERATIONS)]
Population = Annotated[int, Meta(ge=4, le=10_000)]
Probability = Annotated[float, Meta(ge=0, le=1)]
Scale = Annotated[float, Meta(ge=0, le=1000)]
Weights = tuple[Annotated[float, Meta(ge=-1e30, le=1e30)], ...]


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Defaults are the paper's. A new setting's default keeps things as they were, so stored runs still resume."""


class Config(Settings, frozen=True, kw_only=True):
    """What the settings of every task have.

    Attributes:
        generations: of the main stage.
        module_folder: where a config file lay, if the user's modules that it names lie beside it.
    """

    task: TaskName
    recipe: str
    seed: Annotated[int, Meta(ge=0, le=checks.MAX_SEED)]
    generations: Generations
    module_folder: str = ""

    def idle(self) -> Idle:
        """The settings that make no difference, given the others."""
        return iter(())

    @property
    def agent_name(self) -> str | None:
        return None

    @property
    def label(self) -> str:
        """A few words that tell these settings from others of the task."""
        return self.recipe

    def stream(self, *purpose: int) -> np.random.SeedSequence:
        """The seed of an independent random stream for one purpose."""
        return np.random.SeedSequence(self.seed, spawn_key=purpose)


SettingsType = TypeVar("SettingsType", bound=Settings)
ConfigType = TypeVar("ConfigType", bound=Config)


_type_info = functools.cache(inspect.type_info)


def read_table(path: Path, limit: int = checks.MAX_FILE_BYTES) -> Values:
    text = checks.read_text(path, limit)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else ""
        hint = "; write decimals with a point" if re.search(r"=\s*-?\d+,\d", line) else ""
        raise InputError(f"{path} is not valid TOML: {error}{hint}") from None


def plain_key(typed: object) -> str:
    return str(typed).strip().lower().replace("-", "_")


def nested(path: str, value: Any) -> Values:
    """From "a.b" to {"a": {"b": value}}."""
    key, _, rest = path.partition(".")
    return {key: nested(rest, value) if rest else value}


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting with its dotted path. Tables in a list are counted from 1."""
    if isinstance(value, list | tuple) and value and isinstance(value[0], Mapping):
        value = dict(enumerate(value, 1))
    if not isinstance(value, Mapping):
        yield path, value
        return
    for key, inner in value.items():
        yield from leaves(inner, f"{path}.{key}" if path else str(key))


def values_of(value: Any, *, parts: bool = True) -> Any:
    """Settings as dicts and lists. Without `parts`, those are only their names, as they are stored."""
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, dict):
        return {key: values_of(inner, parts=parts) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [values_of(item, parts=parts) for item in value]
    return str(value) if isinstance(value, Part) and not parts else value


def users_parts(config: Config) -> list[Part]:
    return [value for _, value in leaves(values_of(config)) if isinstance(value, Part) and value.is_users]


def as_toml(config: Config) -> bytes:
    return msgspec.toml.encode(values_of(config, parts=False))


def tidy(table: Mapping[str, Any], kind: type[Settings]) -> Values:
    """`table` with keys and fixed words in their plain spelling, and without None. Refuses unknown keys.

    It is what the user gave, so the parts in it are trusted.
    """
    info = _type_info(kind)
    return _tidy_table(table, info, "", key_paths(info))


def merged(*tables: Values) -> Values:
    """Later tables win, key by key."""
    result: Values = {}
    for table in tables:
        for key, value in table.items():
            nested = isinstance(value, dict) and isinstance(result.get(key), dict)
            result[key] = merged(result[key], value) if nested else value
    return result


def convert(table: Values, kind: type[SettingsType], trust: bool = False) -> SettingsType:
    try:
        return msgspec.convert(table, kind, dec_hook=lambda part, value: part.of(value, trust))
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$.")
        if path:
            raise InputError(
                f"setting {path.rstrip('`')}: {problem[0].lower()}{problem[1:]}".replace("`", "")
            ) from None
        raise InputError(problem) from None


def changed(settings: SettingsType, changes: Mapping[str, Any]) -> SettingsType:
    """A checked copy with other values for some keys. None changes nothing."""
    if not changes:
        return settings
    return convert(merged(values_of(settings), tidy(changes, type(settings))), type(settings))


def with_generations(config: ConfigType, generations: int) -> ConfigType:
    return msgspec.structs.replace(config, generations=checks.whole("generations", generations, 1, MAX_GENERATIONS))


def key_paths(kind: Any, prefix: str = "") -> list[str]:
    paths = []
    for field in kind.fields:
        paths.append(prefix + field.name)
        inner = getattr(field.type, "item_type", field.type)
        if isinstance(inner, inspect.StructType):
            paths += key_paths(inner, f"{prefix}{field.name}.")
    return paths


def _tidy_table(table: Mapping[str, Any], kind: Any, prefix: str, known: list[str]) -> Values:
    types = {field.name: field.type for field in kind.fields}
    result: Values = {}
    for typed, value in table.items():
        key = plain_key(typed)
        if key not in types:
            raise InputError(
                f"unknown key {prefix + str(typed)!r}; the nearest known is {nearest(prefix + key, known)!r}"
            )
        if key in result:
            raise InputError(f"the key {prefix + key!r} is given twice")
        if value is not None:
            result[key] = _tidy_value(value, types[key], prefix + key, known)
    return result


def _tidy_value(value: Any, kind: Any, path: str, known: list[str]) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"setting {path} must be finite, not {value}")
    if isinstance(kind, inspect.StructType) and isinstance(value, Mapping):
        return _tidy_table(value, kind, f"{path}.", known)
    if isinstance(kind, inspect.CustomType) and issubclass(kind.cls, Part):
        return kind.cls.of(value, trusted=True)
    if isinstance(kind, inspect.LiteralType):
        return checks.choice(path, value, [str(word) for word in kind.values])
    if isinstance(kind, inspect.VarTupleType):
        items = value if isinstance(value, list | tuple) else [value]
        if not isinstance(kind.item_type, inspect.StructType):
            return [item.tolist() if isinstance(item, np.generic) else item for item in items]
        return [_tidy_value(item, kind.item_type, path, known) for item in items]
    return os.fspath(value) if isinstance(value, os.PathLike) and isinstance(kind, inspect.StrType) else value
