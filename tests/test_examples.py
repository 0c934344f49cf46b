"""Each file in examples/ runs, and ends on a figure that shows that it worked."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import brentq

import pyulerl
from tests.conftest import same_run, wait_for

EXAMPLES = Path(__file__).parents[1] / "examples"
# What each needs, and the least that its last figure may be. Driving into the first barrier covers 150 m.
EXPECTED = {
    "agent_in_our_simulators": ("gymnasium", 300),
    "any_policy": ("pyulerl", 600),
    "cosyne_on_cartpole": ("gymnasium", 475),
    "evotorch_on_the_race": ("evotorch", 400),
    "method_on_your_environment": ("gymnasium", 40),
    "own_agent": ("pyulerl", 400),
    "own_function": ("pyulerl", 330),
    "own_objective": ("pyulerl", 400),
    "own_optimiser": ("cma", 400),
    "ppo_on_the_race": ("stable_baselines3", 200),
}
SCRIPTS = [file for file in sorted(EXAMPLES.glob("*.py")) if not file.with_suffix(".toml").exists()]


@pytest.mark.parametrize("file", SCRIPTS, ids=lambda file: file.stem)
def test_it_runs(file):
    module, least = EXPECTED[file.stem]
    if importlib.util.find_spec(module) is None:
        pytest.skip(f"it needs {module}, from the extra bench")
    done = subprocess.run([sys.executable, file], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(re.findall(r"-?\d+", done.stdout)[-1]) >= least


def test_the_task_finds_the_cycloid(pyulerl_):
    angle = brentq(lambda angle: (angle - np.sin(angle)) / (1 - np.cos(angle)) - 2, 1, 6)
    least_ms = 1000 * angle / np.sqrt(9.81 * (1 - np.cos(angle)))
    (result,) = pyulerl_("train", EXAMPLES / "own_task.toml", "--seed", 1, "--json").json
    assert least_ms < result["slide_ms"] < 1.01 * least_ms


RACE = 'task = "race"\ntrial.seconds = 4\n'
BRIEF = RACE + "compressor.generations = 3\n"
KILLED = {
    "agent": RACE + 'agent = "own_agent:Linear"',
    "optimiser": BRIEF + 'controller = {optimiser = "own_optimiser:Pycma", joint = false, population = 8}',
    "objective": BRIEF
    + 'compressor.fitness = "own_objective:varied"\ncontroller.fitness = "own_objective:in_the_middle"',
    "task": 'task = "own_task:Slide"',
    "function": 'task = "function"\nfunction = "own_function:least_distance"\ndimensions = 24',
}
# The real command, with a checkpoint after every generation. Each then waits a little, so that the kill comes in time.
SLOWED = """
import time
from pyulerl import cli
from pyulerl.runs import training
training.CHECKPOINT_SECONDS, commit = 0, training.Training._commit
training.Training._commit = lambda *arguments: (commit(*arguments), time.sleep(0.03))
cli.main()
"""


@pytest.mark.parametrize("settings", KILLED.values(), ids=KILLED)
def test_kill_and_resume_gives_a_straight_runs_bits(pyulerl_, monkeypatch, settings):
    monkeypatch.syspath_prepend(EXAMPLES)
    Path("a.toml").write_text(f"seed = 1\ngenerations = 60\n{settings}")
    command = [sys.executable, "-c", SLOWED, "train", "a.toml", "--out", "killed"]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(EXAMPLES)}) as process:
        wait_for(lambda: Path("killed/summary.json").exists() and pyulerl.load("killed").position.generation > 6)
        process.kill()
    assert not pyulerl.load("killed").finished
    assert pyulerl_("resume", "killed", "--trust").status == 0
    assert same_run(pyulerl.load("killed"), pyulerl.train(config="a.toml"))
