"""The language of track layouts: `S100 L180 S100 L180@25`."""

import math
import re
from typing import NamedTuple

from pyulerl import _core
from pyulerl.base.errors import InputError

DEFAULT_RADIUS_M = 25.0
MIN_RADIUS_M = _core.TIGHTEST_RADIUS_M
MAX_RADIUS_M = 100_000.0
MAX_LENGTH_M = 100_000.0
MAX_WORDS = 10_000

_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?"
_WORD = re.compile(rf"([SLR])({_NUMBER})(?:@({_NUMBER}))?", re.IGNORECASE | re.ASCII)
# People type "L 90 @ 35" too. Such a space can mean nothing else.
_LOOSE_SPACE = re.compile(r"(?<=\b[SLRslr]) (?=[0-9.])| (?=@)|(?<=@) ")


class Word(NamedTuple):
    """A straight of `size` metres, or a curve of `size` degrees."""

    kind: str
    size: float
    radius: float = DEFAULT_RADIUS_M

    @property
    def length(self) -> float:
        return self.size if self.kind == "S" else math.radians(self.size) * self.radius

    @property
    def curvature(self) -> float:
        return {"S": 0, "L": 1, "R": -1}[self.kind] / self.radius

    def mirrored(self) -> "Word":
        return self._replace(kind={"S": "S", "L": "R", "R": "L"}[self.kind])

    def __str__(self) -> str:
        size, radius = (repr(float(number)).removesuffix(".0") for number in (self.size, self.radius))
        return f"{self.kind}{size}" + ("" if self.radius == DEFAULT_RADIUS_M else f"@{radius}")


def begins_like_layout(text: str) -> bool:
    """Tells a layout with a mistake in it from the name of a file that is missing."""
    return "\n" in text or bool(re.match(rf"\s*(#|[SLR] ?-?{_NUMBER}([\s@,;#]|$))", text, re.IGNORECASE))


def parse(text: str) -> tuple[Word, ...]:
    words: list[Word] = []
    lines = text.removeprefix("\ufeff").splitlines()
    for number, line in enumerate(lines, 1):
        for token in _LOOSE_SPACE.sub("", " ".join(line.partition("#")[0].split())).split():
            try:
                words.append(_parse_word(token))
            except InputError as error:
                where = f"line {number}: " if len(lines) > 1 else ""
                raise InputError(f"{where}{token[:40]!r} {error}") from None
    if not words:
        raise InputError("the layout is empty")
    if len(words) > MAX_WORDS:
        raise InputError(f"the layout has {len(words):,} words; the limit is {MAX_WORDS:,}")
    length = sum(word.length for word in words)
    if length > MAX_LENGTH_M:
        raise InputError(f"the track is {length:,.6g} m long; the limit is {MAX_LENGTH_M:,.0f} m")
    return tuple(words)


def _parse_word(token: str) -> Word:
    match = _WORD.fullmatch(token)
    if match is None:
        if "," in token:
            raise InputError("has a comma; write decimals with a point, and put spaces between words")
        raise InputError("is not S<metres>, L<degrees> or R<degrees>, with an optional @<radius> on a curve")
    word = Word(match[1].upper(), float(match[2]), float(match[3] or DEFAULT_RADIUS_M))
    if word.kind == "S" and match[3]:
        raise InputError("is a straight, which has no radius")
    if not MIN_RADIUS_M <= word.radius <= MAX_RADIUS_M:
        raise InputError(f"needs a radius from {MIN_RADIUS_M:.0f} m to {MAX_RADIUS_M:,.0f} m")
    if word.length < 0.01:
        raise InputError("is shorter than 1 cm")
    if word.kind != "S" and word.size > 360:
        raise InputError("turns more than 360 degrees, so the track crosses itself")
    return word
