"""The replay viewer. It reads runs through the public API, and holds no rule of any task."""

import contextlib
import importlib
import os
from pathlib import Path
from typing import Any

from pyulerl.base import checks
from pyulerl.base.checks import PathLike
from pyulerl.base.errors import InputError
from pyulerl.base.parts import resolve

__all__ = ["view"]


def _check_pygame() -> None:
    """Both packages install the module pygame, so one that another package asks for replaces ours."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    with contextlib.suppress(ImportError, AttributeError):
        if importlib.import_module("pygame").IS_CE:
            return
    raise InputError(
        "drawing needs pygame-ce, which is missing or was overwritten by plain pygame; mend it with: "
        "pip uninstall -y pygame && pip install --force-reinstall pygame-ce"
    )


_check_pygame()


def view(
    *subjects: Any,
    track: Any = None,
    sim: str | None = None,
    seconds: float | None = None,
    world: PathLike | None = None,
    record: PathLike | None = None,
    size: tuple[int, int] | None = None,
    speed: float = 1.0,
    trust: bool = False,
) -> None:
    """Opens a window on runs, sets, paths and race policies, by default the newest run; or writes a file instead.

    Args:
        track, sim, seconds: for a race, where and for how long; by default the first run's own track, for 25 s.
        world: for the river, a map file in place of the test worlds.
        record: a file that ends in .mp4, .gif or .png, which shows the last moment. It needs no display.
        size: width and height in pixels.
        speed: of the playback.
        trust: lets a run import its agent. Without that, it shows the trial that it recorded.
    """
    from pyulerl.viewer import playback, recording, window

    from pyulerl.runs.finding import load_all

    if size is not None:
        size = checks.whole("the width", size[0], 480, 3840), checks.whole("the height", size[1], 270, 2160)
    listed = [each for subject in subjects for each in (subject if isinstance(subject, list | tuple) else [subject])]
    policies, stored = [each for each in listed if callable(each)], [each for each in listed if not callable(each)]
    found = load_all(stored, trust=trust) if stored or not policies else []
    views = {run.task.viewer(run) for run in found} | ({"pyulerl.viewer.race_view:RaceView"} if policies else set())
    if len(views) > 1 or len({run.config.task for run in found}) > 1:
        raise InputError(
            "these are of different tasks, and only runs of one task, or race policies, can be viewed together"
        )
    kind, given = (
        resolve(views.pop()),
        {"track": track, "sim": sim, "seconds": seconds, "world": world, "policies": policies or None},
    )
    for name, value in given.items():
        if value is not None and name not in kind.OPTIONS:
            raise InputError(f"--{name} does not apply to a {found[0].config.task} run")
    shown = kind(found, **{name: given[name] for name in kind.OPTIONS})
    playing = playback.Playback(shown, checks.real("speed", speed, playback.SLOWEST, playback.FASTEST))
    if record is None:
        window.run(playing, size or (1280, 720))
    else:
        recording.write(playing, Path(record), size)
