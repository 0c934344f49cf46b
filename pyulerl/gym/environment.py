"""Makes a user's environment and checks that the method fits it. Only worker processes import this."""

import difflib
import importlib.util
import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete

from pyulerl.errors import InputError
from pyulerl.gym.agent import CHANNELS
from pyulerl.gym.config import Spaces
from pyulerl.mpcnn import MAX_UNITS

MAX_SIDE = 2048
_EXTRAS = {"ale_py": "ale-py", "Box2D": "Box2D"}


def _register_others(wanted: str) -> None:
    importlib.import_module("pyulerl.envs")
    if wanted not in gymnasium.registry and (wanted.upper().startswith("ALE/") or importlib.util.find_spec("ale_py")):
        ale = importlib.import_module("ale_py")
        ale.ALEInterface.setLoggerMode(ale.LoggerMode.Error)  # or each copy prints a banner


def make(name: str, options: Mapping[str, Any]) -> gymnasium.Env[Any, Any]:
    try:
        if name not in gymnasium.registry and ":" not in name:
            _register_others(name)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # the error says the same
            return gymnasium.make(name, **options)
    except (gymnasium.error.DependencyNotInstalled, ModuleNotFoundError) as error:
        missing = getattr(error.__cause__ or error, "name", None)
        advice = f"; install it with: pip install {_EXTRAS[missing]}" if missing in _EXTRAS else ""
        raise InputError(f"{name} needs the module {missing}{advice}" if advice else f"{name}: {error}") from None
    except (gymnasium.error.UnregisteredEnv, gymnasium.error.DeprecatedEnv):
        known = {each.lower(): each for each in gymnasium.registry}
        close = [f"did you mean {known[each]}?" for each in difflib.get_close_matches(name.lower(), known, 1, 0.8)]
        advice = "Atari games are ALE/Name-v5, and one that a module of yours registers is module:Name-v0"
        raise InputError(f"there is no environment {name!r}; {' '.join([*close, advice])}") from None


def spaces_of(env: gymnasium.Env[Any, Any], name: str) -> Spaces:
    seen, taken = env.observation_space, env.action_space
    if not (isinstance(seen, Box) and _is_picture(seen)):
        raise InputError(
            f"{name} observes {_brief(seen)}, not a picture: a Box from 0 up, shaped (rows, columns) or with 1, 3 or 4 "
            f"channels, of 4 to {MAX_SIDE:,} pixels a side. Gymnasium's AddRenderObservation wrapper makes one"
        )
    frame: dict[str, Any] = {"frame": tuple(map(int, seen.shape)), "brightest": float(seen.high.max())}
    if isinstance(taken, Discrete) and taken.n <= MAX_UNITS:
        return Spaces(**frame, choices=int(taken.n), first_choice=int(taken.start))
    if not (isinstance(taken, Box) and taken.dtype.kind == "f" and 0 < taken.low.size <= MAX_UNITS):
        raise InputError(
            f"{name} takes actions from {_brief(taken)}; the method needs a Discrete, or a Box of floats, of at most "
            f"{MAX_UNITS} values. Gymnasium's TransformAction wrapper can turn one into the other"
        )
    # Where there is no bound, a range of 2 stands in.
    low, high = (bound.ravel().astype(float) for bound in (taken.low, taken.high))
    has_low, has_high = low > -1e30, high < 1e30
    low = np.where(has_low, low, np.where(has_high, high - 2, -1))
    high = np.where(has_high, high, low + 2)
    return Spaces(**frame, action=tuple(map(int, taken.shape)), low=tuple(low.tolist()), high=tuple(high.tolist()))


def _is_picture(space: Box) -> bool:
    shape = space.shape
    if len(shape) == 3:
        shape = shape[:2] if shape[2] in CHANNELS else shape[1:] if shape[0] in (1, 3) else ()
    bounded = space.low.min() >= 0 and 0 < space.high.max() < 1e30
    return len(shape) == 2 and min(shape) >= 4 and max(shape) <= MAX_SIDE and bool(bounded)


def _brief(space: gymnasium.Space[Any]) -> str:
    if isinstance(space, Box):
        return f"a Box of shape {space.shape} and type {space.dtype}"
    return " ".join(str(space).split())[:100]
