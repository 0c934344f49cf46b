import json
import os
import signal
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings

from pyulerl import _core, cli, race, river, torcs
from pyulerl.base import hardware
from pyulerl.runs import launching
from pyulerl.runs.configuring import Request

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and the commands that the tests start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

SMALL_RACE = {"compressor": {"generations": 3, "population": 12}, "controller": {"population": 20}}
SMALL_RACE_TOML = "[compressor]\ngenerations = 3\npopulation = 12\n[controller]\npopulation = 20\n"
SMALL_GYM = {
    "seed": 0,
    "generations": 2,
    "networks": {"size": 12, "maps": [5], "features": 2, "filters": [3, 3], "pools": [2, 3], "hidden": 4},
    "compressor": {"generations": 5, "population": 12},
    "controller": {"population": 12},
}

needs_torcs = pytest.mark.skipif(torcs.readiness() is not None, reason=str(torcs.readiness()))


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def on_each_isa():
    """Calls a function under every instruction set that this processor has."""

    def call(function):
        try:
            return [(_core.use_isa(isa), function())[1] for isa in _core.supported_isas()]
        finally:
            _core.use_isa(hardware.ISA)

    return call


@pytest.fixture
def short_river_test(monkeypatch):
    """The robustness test at the end of a river run takes longer than a small run itself."""
    monkeypatch.setattr(river.task, "robustness_seeds", lambda: river.game.robustness_seeds(4))


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    def refusal(self):
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        return self.err


@pytest.fixture
def pyulerl_(capsys):
    """The command line, in this process."""

    def run(*arguments):
        capsys.readouterr()
        return Result(cli.run(list(map(str, arguments))), *capsys.readouterr())

    return run


def spawn(*arguments, **options):
    command = [sys.executable, "-m", "pyulerl", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def same_bits(*arrays):
    return len({np.asarray(array).tobytes() for array in arrays}) == 1


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def same_run(a, b):
    """Everything but the time taken and the folder's name."""
    ignored = {"seconds": 0, "run": ""}
    files = ("log.csv", "champions.npz", "trajectory.npz", "config.toml")
    equal_files = all((a.path / name).read_bytes() == (b.path / name).read_bytes() for name in files)
    return equal_files and a.summary | ignored == b.summary | ignored


@pytest.fixture(scope="session")
def race_run(tmp_path_factory):
    """A driver that gets around a few curves."""
    out = tmp_path_factory.mktemp("race") / "run"
    runs = race.train("paper", seed=1, runs=4, generations=40, compressor={"generations": 20}, out=out)
    return max(runs, key=lambda run: run.summary["fitness"])


@pytest.fixture(scope="session")
def river_run(tmp_path_factory):
    return river.train("author", strategy="s-sm", seed=1, out=tmp_path_factory.mktemp("river") / "run")


def untrained(task, out, **settings):
    """A run that has its folder and nothing else."""
    request = Request(task, None)
    return launching.create(request.task, request.configure(settings), out, None, hardware.Compute(1))


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
