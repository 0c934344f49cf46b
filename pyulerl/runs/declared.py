"""Typed settings from a plain dict of defaults, which is how a user's task declares them."""

import functools
import json
from typing import Any

import msgspec

from pyulerl.base.errors import InputError
from pyulerl.base.parts import Part
from pyulerl.base.settings import Config, Generations, Idle, Settings, Values, convert, plain_key, values_of
from pyulerl.evolution import Search


class _Declared(Config, frozen=True, kw_only=True):
    generations: Generations = 100

    def idle(self) -> Idle:
        for name, value in msgspec.structs.asdict(self).items():
            if isinstance(value, Search):
                yield from value.idle(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (values_of(self),)


def _rebuilt(values: Values) -> Config:
    config: Config = convert(values, config_type_for(values))
    return config


def config_type_for(defaults: Values) -> Any:
    try:
        return _config_type(json.dumps(defaults, default=Part.name_of, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"the task's settings: {error}") from None


@functools.cache
def _config_type(defaults: str) -> Any:
    return _struct(json.loads(defaults), _Declared)


def _struct(defaults: Values, base: type[Settings]) -> Any:
    inherited, fields = {field.name: field.type for field in msgspec.structs.fields(base)}, []
    for name, value in defaults.items():
        if not name.isidentifier() or name != plain_key(name) or value is None:
            raise InputError(f"{name!r} needs a name in lower case, and a default other than None")
        kind = inherited.get(name, type(value))
        if isinstance(value, dict):
            kind = _struct(value, Search if "optimiser" in value else Settings)
            value = kind()
        elif isinstance(value, list):
            kind, value = tuple[Any, ...], tuple(value)
        elif isinstance(kind, type) and issubclass(kind, Part):
            value = kind.of(value, trusted=False)
        fields.append((name, kind, value))
    return msgspec.defstruct(base.__name__.strip("_"), fields, bases=(base,), frozen=True, kw_only=True)
