"""The method on other people's environments."""

import functools
import os
import shutil
import signal
from pathlib import Path

import gymnasium
import msgspec
import numpy as np
import pytest
from gymnasium.spaces import MultiBinary
from PIL import Image

import pyulerl
from pyulerl import InputError, _core, gym
from pyulerl.base.settings import merged
from pyulerl.gym.copies import agent_of
from pyulerl.runs import training
from tests import race_oracle
from tests.conftest import SMALL_GYM, same_bits, same_run, spawn, wait_for
from tests.toy_envs import Lamp

LAMP = "tests.toy_envs:Lamp-v0"


def train(env=LAMP, **more):
    return gym.train(env, **merged(SMALL_GYM, {"threads": 1}, more))


@pytest.fixture(scope="module")
def lamp_run(tmp_path_factory):
    return train(out=tmp_path_factory.mktemp("gym") / "run", generations=10)


def test_it_learns_and_its_policy_plays_the_same_episodes(lamp_run):
    results = lamp_run.episodes(3, seed=4)
    assert [(each["seed"], each["steps"], each["ending"]) for each in results] == [
        (seed, 20, "truncated") for seed in (4, 5, 6)
    ]
    assert min(each["reward"] for each in results) >= 15, "guessing earns 10"
    env, policy = Lamp(), lamp_run.policy()
    seen, _ = env.reset(seed=0)
    for step in range(20):
        assert same_bits(seen, lamp_run.recording(step).view)
        seen, reward, *_ = env.step(policy(seen))
        assert reward == lamp_run.trajectory["reward"][step]


def test_the_policy_matches_the_oracle(lamp_run, rng):
    config = lamp_run.config
    compressor, controller = rng.normal(0, 0.3, config.networks.weights), rng.normal(0, 1, agent_of(config).step.size)
    sizes = np.cumsum([4 * 2, 4 * 4, 4, 2 * 4])
    inputs, recurrent, biases, outputs, output_biases = np.split(controller, sizes)
    policy, hidden = agent_of(config).policy(np.float32([[*controller, *compressor]])), np.zeros(4)
    for picture in rng.integers(0, 256, (6, 21, 34, 3), np.uint8):
        policy(picture[None], np.zeros(1, int))
        plane = _core.reduce(picture, False, 12)
        features = race_oracle.feature_maps(compressor, plane, layers=config.networks.layers)[-1].ravel()
        hidden = np.tanh(
            inputs.reshape(4, 2) @ (features / np.linalg.norm(features)) + recurrent.reshape(4, 4) @ hidden + biases
        )
        np.testing.assert_allclose(
            policy.outputs[0], np.tanh(outputs.reshape(2, 4) @ hidden + output_biases), atol=1e-4
        )


