"""Our simulators as Gymnasium environments."""

import contextlib
import copy
import functools
import gc
import os
import pickle
import resource
import signal
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils import seeding
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode

import pyulerl.envs  # noqa: F401
from pyulerl import InputError, race, river
from tests import race_oracle
from tests.conftest import needs_torcs, same_bits

RACE, RIVER = "pyulerl/Race-v0", "pyulerl/River-v0"
CASES = {
    "race": (RACE, {"seconds": 2}),
    "race from random starts": (RACE, {"seconds": 3, "random_starts": True, "track": "test-3"}),
    "river": (RIVER, {"step_limit": 12}),
    "wide river": (RIVER, {"width": 5, "size": 24, "traps": 30, "max_episode_steps": 9}),
}
each_case = pytest.mark.parametrize(("name", "options"), CASES.values(), ids=CASES)


@pytest.fixture(autouse=True)
def no_real_window(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")


@each_case
def test_gymnasiums_checker_passes_without_warnings(name, options):
    check_env(gymnasium.make(name, render_mode="rgb_array", **options).unwrapped)


@each_case
@pytest.mark.parametrize("count", [1, 19])
def test_the_vector_equals_gymnasiums_own_over_single_ones(name, options, count, rng):
    ours, theirs = (gymnasium.make_vec(name, count, mode, **options) for mode in (None, "sync"))
    assert type(ours).__module__.startswith("pyulerl") and ours.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    ours.action_space.seed(0)
    mask = np.arange(count) % 3 == 0
    resets = {0: {"seed": 5}, 30: {}, 45: {"options": {"reset_mask": mask}}, 70: {"seed": [*range(count, 0, -1)]}}
    kept, ends = [], 0
    for step in range(100):
        if step in resets:
            assert data_equivalence(*(envs.reset(**copy.deepcopy(resets[step])) for envs in (ours, theirs)), exact=True)
        actions = ours.action_space.sample()
        result = ours.step(actions)
        assert data_equivalence(result, theirs.step(actions), exact=True), step
        kept.append((result, copy.deepcopy(result)))
        ends += (result[2] | result[3]).sum()
    assert ends >= 4 * count
    assert all(data_equivalence(*pair, exact=True) for pair in kept), "a later call changed what was returned"


def test_a_reset_after_the_end_leaves_no_autoreset_pending():
    envs, forward = gymnasium.make_vec(RACE, 2, seconds=0.4), np.tile([0, 1], (2, 1))
    envs.reset()
    first = envs.step(forward)
    assert envs.step(forward)[3].all()
    envs.reset()
    assert data_equivalence(first, envs.step(forward), exact=True) and (first[4]["speed_kmh"] > 0).all()


@pytest.mark.parametrize(("name", "options"), [CASES["race from random starts"], CASES["river"]])
def test_seeds_slots_and_episodes_differ(name, options):
    envs = gymnasium.make_vec(name, 4, **options)
    seen = np.concatenate([envs.reset(seed=0)[0], envs.reset()[0], envs.reset(seed=4)[0]])
    assert len({frame.tobytes() for frame in seen}) == 12


def test_the_race_is_the_trial_that_training_scores(race_run):
    env, policy, total, truncated = gymnasium.make(RACE), race_run.policy(), 0, False
    frame, _ = env.reset()
    assert same_bits(frame, race.render("training", (0, 0, 0)))
    while not truncated:
        frame, reward, terminated, truncated, info = env.step(policy(frame[..., 0]))
        total += reward
        assert not terminated
    (trial,) = race_run.trials()
    assert (info["distance_m"], info["damage"]) == (trial["distance_m"], trial["damage"])
    assert total == pytest.approx(trial["distance_m"] - 0.003 * trial["damage"])


def test_damage_costs_reward_and_threads_and_instruction_sets_change_nothing(on_each_isa):
    def crash(threads=1):
        envs = gymnasium.make_vec(RACE, 530, threads=threads, random_starts=True)
        envs.reset(seed=0)
        steps = [envs.step(np.tile([0.0, 7.0], (530, 1))) for _ in range(50)]
        info = steps[-1][4]
        assert info["damage"].max() > 1000
        np.testing.assert_allclose(
            sum(step[1] for step in steps), info["distance_m"] - 0.003 * info["damage"], atol=1e-3
        )
        return steps[-1][0]

    assert same_bits(crash(2), *on_each_isa(crash))


def test_the_river_is_the_world_that_the_animat_plays(river_run):
    world = river.World.generate(3, 11)
    Path("my map.txt").write_text(str(world))
    episode, env = river_run.play(world), gymnasium.make(RIVER, map="my map.txt")
    seen = [env.reset()[0]]
    steps = [env.step((move, action + 1)) for move, action in episode.choices]
    assert episode.solved and [step[1:3] for step in steps] == [(0, False)] * (episode.age - 1) + [(1, True)]
    for planes, state in zip(seen + [step[0] for step in steps], episode.worlds(), strict=True):
        assert (planes[..., :5] == np.eye(5)[state.grid]).all() and (planes[..., 6] == state.carrying).all()
        assert np.argwhere(planes[..., 5]).tolist() == [list(state.position)]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step((0, 1))


def test_drowning_terminates_without_reward():
    env = gymnasium.make(RIVER, traps=0, stones=0, width=2)
    env.reset(seed=0)
    *_, last = (env.step((river.MOVES.index((1, 0)), 1)) for _ in range(14))
    assert last[1:] == (0, True, False, {"fate": river.Fate.DROWNED})


@pytest.mark.parametrize(
    ("name", "action"),
    [(RACE, bad) for bad in (0.5, [0], [[0, 1]], [np.nan, 0], np.float32([0, np.inf]), ["a", "b"], None)]
    + [(RIVER, bad) for bad in (3, [8, 0], [0, 3], [-1, 0], [0.5, 1], np.uint64([2**63, 0]))],
)
def test_a_bad_action_is_refused_and_changes_nothing(name, action):
    env, twin = (gymnasium.make(name).unwrapped for _ in range(2))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step([1, 1])
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(InputError, match="action"):
        env.step(action)
    assert data_equivalence(env.step([1, 1]), twin.step(np.array([[1, 9], [1, 9]])[:, 0]), exact=True)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (RACE, {"track": "nowhere"}, "is not a file"),
        (RACE, {"sim": "carla"}, "builtin, torcs"),
        (RACE, {"seconds": 0}, "seconds"),
        (RIVER, {"width": 11}, "width"),
        (RIVER, {"widht": 1}, "the nearest known is 'width'"),
        (RIVER, {"num_envs": 10**9}, "10,000"),
    ],
)
def test_bad_options_are_named(name, options, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make_vec(name, **options)


@pytest.mark.parametrize("name", [RACE, RIVER])
def test_pictures_need_no_display_and_a_window_says_that_it_does(name):
    code = f"""
import gymnasium, pyulerl.envs
envs = gymnasium.make_vec({name!r}, 2, render_mode="rgb_array")
envs.reset(seed=0)
first, second = envs.render()
print(first.shape[2], first.dtype, first.std() > 10)
gymnasium.make({name!r}, render_mode="human").reset()
"""
    blind = {key: value for key, value in os.environ.items() if "DISPLAY" not in key and "SDL" not in key}
    done = subprocess.run([sys.executable, "-c", code], env=blind, capture_output=True, text=True, timeout=60)
    assert done.stdout == "3 uint8 True\n" and "ALSA" not in done.stderr
    assert 'no display for a window; use render_mode="rgb_array"' in done.stderr.splitlines()[-1]


def test_a_program_that_has_opened_a_window_can_still_be_terminated():
    code = f"""
import gymnasium, os, signal, pyulerl.envs
gymnasium.make({RACE!r}, render_mode="human").reset()
os.kill(os.getpid(), signal.SIGTERM)
"""
    env = {key: value for key, value in os.environ.items() if key != "SDL_NO_SIGNAL_HANDLERS"}
    assert subprocess.run([sys.executable, "-c", code], env=env, timeout=60).returncode == -signal.SIGTERM


@each_case
def test_memory_stays_flat_and_closing_twice_is_harmless(name, options):
    def cycles(count):
        for _ in range(count):
            envs = gymnasium.make_vec(name, 32, **options)
            for _ in range(3):
                envs.reset()
            envs.close(), envs.close()
        gc.collect()
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()

    before = cycles(10)
    assert cycles(100) - before < 4e6


@needs_torcs
def test_the_race_in_torcs_is_the_trial_in_torcs(race_run):
    envs, policies = (
        gymnasium.make_vec(RACE, 2, sim="torcs", seconds=6, render_mode="rgb_array"),
        [race_run.policy() for _ in range(2)],
    )
    frames, truncated = envs.reset()[0], np.zeros(2, bool)
    while not truncated.all():
        frames, _, _, truncated, info = envs.step(
            [policy(frame[..., 0]) for policy, frame in zip(policies, frames, strict=True)]
        )
    (trial,) = race_run.trials(sim="torcs", seconds=6)
    np.testing.assert_allclose(info["distance_m"], trial["distance_m"], rtol=1e-6)
    assert trial["distance_m"] > 20 and envs.render()[1].shape == (64, 64, 3)
    envs.close()
    assert (
        "torcs"
        not in subprocess.run(["ps", "-o", "comm=", "--ppid", str(os.getpid())], capture_output=True, text=True).stdout
    )


@pytest.mark.parametrize(
    ("name", "options", "steps"), [(RACE, {}, 125), (RACE, {"seconds": 40}, 200), (RIVER, {}, 100)]
)
def test_max_episode_steps_takes_the_place_of_the_limit(name, options, steps):
    def length(env):
        env.reset(seed=0)
        # In the river, into the wall.
        action = np.broadcast_to((1, 1), env.action_space.shape)
        return next(step for step in range(1, 999) if np.any(env.step(action)[3]))

    for make in gymnasium.make, functools.partial(gymnasium.make_vec, num_envs=2):
        env = make(name, **options)
        assert length(env) == env.spec.max_episode_steps == steps
        assert [length(make(name, max_episode_steps=limit)) for limit in (7, 160)] == [7, 160]
    assert length(gymnasium.make(gymnasium.make(name, **options).spec)) == steps


def test_a_vector_knows_its_seed():
    envs = gymnasium.make_vec(RIVER, 2)
    envs.reset(seed=5)
    assert envs.np_random_seed == 5


@each_case
def test_a_copy_goes_on_as_the_original_does(name, options):
    for env in gymnasium.make(name, **options), gymnasium.make_vec(name, 3, **options):
        env.reset(seed=1), env.action_space.seed(1), env.step(env.action_space.sample())
        actions = [env.action_space.sample() for _ in range(30)]

        def rest(env, actions=actions):
            return [env.reset() if (step := env.step(action))[2] is True else step for action in actions]

        first, second, original = map(rest, (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env))
        assert data_equivalence(first, original, exact=True) and data_equivalence(second, original, exact=True)


def test_the_range_finders_match_the_oracle():
    track = race.Track.load("test-3")
    envs = gymnasium.make_vec(RACE, 12, track=track, random_starts=True, sees="sensors")
    for seed, seen in enumerate(envs.reset(seed=0)[0]):
        place = seeding.np_random(seed)[0].uniform((0, -3, -0.1), (track.length, 3, 0.1))
        np.testing.assert_allclose(seen[:19], race_oracle.ranges(track.layout, place), atol=0.05)
        np.testing.assert_allclose(seen[19:], (-place[2], place[1] / 5, 0), atol=1e-4)


@needs_torcs
def test_the_sensors_are_those_of_torcs():
    options = {"track": "test-3", "random_starts": True, "sees": "sensors"}
    ours, theirs = gymnasium.make(RACE, **options), gymnasium.make(RACE, sim="torcs", **options)
    with contextlib.closing(theirs):
        for seed in range(12):
            np.testing.assert_allclose(ours.reset(seed=seed)[0], theirs.reset(seed=seed)[0], rtol=0.01, atol=0.05)
        for _ in range(10):
            a, b = (env.step([0.05, 1])[0] for env in (ours, theirs))
        np.testing.assert_allclose(a[19:], b[19:], rtol=0.05, atol=0.03)
        with pytest.raises(TypeError, match="its state lies in a TORCS process"):
            copy.deepcopy(theirs)
