"""Runs are found by one rule, and what has been opened or locked keeps meaning the same folder."""

import copy
import os
import pickle
import shutil
from pathlib import Path

import pytest

import pyulerl
from pyulerl import InputError, race, river
from pyulerl.reports.plotting import learning_curves
from pyulerl.runs import training
from tests.conftest import contents, same_bits, same_run, untrained
from tests.test_runs import KINDS

train = KINDS["river"]
SWEEP = {"task": "river", "recipe": "paper", "runs": 2, "generations": 2, "grid": {"strategy": ["s-sm", "fn"]}}


def test_runs_are_found_at_any_depth_and_what_is_left_out_is_named(pyulerl_):
    train(out="runs/one/two/deep")
    train(out="runs/damaged").path.joinpath("champions.npz").write_bytes(b"")
    pyulerl.sweep(SWEEP, "runs/sweep")
    assert len(pyulerl_("river", "eval", "--worlds", 1, "--json").json) == 4
    assert [line["generations"] for line in pyulerl_("resume", "--generations", 3, "--json").json] == [3] * 4
    result = pyulerl_("report", "runs")
    assert result.status == 0 and result.err.count("left out: the run is damaged: runs/damaged/champions.npz") == 1
    page = Path("report.html").read_text()
    assert all(name in page for name in ("two/deep", "strategy=fn/seed-1", "strategy=s-sm/seed-0", "runs/damaged"))


def test_whatever_takes_runs_takes_a_run_a_set_a_list_or_a_path():
    runs = train(runs=3, out="set")
    pyulerl.sweep(SWEEP, "sweep")
    assert [run.config.seed for run in runs[1:]] == [1, 2] and len(pyulerl.load("sweep")[1:]) == 3
    for subject, label in (runs, "3 runs"), (runs[0], "1 run"), (runs[:2], "2 runs"), ("set", "3 runs"):
        assert learning_curves(subject).axes[0].lines[0].get_label().endswith(label)
        assert pyulerl.resume(subject)
    assert "seed-2" in pyulerl.report(runs).read_text()
    pyulerl.view(runs[:2], "set/seed-2", record="a.png")
    with pytest.raises(InputError, match="expected a run, a set, a path or a list"):
        pyulerl.report(3)


def test_an_opened_run_keeps_its_folder_after_chdir():
    mine, runs = train(out="a"), train(out="set", runs=2)
    expected = mine.champion, runs[1].champion
    opened = pyulerl.load("a"), pyulerl.load("set")
    Path("other").mkdir()
    os.chdir("other")
    train(out="a", seed=5), train(out="set", runs=2, strategy="s-sm")
    before = contents(Path())
    assert same_bits(opened[0].champion, expected[0]) and same_bits(opened[1][1].champion, expected[1])
    assert pyulerl.resume(opened[0], generations=5).path.parent.name != "other" and contents(Path()) == before


@pytest.mark.parametrize("fate", ["moved", "deleted"])
def test_a_training_never_writes_into_the_folder_that_replaced_its_own(monkeypatch, fate):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    newcomer = {}

    def replace(row):
        if row["generation"] == 2:
            Path("a").rename("b") if fate == "moved" else shutil.rmtree("a")
            newcomer.update(contents(train(out="a", seed=9).path))

    if fate == "moved":
        assert same_run(train(out="a", generations=5, callback=replace), train(generations=5))
    else:
        with pytest.raises(InputError, match="a was deleted while it was being trained"):
            train(out="a", generations=5, callback=replace)
    assert contents(Path("a")) == newcomer


def test_a_resume_that_cannot_go_on_changes_no_byte(monkeypatch):
    solved = river.train("author", strategy="s-sm", seed=1, out="solved")
    runs = train(runs=2, generations=4, out="set")
    in_torcs = Path(shutil.copytree(Path(__file__).with_name("data") / "format-1/race-in-torcs", "in torcs"))
    monkeypatch.setenv("PYULERL_TORCS", "nowhere")
    before = contents(Path())
    for subject, total, message in [
        (solved, solved.summary["generations"] - 1, "generations already"),
        (runs, 3, "generations already"),
        (runs, 0, "generations must be"),
        (in_torcs, 50, "TORCS"),
    ]:
        with pytest.raises(InputError, match=message):
            pyulerl.resume(subject, generations=total)
        assert contents(Path()) == before


def test_a_stop_at_a_generation_that_was_not_validated_is_refused():
    settings = {"seed": 0, "compressor": {"generations": 1}, "trial": {"seconds": 2}}
    run = untrained("race", "a", generations=9, controller={"validate_every": 5}, **settings)

    def stop(row):
        if row["generation"] == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pyulerl.resume(run, callback=stop)
    with pytest.raises(InputError, match="ask for at least one more"):
        pyulerl.resume(run, generations=3)
    assert same_run(
        pyulerl.resume(run, generations=4), race.train(generations=4, controller={"validate_every": 5}, **settings)
    )


@pytest.mark.parametrize(
    "twin", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))], ids=["copy", "pickle"]
)
def test_runs_networks_tracks_and_worlds_can_be_copied(twin, race_run, river_run):
    track, world, net = race.random_track(3), river.World.generate(3, 1), pyulerl.MPCNN(race_run.compressor, "relu")
    world.step(6, 0)
    frame = race.render(track, (5, 1, 0))
    assert same_bits(twin(net)(race.render(twin(track), (5, 1, 0))), net(frame))
    assert (str(twin(world)), twin(world).age) == (str(world), 1)
    assert twin(race_run).trials() == race_run.trials() and twin(river_run.game).rules == river_run.config.rules
    assert len(twin(pyulerl.load(race_run.path.parent))) == 4
