"""Stable-Baselines3's PPO on the race (pip install stable-baselines3): python ppo_on_the_race.py [STEPS]"""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import pyulerl.envs  # noqa: F401 (it registers the ids)

races = make_vec_env("pyulerl/Race-v0", n_envs=8, seed=1, env_kwargs={"random_starts": True})
envs = VecNormalize(VecFrameStack(races, 2), norm_obs=False)
model = PPO(
    "CnnPolicy", envs, n_steps=125, batch_size=125, n_epochs=4, gamma=0.95, seed=1, policy_kwargs={"log_std_init": -1}
)
print(f"before training, the mean reward is {evaluate_policy(model, envs, 32)[0]:.0f}")
model.learn(int(sys.argv[1]) if len(sys.argv) > 1 else 40_000)
print(f"after training, it is {evaluate_policy(model, envs, 32)[0]:.0f}")
