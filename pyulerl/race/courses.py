"""Chooses the simulator."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

from numpy.typing import ArrayLike

from pyulerl import checks
from pyulerl.errors import InputError
from pyulerl.race.track import Track, TrackLike
from pyulerl.race.trials import START_LINE, Course, Rules

if TYPE_CHECKING:
    from pyulerl.torcs.course import TorcsCourse

SIMULATORS = ("builtin", "torcs")


def load_track(source: TrackLike, sim: str) -> Track | str:
    """In TORCS it may also be the name of one of TORCS's own tracks, which stays a name."""
    if checks.choice("sim", sim, SIMULATORS) == "torcs":
        from pyulerl.torcs import server

        return server.load_track(source)
    return Track.load(source)


@contextlib.contextmanager
def open_course(
    sim: str,
    tracks: Sequence[Track | str],
    places: ArrayLike = START_LINE,
    rules: Rules | None = None,
    server: str | None = None,
) -> Iterator["Course | TorcsCourse"]:
    if checks.choice("sim", sim, SIMULATORS) == "builtin":
        if server is not None:
            raise InputError("a server is a TORCS, so it does not go with the built-in simulator")
        yield Course(cast(Sequence[Track], tracks), places, rules)
        return
    from pyulerl.torcs.course import TorcsCourse

    with contextlib.closing(TorcsCourse(tracks, places, rules, server=server)) as course:
        yield course
