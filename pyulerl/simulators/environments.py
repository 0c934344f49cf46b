"""Makes a user's Gymnasium environment, and reads its spaces. Only worker processes import this."""

import difflib
import importlib.util
import warnings
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Discrete

from pyulerl import _core
from pyulerl.base.errors import InputError
from pyulerl.base.parts import search_also
from pyulerl.networks.adapters import Spaces
from pyulerl.networks.flattening import finite_bounds

Env = gymnasium.Env[Any, Any]
_EXTRAS = {"ale_py": "ale-py", "Box2D": "Box2D"}
_PROBED_STEPS = 40


def register_known(name: str) -> None:
    """What a fresh process can know of that id: ours, Atari's, and those of the module that it names."""
    module, _, wanted = name.rpartition(":")
    if module:
        search_also(".")
    importlib.import_module(module or "pyulerl.envs")
    if wanted not in gymnasium.registry and (wanted.upper().startswith("ALE/") or importlib.util.find_spec("ale_py")):
        ale = importlib.import_module("ale_py")
        ale.ALEInterface.setLoggerMode(ale.LoggerMode.Error)  # or each copy prints a banner


def make(name: str, options: Mapping[str, Any], callers: EnvSpec | None, needs_callers: bool) -> tuple[Env, bool]:
    """`callers` is what the id means to the caller. Also gives whether that is something else than it means here."""
    try:
        register_known(name)
        is_own = callers is not None and _meaning(callers) != _meaning(gymnasium.registry.get(callers.id))
        if needs_callers and not is_own:
            raise InputError(f"{name} was registered by the program that trained the run; register it again, in Python")
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # the error says the same
            return gymnasium.make(callers if callers and is_own else name, **options), is_own
    except (gymnasium.error.DependencyNotInstalled, ModuleNotFoundError) as error:
        missing = getattr(error.__cause__ or error, "name", None)
        advice = f"; install it with: pip install {_EXTRAS[missing]}" if missing in _EXTRAS else ""
        raise InputError(f"{name} needs the module {missing}{advice}" if advice else f"{name}: {error}") from None
    except (gymnasium.error.UnregisteredEnv, gymnasium.error.DeprecatedEnv):
        known = {each.lower(): each for each in gymnasium.registry}
        close = [f"did you mean {known[each]}?" for each in difflib.get_close_matches(name.lower(), known, 1, 0.8)]
        advice = "Atari games are ALE/Name-v5, and one that a module of yours registers is module:Name-v0"
        raise InputError(f"there is no environment {name!r}; {' '.join([*close, advice])}") from None


def _meaning(spec: EnvSpec | None) -> str:
    entry = spec and (getattr(spec.entry_point, "__qualname__", None) or spec.entry_point)
    return repr(spec and (entry, spec.kwargs, spec.max_episode_steps, spec.additional_wrappers))


def spaces_of(env: Env, axes: str) -> Spaces:
    """As far as the native networks can use them. The axes of a picture are as given."""
    seen, taken, found = env.observation_space, env.action_space, dict[str, Any]()
    if axes and isinstance(seen, Box):
        found = {"frame": tuple(map(int, seen.shape)), "axes": axes, "brightest": float(seen.high.max())}
    if isinstance(taken, Discrete) and taken.n <= _core.MOST_UNITS:
        return Spaces(**found, choices=int(taken.n), first_choice=int(taken.start))
    if not (isinstance(taken, Box) and taken.dtype.kind == "f" and 0 < taken.low.size <= _core.MOST_UNITS):
        return Spaces(**found)
    low, high = map(np.ravel, finite_bounds(taken))
    return Spaces(**found, action=tuple(map(int, taken.shape)), low=tuple(low.tolist()), high=tuple(high.tolist()))


def readings_of(env: Env) -> list[str]:
    """The ways in which the axes of its observations can be those of a picture; see `Spaces.axes`."""
    seen = env.observation_space
    if not (isinstance(seen, Box) and seen.low.min() >= 0 and 0 < seen.high.max() < 1e30):
        return []
    orders = "yx", "yxc", "cyx", "tyx", "ryx", "yxt", "yxr", "tyxc", "ryxc", "tcyx", "rcyx"
    sides = range(4, _core.LARGEST_PICTURE + 1)
    lengths: dict[str, Any] = {"y": sides, "x": sides, "c": (1, 3, 4), "t": range(1, 65), "r": range(2, 65)}
    fitting = (axes for axes in orders if len(axes) == len(seen.shape))
    return [
        axes for axes in fitting if all(length in lengths[axis] for axis, length in zip(axes, seen.shape, strict=True))
    ]


def likely_readings(env: Env) -> list[str]:
    """Those that its behaviour bears out. A length of 3 or 4 alone does not tell colours from a stack of frames."""
    readings = readings_of(env)
    if len(readings) < 2:
        return readings
    frames = _random_play(env)
    moved = bool((frames[1:] != frames[:-1]).any())
    stack_size = env.get_wrapper_attr("stack_size") if env.has_wrapper_attr("stack_size") else None

    def is_stack(axes: str) -> bool:
        axis = 1 + max(axes.find("t"), axes.find("r"))
        by_age = np.moveaxis(frames, axis, 1)[:, :: -1 if "r" in axes else 1]
        if axis == 0 or not moved or by_age.shape[1] == 1:
            return axis > 0 and "t" in axes and by_age.shape[1] == stack_size
        return bool((by_age[1:, :-1] == by_age[:-1, 1:]).all())

    def is_colour(axes: str) -> bool:
        channels = np.moveaxis(frames, 1 + axes.index("c"), 0)
        return len(channels) != 4 or (channels[3] == channels[3].flat[0]).all()  # an alpha that shows nothing

    stacks = [axes for axes in readings if is_stack(axes)]
    # Frames that do not slide from step to step can only be taken for a stack where nothing else fits.
    found = stacks or [
        axes for axes in readings if len(axes) == 3 and "c" in axes and is_colour(axes) and not stack_size
    ]
    found = [axes for axes in found if "c" not in axes or len(found) == 1 or is_colour(axes)]
    return found or readings


def _random_play(env: Env) -> Any:
    env.action_space.seed(0)
    frames = [np.array(env.reset(seed=2**31)[0])]
    for _ in range(_PROBED_STEPS):
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        frames.append(np.array(observation))
        if terminated or truncated or len({frame.tobytes() for frame in frames}) > 4:
            break
    return np.stack(frames)


def brief(space: gymnasium.Space[Any]) -> str:
    if isinstance(space, Box):
        return f"a Box of shape {space.shape} and type {space.dtype}"
    return " ".join(str(space).split())[:100]
