import itertools
import time

import gymnasium
import numpy as np
import pytest

import pyulerl.envs  # noqa: F401
from pyulerl import gym
from pyulerl.base.workers import Workers

COUNT = 64


def stepping(env, steps):
    """Random actions, with the resets that they lead to."""
    env.reset(seed=0), env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(steps)]

    def vector():
        for action in actions:
            env.step(action)

    def single():
        for action in actions:
            if any(env.step(action)[2:4]):
                env.reset()

    return vector if hasattr(env, "num_envs") else single


@pytest.mark.parametrize("task", ["race", "river"])
def test_ours(measure, task):
    measure(f"vector {task}", stepping(gymnasium.make_vec(f"pyulerl/{task.title()}-v0", COUNT), 500), 500 * COUNT)


@pytest.mark.parametrize("task", ["race", "river"])
def test_ours_single(measure, task):
    measure(f"single {task}", stepping(gymnasium.make(f"pyulerl/{task.title()}-v0"), 2000), 2000)


@pytest.mark.filterwarnings("ignore")
def test_gymnasiums_car_racing(measure):
    measure("gymnasium CarRacing-v3", stepping(gymnasium.make("CarRacing-v3"), 100), 100, rounds=3)


@pytest.mark.parametrize(
    ("name", "steps"),
    [("CarRacing-v3", 20), ("Pong-v5", 30), ("MiniGrid-Empty-8x8-v0", 500), ("MiniGrid-LavaCrossingS9N1-v0", 500)],
)
def test_envpool(measure, name, steps):
    import envpool

    envs = envpool.make_gymnasium(name, num_envs=COUNT, num_threads=1, seed=0)
    envs.reset()
    actions = np.array([[envs.action_space.sample() for _ in range(COUNT)] for _ in range(steps)])
    label = "MiniGrid" if name.startswith("MiniGrid") else name
    measure(f"envpool {label}", lambda: [envs.step(each) and None for each in actions], steps * COUNT, rounds=3)


@pytest.mark.parametrize(("name", "generations"), [("CarRacing-v3", 1), ("ALE/Pong-v5", 8)])
def test_our_part_of_training(record, monkeypatch, tmp_path, name, generations):
    """Of the controller's stage, all the time that is not spent inside the environment's `reset` and `step`."""
    outcomes, times, play = [], [], Workers.map

    def watched(self, method, calls):
        if method != "score":
            return play(self, method, calls)
        times.append(time.perf_counter())
        outcomes.extend(itertools.chain(*(replies := play(self, method, calls))))
        times.append(time.perf_counter())
        return replies

    monkeypatch.setattr(Workers, "map", watched)
    settings = {"controller": {"population": 4, "judged_episodes": 1}, "compressor": {"episodes": 1}}
    gym.train(name, seed=0, generations=generations, threads=1, out=tmp_path / "run", **settings)
    whole, steps = times[-1] - times[0], sum(outcome.steps for outcome in outcomes)
    record(f"{name} whole", whole / steps)
    record(f"{name} ours", (whole - sum(outcome.env_seconds for outcome in outcomes)) / steps)
