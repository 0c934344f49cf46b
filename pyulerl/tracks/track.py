"""Race tracks: where they come from, their shape in the world, and whether they can be built."""

import functools
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pyulerl import _core
from pyulerl.base import checks
from pyulerl.base.errors import InputError
from pyulerl.tracks import layout

BUILT_IN = {
    "training": "S50 L180 S50 R180 S50 L180 S100 L90 S100 L90 S50",
    "test-1": "S2000 L180@50 S2100 L180@50 S100",
    "test-2": "S50 L90 S100 L90 S100 L90 S100 L90 S50",
    "test-3": "S50 L90@35 R90@35 S50 R90@35 L90@35 S50 R180@35 S340 R180@35 S50",
}

MAX_GAP_M = 0.5
MAX_GAP_DEGREES = 0.5
CLEARANCE_M = 2 * _core.BARRIER_M

# The core's arithmetic holds for segments of up to 45 degrees, and is precise on short ones.
_MAX_SEGMENT_RAD = math.pi / 4
_MAX_SEGMENT_M = 200.0


class Track:
    """A closed track. `Track.load` takes a name, a file or a layout; the constructor takes only a layout.

    Attributes:
        name: the built-in name, the file, or else the layout.
        layout: its words, in their plain form.
        length: metres along the axis.
    """

    ROAD_EDGE_M, BARRIER_M = _core.ROAD_EDGE_M, _core.BARRIER_M

    def __init__(self, text: str, name: str | None = None) -> None:
        try:
            self.words = layout.parse(text)
            self._cut_into_segments()
            self._check_closed()
            self._check_clearance()
        except InputError as error:
            raise InputError(f"{name}: {error}" if name else str(error)) from None
        self.layout = " ".join(map(str, self.words))
        self.name = name or self.layout

    @staticmethod
    def load(source: "TrackLike", *, beside: Path = Path()) -> "Track":
        """A built-in name, a file (relative to `beside`), or a layout such as "S100 L180 S100 L180"."""
        if isinstance(source, Track):
            return source
        if isinstance(source, os.PathLike):
            return _built(checks.read_text(beside / source), str(source))
        if not isinstance(source, str):
            raise InputError(f"a track is a name, a file or a layout, not {type(source).__name__}")
        name = source.strip().lower()
        if name in BUILT_IN:
            return _built(BUILT_IN[name], name)
        if os.path.exists(beside / source) and source:  # noqa: PTH110 (Path.exists raises on a long layout)
            return Track.load(Path(source), beside=beside)
        if layout.begins_like_layout(source):
            return _built(source, None)
        raise InputError(f"track {source[:200]!r} is not a file, a layout or one of {', '.join(BUILT_IN)}")

    def mirrored(self) -> "Track":
        """The same track with left and right swapped."""
        return _built(" ".join(str(word.mirrored()) for word in self.words), f"{self.name} (mirrored)")

    @property
    def portable(self) -> str:
        """Text that loads as this track on any machine."""
        return self.name if BUILT_IN.get(self.name) == self.layout else self.layout

    @functools.cached_property
    def curve_entries(self) -> NDArray[np.float64]:
        """How many metres along the axis each curve begins."""
        entries: NDArray[np.float64] = self._starts[:-1][
            (self.curvatures != 0) & (self.curvatures != np.roll(self.curvatures, 1))
        ]
        return entries if len(entries) else np.zeros(1)

    def to_world(self, places: ArrayLike) -> NDArray[np.float64]:
        """(N, 3) places -> (N, 3) x, y and yaw. The start line is at the origin, heading +x, with y to the left."""
        along, left, turn = checks.floats("places", places, (3,), dtype=np.float64).T
        segment, into = self._segment_at(along)
        angle = self.curvatures[segment] * into
        point = self._corners[segment] + _chords(self._yaws[segment], angle, into)
        yaw = self._yaws[segment] + angle
        point = point + 1j * left * np.exp(1j * yaw)
        return np.stack([point.real, point.imag, yaw + turn], axis=-1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Track) and self.words == other.words

    def __hash__(self) -> int:
        return hash(self.words)

    def __repr__(self) -> str:
        return f"Track({self.layout!r})"

    def _cut_into_segments(self) -> None:
        curvatures, lengths = np.array([(word.curvature, word.length) for word in self.words]).T
        parts = np.maximum(abs(curvatures) * lengths / _MAX_SEGMENT_RAD, lengths / _MAX_SEGMENT_M)
        counts = np.ceil(parts - 1e-9).astype(int)
        self.curvatures: NDArray[np.float64] = np.repeat(curvatures, counts)
        self.lengths: NDArray[np.float64] = np.repeat(lengths / counts, counts)
        angles = self.curvatures * self.lengths
        self._starts = np.append(0, np.cumsum(self.lengths))
        self._yaws = np.append(0, np.cumsum(angles))
        self._corners = np.append(0, np.cumsum(_chords(self._yaws[:-1], angles, self.lengths)))
        self.length = float(self._starts[-1])

    def _segment_at(self, along: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        along = along % self.length
        segment = np.searchsorted(self._starts[:-1], along, side="right") - 1
        return segment, along - self._starts[segment]

    def _check_closed(self) -> None:
        gap = abs(self._corners[-1])
        turned = math.degrees(self._yaws[-1])
        skew = abs(math.remainder(turned, 360))
        if gap > MAX_GAP_M or skew > MAX_GAP_DEGREES:
            raise InputError(
                f"the track does not close: it ends {gap:.2f} m from its start and {skew:.2f} degrees off its "
                f"direction (at most {MAX_GAP_M} m and {MAX_GAP_DEGREES} degrees)"
            )
        if abs(turned) < 180 and self.length < math.tau * layout.MIN_RADIUS_M:
            raise InputError(f"the track does not close: it is only {self.length:.2f} m long and makes no loop")

    def _check_clearance(self) -> None:
        """Points further apart along the axis than half the tightest circle must be clear of each other."""
        distant = math.pi * layout.MIN_RADIUS_M
        per_stretch, stretches = 32, math.ceil(self.length / 32)
        along = np.linspace(0, self.length, stretches * per_stretch, endpoint=False)
        x, y, _ = self.to_world(np.outer(along, (1, 0, 0))).T
        points, along = (x + 1j * y).reshape(stretches, -1), along.reshape(stretches, -1)
        middles = points[:, per_stretch // 2]
        for i in range(stretches):
            near = i + np.flatnonzero(abs(middles[i:] - middles[i]) < CLEARANCE_M + per_stretch + 2)
            others = along[near].ravel()
            apart = others - along[i, :, None]
            gaps = abs(points[near].ravel() - points[i, :, None])
            gaps[np.minimum(apart, self.length - apart) < distant] = np.inf
            if gaps.min() < CLEARANCE_M - 1e-6:
                here, there = np.unravel_index(gaps.argmin(), gaps.shape)
                raise InputError(
                    f"the track crosses itself or comes too close: at {along[i, here]:.0f} m and at "
                    f"{others[there]:.0f} m its axis is {gaps.min():.2f} m apart, and the barriers need "
                    f"{CLEARANCE_M:.0f} m"
                )


TrackLike = Track | str | os.PathLike[str]

_built = functools.lru_cache(maxsize=256)(Track)


def _chords(yaws: NDArray[Any], angles: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.complex128]:
    chords: NDArray[np.complex128] = lengths * np.sinc(angles / math.tau) * np.exp(1j * (yaws + angles / 2))
    return chords


class Circuit:
    """One or more tracks in the form that the core takes."""

    def __init__(self, tracks: Sequence[Track]) -> None:
        self.tracks = tracks
        rings = [len(track.lengths) for track in tracks]
        self._first_segments = np.cumsum([0, *rings])
        self.segments = _core.link_segments(
            np.concatenate([track.curvatures for track in tracks], dtype=np.float32),
            np.concatenate([track.lengths for track in tracks], dtype=np.float32),
            rings,
        )

    def locate(self, places: ArrayLike, tracks: ArrayLike = 0, variations: ArrayLike = (1, 1, 0)) -> NDArray[np.void]:
        """(N, 3) or (3,): metres along the axis, metres left of it, radians to the left -> (N,) starts for the core."""
        along, left, turn = checks.floats("places", places, (3,), dtype=np.float64).reshape(-1, 3).T
        if (abs(left) > _core.BARRIER_M).any():
            raise InputError(
                f"places must be within the barriers, {_core.BARRIER_M} m from the axis, not {abs(left).max():g} m"
            )
        starts = np.empty(len(along), _core.START)
        located = starts["place"]
        for track in set(np.ravel(tracks).tolist()):
            mine = np.equal(tracks, track) if np.ndim(tracks) else slice(None)
            segment, located["along"][mine] = self.tracks[track]._segment_at(along[mine])
            located["segment"][mine] = self._first_segments[track] + segment
        located["left"] = left
        located["turn"] = np.where(abs(turn) <= math.pi, turn, (turn + math.pi) % math.tau - math.pi)
        for name, values in zip(("grip", "power", "pitch"), np.transpose(variations), strict=True):
            starts["variation"][name] = values
        return starts
