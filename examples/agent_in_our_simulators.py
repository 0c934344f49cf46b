"""Your agent in our simulators, through Gymnasium. This one steers 64 cars away from the grass."""

import gymnasium
import numpy as np

import pyulerl.envs  # noqa: F401 (it registers the ids)

envs = gymnasium.make_vec("pyulerl/Race-v0", 64, track="test-2", random_starts=True)
frames, info = envs.reset(seed=1)
metres, truncated = np.zeros(64), np.zeros(64, bool)
while not truncated.all():
    grass = frames[:, 34:, :, 0] > 76
    steer = 3 * (grass[..., :32].mean(axis=(1, 2)) - grass[..., 32:].mean(axis=(1, 2)))
    pedal = np.where(info["speed_kmh"] < 50, 1.0, 0.0)
    frames, rewards, _, truncated, info = envs.step(np.stack([steer, pedal], axis=1))
    metres += rewards
print(f"the mean reward in 25 s is {metres.mean():.0f}")
