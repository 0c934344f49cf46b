"""`gym train ID` with no other flag, on environments that show numbers: python -m bench.gym_numbers [PART OF A NAME]

Each agent then plays 100 whole episodes on seeds that training never uses.
"""

import statistics
import sys
import tempfile
import time

from pyulerl import gym
from pyulerl.base.tables import Table
from pyulerl.experiments.comparison import FIRST_SEED

RUNS, EPISODES = 3, 100
# What other methods reach: ARS and PPO in the RL Baselines3 Zoo, and for CartPole the most that there is.
OTHERS = {"CartPole-v1": 500, "Acrobot-v1": -83, "Pendulum-v1": -213, "LunarLander-v3": 242}


def trained(name, seed):
    """The mean reward, and the seconds of training."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        run = gym.train(name, seed=seed, out=folder)
        seconds = time.perf_counter() - started
        return statistics.fmean(each["reward"] for each in run.episodes(EPISODES)), seconds


def row(name):
    rewards, seconds = zip(*(trained(name, FIRST_SEED + run) for run in range(RUNS)), strict=True)
    return [
        name,
        statistics.median(rewards),
        min(rewards),
        max(rewards),
        round(statistics.median(seconds)),
        OTHERS[name],
    ]


if __name__ == "__main__":
    header = ["environment", "reward: median", "worst", "best", "seconds", "others"]
    rows = [row(name) for name in OTHERS if "".join(sys.argv[1:]) in name]
    print(Table(f"Over {RUNS} runs, the mean reward in {EPISODES} episodes", header, rows).markdown())