@pytest.mark.parametrize("shape", [(210, 160, 3), (96, 96, 4), (5, 7, 3), (64, 64, 1), (333, 17, 1), (4, 2048, 3)])
@pytest.mark.parametrize("size", [4, 21, 64])
def test_frames_of_any_size_become_the_plane(rng, on_each_isa, shape, size):
    pixels = rng.integers(0, 256, shape, np.uint8)
    rgb = pixels[..., :3].astype(int)
    grey = np.asarray(Image.fromarray(pixels[..., :3]).convert("L")) if shape[2] > 1 else pixels[..., 0]
    saturated = 255 * np.ptp(rgb, axis=2) // rgb.max(axis=2).clip(1) if shape[2] > 1 else grey
    rows, columns = (
        [slice(a := i * side // size, max((i + 1) * side // size, a + 1)) for i in range(size)] for side in shape[:2]
    )
    for is_saturation, full in enumerate([grey, saturated]):
        planes = on_each_isa(functools.partial(_core.reduce, pixels, bool(is_saturation), size))
        means = [[full[row, column].mean() for column in columns] for row in rows]
        assert same_bits(*planes) and abs(planes[0] - np.array(means)).max() <= (0.501 if is_saturation else 1.501)


@pytest.mark.parametrize("options", [{"layout": "grey", "box": True}, {"layout": "planes"}, {"layout": "float"}])
def test_other_layouts_and_box_actions(lamp_run, options):
    run = train(options=options, generations=10)
    assert run.summary["fitness"] >= 15
    assert options.get("box") or same_bits(run.champion, lamp_run.champion)


@pytest.mark.parametrize(
    "more", [{}, {"recipe": "paper", "plane": "saturation", "controller": {"interleave_every": 2}}]
)
def test_workers_and_stops_change_nothing(more):
    train(out="a", generations=3, threads=2, **more)
    whole = train(generations=6, **more)
    assert same_run(pyulerl.resume("a", generations=6, trust=True), whole)
    assert same_run(gym.train(LAMP, config="a/config.toml"), whole)
    assert not same_bits(whole.champion, train(generations=6, seed=1, **more).champion)


def test_a_factory_is_not_stored_so_it_is_asked_for():
    def lamp():
        return Lamp(reward=2.0)

    run = train(lamp, out="a", episode={"steps": 5})
    assert run.config.env == "lamp" and run.episodes(1, steps=9, env=lamp)[0]["ending"] == "step limit"
    for call in pyulerl.load("a").episodes, lambda: pyulerl.resume("a", generations=5):
        with pytest.raises(InputError, match="came from the Python function lamp"):
            call()
    with pytest.raises(InputError, match="spaces of <lambda> are no longer"):
        run.episodes(env=lambda: Lamp(box=True))
    assert same_run(gym.resume("a", lamp, generations=5), train(lamp, generations=5, episode={"steps": 5}))


def test_patience_ends_an_episode_without_progress():
    run = train(options={"reward": -1}, episode={"patience": 3}, generations=1)
    assert len(run.trajectory["reward"]) == 3


def test_every_command_works_on_such_runs(pyulerl_):
    Path("a.toml").write_bytes(msgspec.toml.encode(SMALL_GYM))
    trained = pyulerl_("gym", "train", LAMP, "--config", "a.toml", "--runs", 2, "--threads", 1, "--json").json
    assert [set(run) for run in trained] == [
        {"run", "agent", "seed", "generations", "evaluations", "seconds", "fitness"}
    ] * 2
    assert [run["generations"] for run in pyulerl_("resume", "--trust", "--generations", 3, "--json").json] == [3, 3]
    episodes = pyulerl_("gym", "eval", trained[0]["run"], "--trust", "--episodes", 3, "--json").json
    assert [episode["steps"] for episode in episodes] == [20] * 3 and all("reward" in each for each in episodes)
    assert pyulerl_("gym", "eval", "--trust", "--episodes", 1).out.count("mean reward") == 2


def test_viewing_and_reporting_import_nothing_that_the_run_names(lamp_run):
    watched = os.environ | {"TOY_IMPORTED": "imported", "PYTHONPATH": str(Path(__file__).parents[1])}
    for arguments in ("view", "--record", "a.png"), ("report",), ("gym", "eval", "--trust"):
        assert not Path("imported").exists()
        process = spawn(*arguments, lamp_run.path, env=watched)
        assert (process.communicate()[1], process.returncode)[1] == 0
    assert Path("imported").exists() and Path("a.png").stat().st_size > 10_000
    assert "on a seed that it did not train on" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("trouble", "message"),
    [("raise", "raised RuntimeError: the lamp has blown (toy_envs.py, line"), ("die", "died (Killed)")],
)
def test_an_environment_that_fails_stops_the_run_and_it_resumes(pyulerl_, monkeypatch, lamp_run, trouble, message):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    train(out="a", generations=1)
    Path("trouble").write_text(trouble)
    result = pyulerl_("resume", "a", "--trust", "--generations", 10)
    assert result.status == 2 and message in result.err.splitlines()[-1] and "pyulerl resume a" in result.err
    Path("trouble").unlink()
    assert same_run(pyulerl.resume("a", generations=10, trust=True), lamp_run)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_the_command(stop):
    shutil.copy(Path(__file__).with_name("toy_envs.py"), "in_my_folder.py")
    process = spawn("gym", "train", "in_my_folder:Lamp-v0", "--generations", 10**6, "--threads", 2, "--out", "a")
    wait_for(Path("a/checkpoint.npz").exists)
    process.send_signal(stop)
    assert process.communicate(timeout=20)[0] == ""  # workers share its error pipe, so they have gone too
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("carracing-v3", "did you mean CarRacing-v3?"),
        ("nowhere:Mine-v0", "No module named 'nowhere'"),
        ("Hopper-v5", "pip install"),
    ],
)
def test_a_bad_id_is_one_line_and_leaves_nothing(name, message):
    process = spawn("gym", "train", name)
    (line,) = process.communicate()[1].splitlines()
    assert process.returncode == 2 and message in line and not list(Path().iterdir())


def test_what_the_method_cannot_use_is_named():
    def with_space(**spaces):
        return lambda: vars(env := Lamp()).update(spaces) or env

    for env, message in [
        (with_space(action_space=MultiBinary(3)), "TransformAction"),
        (gymnasium.make("CartPole-v1"), "or a function that makes the environment"),
    ]:
        with pytest.raises(InputError, match=message):
            train(env)
    assert not list(Path().iterdir())
    with pytest.raises(ChildProcessError, match=r"^<lambda> gave a reward of nan$"):
        train(lambda: Lamp(reward=np.nan))
    with pytest.raises(InputError, match="every frame of <lambda> looks the same"):
        train(lambda: gymnasium.wrappers.TransformObservation(Lamp(), np.zeros_like, None))
