"""The replay viewer. It reads runs through the public API, and holds no rule of any task."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pyulerl import InputError, checks, tasks
from pyulerl.runs.task import PathLike

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

__all__ = ["view"]


def view(
    runs: PathLike | Sequence[PathLike] = (),
    *,
    track: str | None = None,
    sim: str | None = None,
    seconds: float | None = None,
    world: PathLike | None = None,
    record: PathLike | None = None,
    size: tuple[int, int] | None = None,
    speed: float = 1.0,
) -> None:
    """Opens a window on one or more run folders, by default the newest; or with `record` writes a file instead.

    Args:
        track, sim, seconds: for a race, where and for how long; by default the first run's own track, for 25 s.
        world: for the river, a map file in place of the test worlds.
        record: a file that ends in .mp4, .gif or .png, which shows the last moment. It needs no display.
        size: width and height in pixels.
        speed: of the playback.
    """
    from pyulerl.viewer import player, recording, window
    from pyulerl.viewer.gym_show import GymShow
    from pyulerl.viewer.race_show import RaceShow
    from pyulerl.viewer.river_show import RiverShow

    if size is not None:
        size = checks.whole("the width", size[0], 480, 3840), checks.whole("the height", size[1], 270, 2160)
    found = tasks.load_all(runs)
    if len({run.config.task for run in found}) > 1:
        raise InputError("these runs are of different tasks, and only runs of one task can be viewed together")
    given = {"track": track, "sim": sim, "seconds": seconds, "world": world}
    shows: dict[str, Any] = {"race": RaceShow, "river": RiverShow, "gym": GymShow}
    kind = shows[found[0].config.task]
    for name, value in given.items():
        if value is not None and name not in kind.OPTIONS:
            raise InputError(f"--{name} does not apply to a {found[0].config.task} run")
    show = kind(found, **{name: given[name] for name in kind.OPTIONS})
    playing = player.Player(show, checks.real("speed", speed, player.SLOWEST, player.FASTEST))
    if record is None:
        window.run(playing, size or (1280, 720))
    else:
        recording.write(playing, Path(record), size)
