"""A seeded generator of closed tracks."""

import math

import numpy as np

from pyulerl.base import checks
from pyulerl.base.errors import InputError
from pyulerl.tracks.layout import MIN_RADIUS_M, Word
from pyulerl.tracks.track import Track

_LARGEST_RADIUS_M = 70.0
_LONGEST_STRAIGHT_M = 1500.0


def random_track(seed: int | np.random.SeedSequence) -> Track:
    """Three to eight curves of 30 to 180 degrees with radii of 20 to 70 m, and straights of any length between them."""
    if not isinstance(seed, np.random.SeedSequence):
        seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
    rng = np.random.default_rng(seed)
    while True:
        words = _closed_layout(rng)
        try:
            return Track(" ".join(map(str, words)))
        except InputError:  # it crosses itself
            continue


def _closed_layout(rng: np.random.Generator) -> list[Word]:
    """Draws curves that make one full turn, then stretches two of the straights until the ends meet."""
    while True:
        count = rng.integers(3, 9)
        degrees = 15 * rng.integers(2, 13, count) * rng.choice([1, -1], count, p=[0.65, 0.35])
        degrees[-1] = 360 - degrees[:-1].sum()
        if not 30 <= abs(degrees[-1]) <= 180:
            continue
        degrees *= rng.choice([1, -1])
        radii = np.round(MIN_RADIUS_M * (_LARGEST_RADIUS_M / MIN_RADIUS_M) ** rng.random(count) ** 1.5)
        straights = np.round(10 * 50 ** rng.random(count)) * (rng.random(count) > 0.2)
        headings = np.exp(1j * np.radians(np.append(0, np.cumsum(degrees))))
        gap = (straights * headings[:-1]).sum() - 1j * (np.sign(degrees) * radii * np.diff(headings)).sum()
        pair = rng.choice(count, 2, replace=False)
        a, b = headings[pair]
        area = (a.conjugate() * b).imag
        if abs(area) < math.sin(math.radians(20)):
            continue
        straights[pair] -= (gap.conjugate() * b).imag / area, (a.conjugate() * gap).imag / area
        if straights.min() >= 0 and straights[0] >= 40 and straights.max() <= _LONGEST_STRAIGHT_M:
            break
    words = []
    for straight, angle, radius in zip(np.round(straights, 2), degrees, radii, strict=True):
        words += [Word("S", straight)] * bool(straight) + [Word("L" if angle > 0 else "R", abs(angle), radius)]
    return words
