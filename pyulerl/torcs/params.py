"""TORCS's XML files: nested sections of named texts and numbers."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

# A section with only this in it takes TORCS's own road surfaces.
STOCK_SURFACES = "&default-surfaces;"
_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE params SYSTEM "params.dtd" [\n'
    '<!ENTITY default-surfaces SYSTEM "../../../data/tracks/surfaces.xml">\n]>\n'
)


class Degrees(NamedTuple):
    value: float


def _elements(section: Mapping[str, Any]) -> Iterator[str]:
    for name, value in section.items():
        first, nested, rest = name.partition("/")
        if nested or isinstance(value, Mapping) or value is STOCK_SURFACES:
            yield f"<section name={quoteattr(first)}>"
            yield from [value] if value is STOCK_SURFACES else _elements({rest: value} if nested else value)
            yield "</section>"
        elif isinstance(value, str):
            yield f"<attstr name={quoteattr(name)} val={quoteattr(value)}/>"
        elif isinstance(value, Degrees):
            yield f'<attnum name={quoteattr(name)} unit="deg" val="{value.value!r}"/>'
        else:
            yield f'<attnum name={quoteattr(name)} val="{value!r}"/>'


def document(sections: Mapping[str, Any]) -> str:
    """Dicts are sections, and so is each step of a name like "Robots/index/0"."""
    return _PROLOGUE + "\n".join(
        ['<params name="pyulerl" type="param" mode="mw">', *_elements(sections), "</params>\n"]
    )


def write(path: Path, sections: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(document(sections))
