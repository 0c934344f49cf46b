"""Stable-Baselines3's PPO on the race (pip install stable-baselines3), and then in our trials."""

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import pyulerl.envs  # noqa: F401 (it registers the ids)
from pyulerl import race

races = make_vec_env("pyulerl/Race-v0", n_envs=8, seed=1, env_kwargs={"random_starts": True})
envs = VecNormalize(VecFrameStack(races, 2), norm_obs=False)
model = PPO(
    "CnnPolicy", envs, n_steps=125, batch_size=125, n_epochs=4, gamma=0.95, seed=1, policy_kwargs={"log_std_init": -1}
)


class Policy:
    """The model gets the frame before and this one, as in training."""

    def reset(self) -> None:
        self.before = np.zeros((64, 64), np.uint8)

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        stack, self.before = np.dstack([self.before, frame]), frame
        return model.predict(stack, deterministic=True)[0]


def metres() -> float:
    return np.mean([trial["distance_m"] for trial in race.trials(Policy(), trials=8)])


print(f"before training, the mean distance in metres is {metres():.0f}")
model.learn(40_000)
print(f"after training, it is {metres():.0f}")
