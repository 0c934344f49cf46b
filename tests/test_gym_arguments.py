"""An environment is the one that the user means, with the arguments and the axes that it has."""

import functools
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from gymnasium.wrappers import FrameStackObservation, TransformObservation

import pyulerl
from pyulerl import InputError
from tests.conftest import same_bits, same_run
from tests.test_gym import train
from tests.toy_envs import Lamp


def stacked(size, order, layout="grey"):
    env = FrameStackObservation(TransformObservation(Lamp(layout), np.copy, None), size)
    return TransformObservation(env, order, Box(0, 255, order(env.observation_space.low).shape, np.uint8))


@pytest.mark.parametrize(
    ("make", "axes"),
    [
        (functools.partial(stacked, 4, lambda frames: np.moveaxis(frames, 0, -1)), "yxt"),
        (functools.partial(stacked, 3, lambda frames: np.moveaxis(frames[::-1], 0, -1)), "yxr"),
        (functools.partial(stacked, 3, np.asarray), "tyx"),
        (functools.partial(stacked, 2, np.asarray, "rgb"), "tyxc"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_of_a_stack_the_agent_sees_the_newest_frame(make, axes):
    run = train(make, generations=1, episode={"steps": 8})
    env, policy = Lamp("rgb" if "c" in axes else "grey"), run.policy()
    assert run.config.spaces.axes == axes
    seen, _ = env.reset(seed=0)
    for step in range(8):
        assert same_bits(run.recording(step).view, seen)
        seen = env.step(5)[0]
    assert policy(make().reset()[0]) in (5, 6)


def test_axes_that_can_be_read_in_two_ways_must_be_told():
    def four_unrelated():
        rng = np.random.default_rng(0)
        noise = lambda _: rng.integers(0, 256, (16, 16, 4), np.uint8)  # noqa: E731
        return TransformObservation(Lamp(), noise, Box(0, 255, (16, 16, 4), np.uint8))

    with pytest.raises(InputError, match=r"set spaces\.axes to .*yxt"):
        train(four_unrelated)
    assert train(four_unrelated, spaces={"axes": "yxc"}, episode={"steps": 3}).recording(0).view.shape == (16, 16, 3)


OPTIONS = {"pair": (1, 2), "table": {3: [(4,), None], "a": 1.5}, "plain": [1, "b"], "most": float("inf")}
OPTIONS["ordered"] = {"first": {"a": 1}, "second": 2}


def test_options_arrive_as_given_also_after_a_resume():
    def picky(**options):
        assert repr(sorted(options.items())) == repr(sorted(OPTIONS.items())), options
        return Lamp()

    train(picky, options=OPTIONS, out="a")
    assert pyulerl.resume("a", generations=3, env=picky).finished
    with pytest.raises(InputError, match="the option pair cannot be stored as it is"):
        train(picky, options={"pair": np.zeros(2)})


REGISTERS = """
import gymnasium, pyulerl
from pyulerl import gym
from tests.conftest import SMALL_GYM
from tests.toy_envs import Lamp

class Generous(Lamp):
    def __init__(self):
        super().__init__(reward=1000.0)

for name in "Generous-v0", "CartPole-v1":
    gymnasium.register(name, Generous, max_episode_steps=6, disable_env_checker=True)
    run = gym.train(name, out=name, runs=1, **SMALL_GYM)[0]
    (episode,) = run.episodes(1)
    assert episode["steps"] == 6 and episode["reward"] >= 1000
"""


def test_an_id_that_a_script_registers_means_the_same_to_workers(pyulerl_, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    subprocess.run([sys.executable, "-c", REGISTERS], check=True)
    assert "registered by the program that trained the run" in pyulerl_("gym", "eval", "CartPole-v1").refusal()


def test_a_reward_may_be_an_array_of_one():
    plain, boxed = (
        train(functools.partial(Lamp, reward=each), episode={"steps": 9}) for each in (2.0, np.full(1, 2.0))
    )
    assert same_run(plain, boxed)


class Needle(gymnasium.Env):
    """Only one of 12 actions is paid, and it is not the one of the untrained agent."""

    observation_space, action_space = Box(0, 255, (12, 12), np.uint8), Discrete(12)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.step(0)[0], {}

    def step(self, action):
        self.steps += 1
        return 255 * np.eye(12, k=self.steps, dtype=np.uint8), float(action == 7), False, False, {}


@pytest.mark.parametrize("generations", [1, 2, 7])
def test_a_solver_that_any_generation_finds_is_the_champion(generations):
    run = train(Needle, generations=generations, episode={"steps": 5}, controller={"population": 60})
    assert run.log["best"][-generations:].max() == run.summary["fitness"] == run.episodes(1, steps=5)[0]["reward"] > 0
