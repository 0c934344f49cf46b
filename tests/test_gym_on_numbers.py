"""The agent vector-rnn and its optimiser, in environments that show no picture."""

import copy

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array

import pyulerl
from pyulerl import InputError, gym, race
from pyulerl.agents.vector_rnn import Agent
from pyulerl.base.settings import merged
from pyulerl.evolution import PairedES
from pyulerl.gym import objective
from pyulerl.networks.flattening import Actions, Inputs
from tests.conftest import same_bits, same_run
from tests.toy_envs import Echo

ECHO = "tests.toy_envs:Echo-v0"
SMALL = {"seed": 0, "generations": 4, "threads": 1, "controller": {"population": 12, "judged_episodes": 4}}


def train(env=ECHO, **more):
    return gym.train(env, **merged(SMALL, more))


def test_cart_pole_needs_no_flag_and_the_policy_plays_the_same_episodes(pyulerl_):
    (line,) = pyulerl_("gym", "train", "CartPole-v1", "--generations", 12, "--seed", 0, "--json").json
    run = pyulerl.load(line["run"])
    results = run.episodes(3, seed=7, steps=1000)
    assert line["agent"] == "vector-rnn" and min(each["reward"] for each in results) > 200, "guessing earns 22"
    env, policy = gymnasium.make("CartPole-v1"), run.policy()
    for result in results:
        seen, total, over = env.reset(seed=result["seed"])[0], 0, False
        policy.reset()
        while not over:
            twin = copy.deepcopy(policy) if total == 5 else None
            action = policy(seen)
            assert twin is None or twin(seen) == action
            seen, reward, *ends, _ = env.step(action)
            total, over = total + reward, any(ends)
        assert total == result["reward"]
    with pytest.raises(InputError, match=r"must have shape \(4,\), not \(5,\)"):
        policy(np.zeros(5))
    assert pyulerl_("view", "--record", "a.png").status == pyulerl_("report").status == 0


@pytest.mark.parametrize("taken", ["discrete", "several", "switches", "box", "whole"])
def test_it_learns_with_each_kind_of_action(taken):
    assert train(options={"taken": taken}, generations=25, agent="vector-rnn").summary["fitness"] > -1, "guessing: -5"


def test_workers_and_stops_change_nothing_and_the_statistics_are_the_champions():
    settings = {"warm_up": [{"optimiser": "cma-es", "population": 5, "generations": 2}]}
    train(out="a", threads=3, **settings)
    whole = train(generations=17, **settings)
    assert same_run(pyulerl.resume("a", generations=17, trust=True), whole)
    count, means, variances = np.split(whole.champion[-13:], [1, 7])
    assert count > 300
    np.testing.assert_allclose(means - [0, 0, 1e4, 1e4, 0, 0], [0.5, 0.5, 5, 5, 0.5, 0.5], rtol=0.25)
    np.testing.assert_allclose(variances, [0.25, 0.25, 100 / 12, 100 / 12, 0.25, 0.25], rtol=0.25)
    started = train(start_from=whole.path, generations=1)
    assert same_bits(started.champion[-13:], whole.champion[-13:])


def test_validation_adds_nothing_to_the_statistics():
    short, long = (train(controller={"judged_episodes": count}).log["mean"] for count in (1, 9))
    assert same_bits(short, long)


@pytest.mark.parametrize(("optimiser", "different"), [("paired-es", 6), ("cma-es", 1)])
def test_candidates_share_an_episode_with_those_that_they_are_compared_with(monkeypatch, optimiser, different):
    calls, played = [], objective.played
    monkeypatch.setattr(objective, "played", lambda *given: calls.append(given[3]) or played(*given))
    train(generations=1, controller={"optimiser": optimiser})
    in_training, in_validation = calls
    assert len(set(in_training)) == different and in_training[::2] == in_training[1::2]
    assert in_validation[:4] == in_validation[4:] and len({*in_validation, *in_training}) == 4 + different


