"""The method on two environments, beside random play and constant actions: python -m bench.gym_results [FOLDER] [NAME]

All play whole episodes on seeds that training never uses. The constant action is the best of those tried on two
other seeds.
"""

import itertools
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import pyulerl
from pyulerl import gym
from pyulerl.base.hardware import Compute
from pyulerl.base.tables import Table, number
from pyulerl.simulators import environments

EPISODES = 10
CAR = {
    "plane": "saturation",
    "episode": {"steps": 300, "patience": 40},
    "controller": {"population": 12, "judged_episodes": 3},
}
# The settings, and the constant actions to try.
CASES = {
    "CarRacing-v3": (
        CAR | {"generations": 25},
        [np.float32([steer, gas, 0]) for steer, gas in itertools.product((-0.2, 0, 0.2), (0.02, 0.3))],
    ),
    "ALE/KungFuMaster-v5": ({}, list(range(14))),
}


def play(name, seed, action=None):
    """Without an action, each step takes a new random one."""
    env, total, over = environments.make(name, {}, None, False)[0], 0.0, False
    env.reset(seed=seed), env.action_space.seed(seed)
    while not over:
        _, reward, *ends, _ = env.step(env.action_space.sample() if action is None else action)
        total, over = total + reward, any(ends)
    return total


def cell(rewards):
    return f"{number(np.mean(rewards))} ± {number(np.std(rewards, ddof=1) / len(rewards) ** 0.5)}"


def row(name, folder, pool):
    settings, constants = CASES[name]
    out = folder / name.rpartition("/")[2]
    run = pyulerl.resume(out) if out.exists() else gym.train(name, seed=101, out=out, progress=True, **settings)

    def rewards(seeds, action=None):
        return list(pool.map(play, itertools.repeat(name), seeds, itertools.repeat(action)))

    constant = max(constants, key=lambda action: np.mean(rewards((1000, 1001), action)))
    played = (
        [each["reward"] for each in run.episodes(EPISODES)],
        rewards(range(EPISODES)),
        rewards(range(EPISODES), constant),
    )
    return [name, f"{run.summary['evaluations']:,}", *map(cell, played), str(np.round(constant, 2))]


if __name__ == "__main__":
    folder, only = Path(sys.argv[1] if len(sys.argv) > 1 else "runs/gym-results"), "".join(sys.argv[2:])
    with ProcessPoolExecutor(Compute.of().threads) as pool:
        rows = [row(name, folder, pool) for name in CASES if only in name]
    header = ["environment", "evaluations", "evolved", "random", "best constant", "which is"]
    print(Table(f"Mean reward in {EPISODES} episodes, ± its standard error", header, rows).markdown())
