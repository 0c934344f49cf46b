"""Installed outside the checkout in each way that users do it, the package trains, views and drives TORCS.

They install the last commit. Each needs its compiler, and the last one python3.14 on the PATH.
"""

import json
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from tests.slow.test_platforms import ROOT, output

REQUIRED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
OLDEST = [each.replace(">=", "==") for each in REQUIRED]


def source_archive():
    output("git", "clone", ROOT, "clone")
    output("venv/bin/pip", "install", "build")
    output("venv/bin/python", "-m", "build", "--sdist", "--outdir", "dist", "clone")
    shutil.rmtree("clone")
    return next(Path("dist").iterdir())


def wheel():
    output("venv/bin/pip", "wheel", "--no-deps", "--wheel-dir", "wheels", source_archive())
    return next(Path("wheels").iterdir())


@pytest.mark.parametrize(
    ("make", "python", "compiler", "pins"),
    [
        pytest.param(wheel, sys.executable, "clang", [], id="wheel"),
        pytest.param(lambda: f"git+{ROOT.as_uri()}", "python3.11", "gcc", OLDEST, id="git, oldest"),
        pytest.param(source_archive, "python3.14", "gcc", [], id="archive, newest"),
    ],
)
def test_install(monkeypatch, make, python, compiler, pins):
    for name, program in {"CC": compiler, "CXX": {"gcc": "g++", "clang": "clang++"}[compiler]}.items():
        monkeypatch.setenv(name, program)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    output(python, "-m", "venv", "venv")
    output("venv/bin/pip", "install", make(), *pins)

    def command(line):
        return [json.loads(row) for row in output("venv/bin/pyulerl", *line.split(), "--json").splitlines()]

    shutil.copytree(ROOT / "tests/data/format-1/race", "stored")
    Path("oval.txt").write_text("S100 L180 S100 L180")
    (stored,) = command("race eval stored --track oval.txt")
    assert stored["fitness"] >= json.loads(Path("stored/summary.json").read_text())["results"]["fitness"] != 0

    assert command("race train --generations 60 --seed 1 --out driver")[0]["distance_m"] > 300
    assert command("race eval driver --sim torcs --seconds 5")[0]["distance_m"] > 30
    assert command("river train --recipe author --strategy s-sm --seed 1 --out animat")[0]["solved"]
    assert command("gym train pyulerl/Race-v0 --generations 2 --out agent")[0]["evaluations"] > 30
    for run, file in {"driver": "a.mp4", "animat": "b.gif", "agent": "c.png"}.items():
        output("venv/bin/pyulerl", "view", run, "--record", file, "--speed", "32")
        assert Path(file).stat().st_size > 5000
    assert output("venv/bin/pyulerl", "resume", "--help").startswith("Usage: pyulerl resume [OPTIONS] [RUN]\n")
    output("venv/bin/python", ROOT / "examples/method_on_your_environment.py")  # it sends its own class to workers
    assert command(f"train {ROOT}/examples/own_task.toml --runs 2")[1]["slide_ms"] < 900
    output("venv/bin/pyulerl", "report", "driver", "animat", "agent")
    assert list(Path("venv").glob("lib/*/site-packages/pyulerl/csrc/cuda/race.cu")), "CUDA compiles these when it runs"
