"""Between batches in any Gymnasium space and a network's rows of numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from pyulerl.base.checks import Floats
from pyulerl.base.errors import InputError

_OF_NUMBERS = spaces.Box | spaces.MultiBinary | spaces.Discrete | spaces.MultiDiscrete


def _leaves(space: Space[Any], path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Space[Any]]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, inner in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield from _leaves(inner, (*path, key))
    elif isinstance(space, _OF_NUMBERS):
        yield path, space


def holds_numbers(space: Space[Any]) -> bool:
    return any(_leaves(space))


def finite_bounds(space: spaces.Box) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Where there is no bound, a range of 2 stands in."""
    low, high = space.low.astype(float), space.high.astype(float)
    has_low, has_high = low > -1e30, high < 1e30
    low = np.where(has_low, low, np.where(has_high, high - 2, -1))
    return low, np.where(has_high, high, low + 2)


class Inputs:
    """As Gymnasium flattens them, a choice being one-hot. Text, graphs and the like in a Dict or Tuple are left out."""

    def __init__(self, space: Space[Any]) -> None:
        self._leaves = list(_leaves(space))
        self.size = sum(spaces.flatdim(leaf) for _, leaf in self._leaves)
        if not self.size:
            raise InputError(f"an observation of {type(space).__name__} holds no numbers; bring an agent of your own")

    def of(self, batch: Any, count: int) -> Floats:
        parts = []
        for path, space in self._leaves:
            values = batch
            for key in path:
                values = values[key]
            if (shape := np.shape(values)[1:]) != space.shape:
                raise InputError(f"an observation must have shape {space.shape}, not {shape}")
            if not isinstance(space, spaces.Box | spaces.MultiBinary):
                values = [spaces.flatten(space, value) for value in values]
            parts.append(np.asarray(values, np.float32).reshape(count, -1))
        return parts[0] if len(parts) == 1 else np.hstack(parts)


class Actions:
    """The highest of a choice's outputs wins, and a switch is on above 0. A Box's bounds are reached at ±1."""

    def __init__(self, space: Space[Any]) -> None:
        self._space: Any = space
        if not isinstance(space, _OF_NUMBERS):
            raise InputError(
                f"the actions are a {type(space).__name__}, and not a Box, Discrete, MultiDiscrete or MultiBinary; "
                "Gymnasium's TransformAction wrapper can make one"
            )
        self.size = spaces.flatdim(space)
        if isinstance(space, spaces.Box):
            low, high = finite_bounds(space)
            self._middle, self._reach = (low + high) / 2, (high - low) / 2
        elif isinstance(space, spaces.MultiDiscrete):
            self._firsts, counts = space.start.ravel(), space.nvec.ravel()
            self._groups = [slice(end - count, end) for count, end in zip(counts, counts.cumsum(), strict=True)]

    def of(self, outputs: Floats) -> NDArray[Any]:
        space, shape = self._space, (len(outputs), *self._space.shape)
        if isinstance(space, spaces.Discrete):
            actions = outputs.argmax(axis=1) + space.start
        elif isinstance(space, spaces.Box):
            actions = self._middle + self._reach * outputs.reshape(shape)
            actions = np.minimum(
                np.maximum(actions if space.dtype.kind == "f" else actions.round(), space.low), space.high
            )
        elif isinstance(space, spaces.MultiBinary):
            actions = outputs > 0
        else:
            actions = np.stack([outputs[:, group].argmax(axis=1) for group in self._groups], axis=1) + self._firsts
        shaped: NDArray[Any] = actions.astype(space.dtype, copy=False).reshape(shape)
        return shaped
