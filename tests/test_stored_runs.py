"""Runs that earlier code stored. They must keep working, so tests/data/format-N is only ever added to."""

import json
import shutil
from pathlib import Path

import pytest

import pyulerl
from pyulerl import race, torcs
from pyulerl.base.hardware import Compute
from pyulerl.runs.finding import load_all
from tests.conftest import contents, same_run

STORED = sorted(Path(__file__).with_name("data").glob("format-*/*"))


@pytest.fixture(params=STORED, ids=lambda folder: f"{folder.parent.name}/{folder.name}")
def stored(request):
    if "torcs" in request.param.name and torcs.readiness():
        pytest.skip(torcs.readiness())
    return Path(shutil.copytree(request.param, "stored run"))


def test_it_opens_evaluates_views_and_resumes(pyulerl_, stored):
    before, runs = contents(stored), load_all(stored)
    for run in runs:
        assert len(run.log["best"]) >= run.position.generation > 0 and run.history()
    assert len(pyulerl_("eval", stored, "--trust", "--json").json) >= len(runs)
    assert pyulerl_("view", stored, "--record", "a.png").status == pyulerl_("report", stored).status == 0
    assert contents(stored) == before

    total = run.config.generations + 2
    assert len(pyulerl_("resume", stored, "--trust", "--generations", total, "--json").json) == len(runs)
    for old, new in zip(runs, load_all(stored), strict=True):
        assert new.finished and new.config.generations == total
        # The last generation may have been validated only because it was the last.
        assert (new.path / "log.csv").read_bytes().startswith(before[old.path / "log.csv"].rsplit(b"\n", 2)[0])
        if "agent" in json.loads(before[old.path / "summary.json"])["config"]:  # format 1 validated in another way
            assert same_run(new, pyulerl.train(config=new.path / "config.toml"))
        assert new.position.evaluations > old.position.evaluations


def test_the_champions_still_earn_what_was_stored(stored):
    for run in (run for run in load_all(stored, trust=True) if run.finished):
        if run.config.task == "race":
            track = race.Track.load(run.config.track[0])
            assert min(run.trials(side)[0]["fitness"] for side in (track, track.mirrored())) == run.summary["fitness"]
        elif run.config.task == "gym":
            assert run.episodes(1)[0]["reward"] == pytest.approx(run.trajectory["reward"].sum(), rel=1e-12)
        else:
            assert run.task.evaluate(run, Compute(1))[0].items() <= run.summary.items()


@pytest.mark.parametrize(
    "file",
    [
        file
        for name in ("gym", "river-set")
        for file in sorted((STORED[0].parent / name).rglob("*.*"))
        if "seed-2" not in file.parts
    ],
    ids=lambda file: f"{file.parent.name}/{file.name}",
)
@pytest.mark.parametrize("damage", ["half", "flipped"])
def test_any_damaged_file_is_one_line_to_whatever_needs_it(pyulerl_, file, damage):
    name, *inner = file.relative_to(STORED[0].parent).parts
    copy, content = Path(shutil.copytree(STORED[0].parent / name, name), *inner), bytearray(file.read_bytes())
    content[len(content) // 3] ^= 0xFF
    copy.write_bytes(content if damage == "flipped" else content[: len(content) // 2])
    before = contents(Path(name))
    with pytest.raises(pyulerl.InputError, match=f"damaged: .*{file.name}") as refusal:
        for run in [pyulerl.load(name)] if name == "gym" else pyulerl.load(name):
            _ = run.log, run.champion, run.trajectory
        pyulerl.resume(run.path if name == "gym" else copy.parent, generations=9)
    assert "\n" not in str(refusal.value) and contents(Path(name)) == before


@pytest.mark.parametrize(("name", "file"), [("race", "summary.json"), ("river-set", "set.json")])
def test_a_newer_format_is_refused_by_name(pyulerl_, name, file):
    path = Path(shutil.copytree(STORED[0].parent / name, name), file)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 3, "config": None}))
    assert "has format 3, and this pyulerl reads up to 2" in pyulerl_("resume", name).refusal()
