"""Small environments, as a user's module would register them."""

import os
import signal
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple

if "TOY_IMPORTED" in os.environ:
    Path(os.environ["TOY_IMPORTED"]).touch()


class Lamp(gymnasium.Env):
    """A red lamp is on the left or the right, and the agent is paid for saying which.

    It draws each observation over the last. While there is a file called `trouble`, it does what that file says.
    """

    def __init__(self, layout="rgb", box=False, reward=1.0):
        self._layout, self._box, self._reward, self._pixels = layout, box, reward, np.zeros((21, 34, 3), np.uint8)
        first = self._show(0)
        self.observation_space = Box(0, 1 if layout == "float" else 255, first.shape, first.dtype)
        self.action_space = Box(np.float32([[2, -np.inf]]), np.float32([[6, 0]])) if box else Discrete(2, start=5)
        print("an environment may print")

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._seed = seed
        return self._show(self.np_random.integers(2)), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        if Path("trouble").exists() and self._seed % 7 == 0:
            if Path("trouble").read_text() == "die":
                os.kill(os.getpid(), signal.SIGKILL)
            raise RuntimeError("the lamp\nhas blown")
        right = (action[0, 0] > 4 if self._box else action - 5) == self._side
        return self._show(self.np_random.integers(2)), self._reward * right, False, False, {}

    def _show(self, side):
        self._side, self._pixels[:] = side, 30
        self._pixels[:, 17 * side : 17 * side + 17, 0] = 250
        layouts = {
            "grey": lambda rgb: rgb[..., 0],
            "planes": lambda rgb: rgb.transpose(2, 0, 1),
            "float": lambda rgb: rgb / 255,
        }
        return layouts.get(self._layout, lambda rgb: rgb)(self._pixels)


gymnasium.register("Lamp-v0", Lamp, max_episode_steps=20, disable_env_checker=True)


class Echo(gymnasium.Env):
    """It shows a choice, among other things, and pays for an action that repeats it. Episodes differ in length."""

    def __init__(self, taken="discrete"):
        far = Box(1e4, 1e4 + 10, (2, 1), np.float64)
        self.observation_space = Dict(asked=Discrete(2, start=3), other=Tuple([far, MultiBinary(2)]), words=Text(5))
        self.action_space = {
            "discrete": Discrete(3, start=-1),
            "several": MultiDiscrete([[3, 2]], start=[[-1, 4]]),
            "switches": MultiBinary([1, 2]),
            "box": Box(np.float32([-2, -np.inf]), np.float32([2, 7])),
            "whole": Box(-3, 3, (1,), np.int8),
            "dict": Dict(one=Discrete(2)),
        }[taken]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self._left = self.np_random.integers(8, 13)
        return self._show(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        right, self._left = (np.ravel(action)[0] > 0) == (self._asked == 4), self._left - 1
        return self._show(), 0.0 if right else -1.0, bool(self._left == 0), False, {}

    def _show(self):
        self._asked, rng = int(self.np_random.integers(3, 5)), self.np_random
        other = rng.uniform(1e4, 1e4 + 10, (2, 1)), rng.integers(2, size=2, dtype=np.int8)
        return {"asked": self._asked, "other": other, "words": "hello"}


gymnasium.register("Echo-v0", Echo)