def test_the_network_and_its_statistics_match_the_oracle(rng):
    agent, rows = Agent(spaces.Box(-99, 99, (3,)), spaces.Box(-np.inf, np.inf, (2,)), hidden=5), np.array([0, 2])
    earlier, later = rng.normal((0, 50, 1), (1, 9, 0.1), (40, 3)), rng.normal((1, 40, 2), 1, (6, 2, 3))
    statistics, weights = np.float32([40, *earlier.mean(0), *earlier.var(0)]), rng.normal(0, 0.4, (3, 63))
    act, hidden = agent.policy(np.float32(np.hstack([weights, [statistics] * 3]))), np.zeros((2, 5))
    first, second = weights[rows, :45].reshape(2, 9, 5), weights[rows, 45:].reshape(2, 9, 2)
    for seen in later:
        inputs, ones = ((seen - earlier.mean(0)) / earlier.std(0)).clip(-5, 5), np.ones((2, 1))
        hidden = np.tanh(np.einsum("ni,nih->nh", np.hstack([inputs, hidden, ones]), first))
        expected = np.einsum("ni,nio->no", np.hstack([inputs, hidden, ones]), second)
        np.testing.assert_allclose(act(seen, rows), expected, atol=1e-4)
    everything = np.vstack([earlier, *later])
    np.testing.assert_allclose(
        agent.updated(statistics, act.totals.sum(axis=0)), [52, *everything.mean(0), *everything.var(0)], rtol=1e-4
    )
    assert np.isfinite(act(np.array([[np.nan, np.inf, -np.inf]] * 2), rows)).all() and np.isfinite(act.totals).all()


def test_observations_are_flattened_as_gymnasium_does():
    inner = spaces.Dict(b=spaces.MultiDiscrete([[2, 3]], start=[[1, -1]]), a=spaces.MultiBinary(3))
    space = spaces.Tuple([spaces.Discrete(4, start=2), inner, spaces.Box(0, 255, (2, 3), np.uint8)], seed=0)
    some = [space.sample() for _ in range(5)]
    found = Inputs(space).of(concatenate(space, some, create_empty_array(space, 5)), 5)
    assert same_bits(found, np.float32([spaces.flatten(space, each) for each in some]))


def test_outputs_become_actions():
    def action(taken, *outputs):
        return Actions(Echo(taken).action_space).of(np.float32([outputs]))[0].tolist()

    assert action("discrete", 3, 1, 2) == -1 and action("several", 0, 0, 1, 2, 1) == [[1, 4]]
    assert action("switches", 0.1, 0) == [[1, 0]] and action("whole", 0.6) == [2]
    assert action("box", 0.5, 0) == [1, 6] and action("box", -9, -9) == [-2, -3] and action("box", 9, 9) == [2, 7]


def test_paired_search_ignores_what_a_pair_has_in_common(rng):
    plain, noisy = (PairedES(6, step=0.2, seed=1) for _ in range(2))
    for _ in range(150):
        fitness = -np.square(plain.ask() - 3).sum(axis=1).astype(float)
        noisy.ask()
        plain.tell(fitness)
        noisy.tell(4 * fitness + rng.integers(-1000, 1000, 16).repeat(2))
    assert same_bits(plain.mean, noisy.mean) and abs(plain.mean - 3).max() < 0.3


def test_what_it_cannot_do_is_named():
    def showing(space):
        return lambda: vars(env := Echo()).update(observation_space=space) or env

    one = Echo()
    for call, message in [
        (lambda: train("CartPole-v1", agent="cnn-rnn"), "not a picture"),
        (lambda: train(options={"taken": "dict"}), "the actions are a Dict"),
        (lambda: train(showing(spaces.Box(-1, 1, (84, 84)))), "at most 4,000 numbers, and an observation has 7,056"),
        (lambda: train(showing(spaces.Text(5))), "holds no numbers"),
        (lambda: train(controller={"population": 5}), "an even population"),
        (lambda: train(plane="saturation"), "plane would do nothing"),
        (lambda: race.train(agent="vector-rnn"), "has statistics, which the task race does not keep"),
        (lambda: train(lambda: one), "must make a new environment each time"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
