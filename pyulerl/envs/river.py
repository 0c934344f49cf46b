"""`pyulerl/River-v0`"""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete
from numpy.typing import NDArray

from pyulerl import _core
from pyulerl.base.checks import Frames
from pyulerl.base.errors import InputError
from pyulerl.base.settings import changed
from pyulerl.envs.base import RENDER_MODES, Batch, Columns, Single, Vector
from pyulerl.river.config import Rules
from pyulerl.river.world import MOVES, Fate, Kind, World

_METADATA = {"render_modes": RENDER_MODES, "render_fps": 7}
_ANIMAT, _CARRYING = len(Kind), len(Kind) + 1
_SOLVED, _ALIVE = int(Fate.SOLVED), int(Fate.ALIVE)
_WHAT_AN_ACTION_IS = "an action is two whole numbers: a move from 0 to 7, then 0 (drop), 1 or 2 (pick up)"


class Rivers(Batch):
    """
    Args:
        map: a map file or a `river.World`, for every episode. By default each has a new world.
        **rules: `width`, `size`, `stones`, `traps` and `step_limit`; by default the paper's.
    """

    LIMIT_OPTION = "step_limit"

    def __init__(self, count: int, map: World | str | os.PathLike[str] | None = None, **rules: Any) -> None:
        self._world = (
            map.copy() if isinstance(map, World) else None if map is None else World.load(map, rules.get("size"))
        )
        if self._world is not None:  # a map has its own size, and its own things
            rules = {"size": len(self._world.grid), "stones": 0, "traps": 0} | rules
        given = changed(Rules(), rules)
        if self._world is not None and self._world.fate:
            raise InputError("that world's episode is over; give a fresh one")
        self._terrain, self.step_limit = (given.width, given.stones, given.traps), given.step_limit
        self.observation_space = Box(0, 1, (given.size, given.size, _CARRYING + 1), np.uint8)
        self.action_space = MultiDiscrete([len(MOVES), 3])
        self._sizes = count, given.size
        self._worlds = _core.Worlds(*self._sizes)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_worlds": self._worlds.state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _worlds=_core.Worlds(*state["_sizes"]))
        self._worlds.state = state["_worlds"]

    def begin(self, index: int, rng: np.random.Generator) -> None:
        self._fate = _ALIVE
        if self._world is None:
            self._worlds.make(index, *self._terrain, rng.bit_generator.random_raw())
        else:
            self._worlds.assign(index, self._world._capsule())

    def step(self, actions: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        if actions.dtype.kind not in "iu" or not self._worlds.step(actions.astype(np.int64, copy=False)):
            raise InputError(_WHAT_AN_ACTION_IS)
        fates = self._worlds.fates()
        return (fates == _SOLVED).astype(np.float64), fates != _ALIVE

    def observe(self) -> tuple[Frames, Columns]:
        return self._worlds.observations(), {"fate": self._worlds.fates()}

    def step_one(self, action: NDArray[Any]) -> tuple[float, bool]:
        move, deed = action.tolist()
        if type(move) is not int or not (0 <= move < len(MOVES) and 0 <= deed <= 2):
            raise InputError(_WHAT_AN_ACTION_IS)
        self._fate = fate = self._worlds.step_first(move, deed)
        return float(fate == _SOLVED), fate != _ALIVE

    def observe_one(self) -> tuple[Frames, dict[str, Any]]:
        return self._worlds.first_observation(), {"fate": self._fate}

    def pictures(self) -> Sequence[Frames]:
        from pyulerl.viewer.river_picture import picture

        return [
            picture(seen[..., :_ANIMAT].argmax(axis=2), np.argwhere(seen[..., _ANIMAT]), bool(seen[0, 0, _CARRYING]))
            for seen in self._worlds.observations()
        ]


class RiverEnv(Single):
    BATCH, metadata = Rivers, _METADATA


class RiverVectorEnv(Vector):
    BATCH, metadata = Rivers, _METADATA
