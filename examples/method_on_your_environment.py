"""Our whole method on your environment. In this one, a paddle is paid for staying under a wandering ball."""

from typing import Any

import gymnasium
import numpy as np

from pyulerl import gym


class Follow(gymnasium.Env):
    """The picture is centred on the paddle."""

    observation_space = gymnasium.spaces.Box(0, 255, (24, 24), np.uint8)
    action_space = gymnasium.spaces.Discrete(3, start=-1)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.ball = self.np_random.integers(2, 22)
        return self.picture(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        self.ball = np.clip(self.ball + self.np_random.integers(-1, 2) - action, 2, 21)
        return self.picture(), float(abs(self.ball - 12) <= 2), False, False, {}

    def picture(self) -> np.ndarray:
        pixels = np.zeros((24, 24), np.uint8)
        pixels[4:20, self.ball - 2 : self.ball + 3] = 255
        return pixels


networks = {"size": 24, "maps": [6], "features": 3, "filters": [3, 8], "pools": [2, 4], "hidden": 3}
run = gym.train(Follow, seed=1, generations=20, networks=networks, episode={"steps": 50}, controller={"episodes": 3})
rewards = [episode["reward"] for episode in run.episodes(20, steps=50, env=Follow)]
print(f"{run.path}: out of 50, the mean reward in new episodes is {np.mean(rewards):.0f}")
