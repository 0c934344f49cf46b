"""An environment's arguments, stored so that they come back as they were given.

TOML has no tuple, no None and no key but text, and it moves a table within a table to the end. A value with any of
those is stored as {"$python": its literal}.
"""

import ast
import math
from typing import Any

from pyulerl.base.errors import InputError
from pyulerl.base.settings import Values

_LITERAL = "$python"


def _is_plain(value: Any, in_table: bool = False) -> bool:
    if type(value) is dict and not in_table:
        return all(type(key) is str and key != _LITERAL and _is_plain(inner, True) for key, inner in value.items())
    if type(value) is list:
        return all(_is_plain(item, in_table) for item in value)
    return type(value) in (str, bool, int) or (type(value) is float and math.isfinite(value))


class _NonFinite(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(float(node.id)) if node.id in ("inf", "nan") else node


def _read(literal: str) -> Any:
    return ast.literal_eval(_NonFinite().visit(ast.parse(literal, mode="eval")))


def _same(a: Any, b: Any) -> bool:
    if type(a) is type(b) and type(a) in (tuple, list, dict):
        items = [list(each.items() if type(each) is dict else each) for each in (a, b)]
        return len(a) == len(b) and all(map(_same, *items))
    return type(a) is type(b) and (a == b or a != a)


def _is_stored(value: Any) -> bool:
    return type(value) is dict and list(value) == [_LITERAL] and isinstance(value[_LITERAL], str)


def stored(options: Values) -> Values:
    found = {}
    for name, value in options.items():
        try:
            found[name] = value if _is_plain(value) or _is_stored(value) else {_LITERAL: repr(value)}
            fits = isinstance(name, str) and (_is_stored(value) or _same(value, arguments({name: found[name]})[name]))
        except InputError:
            fits = False
        if not fits:
            raise InputError(
                f"the option {name} cannot be stored as it is ({value!r:.60}); only numbers, text, None and "
                "containers of those can, so other values belong in a function that makes the environment"
            )
    return found


def arguments(options: Values) -> Values:
    try:
        return {name: _read(value[_LITERAL]) if _is_stored(value) else value for name, value in options.items()}
    except (SyntaxError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"an option's {_LITERAL} is not a Python literal: {error}") from None
