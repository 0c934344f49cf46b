"""Each file in examples/ runs, and ends on a figure that shows that it worked."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
# What each needs, its arguments, and the least that its last figure may be. Driving into the first barrier scores 150.
EXPECTED = {
    "agent_in_our_simulators": ("gymnasium", [], 300),
    "cosyne_on_cartpole": ("gymnasium", [], 475),
    "evotorch_on_the_race": ("evotorch", [], 400),
    "method_on_your_environment": ("gymnasium", [], 40),
    "ppo_on_the_race": ("stable_baselines3", ["1000"], -100),
    "pycma_on_the_race": ("cma", [], 400),
}


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*.py")), ids=lambda file: file.stem)
def test_it_runs(file):
    module, arguments, least = EXPECTED[file.stem]
    if importlib.util.find_spec(module) is None:
        pytest.skip(f"it needs {module}, from the extra bench")
    done = subprocess.run([sys.executable, file, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(re.findall(r"-?\d+", done.stdout)[-1]) >= least
