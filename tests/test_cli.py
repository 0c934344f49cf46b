import os
import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import pyulerl
from pyulerl import race, river
from pyulerl.runs.configuring import configure
from tests.conftest import SMALL_RACE_TOML, spawn


def test_it_learns_to_drive(race_run):
    """Straight into the first barrier scores about 130."""
    assert race_run.summary["fitness"] == race.evaluate(race_run.compressor, race_run.champion) > 300
    log = race_run.log
    assert list(log["generation"]) == [*range(1, 21), *range(1, 41)]
    assert log["evaluations"][-1] == race_run.summary["evaluations"] == 40 * 150
    assert log["champion"][19] > log["champion"][0]
    assert race_run.trajectory["distance_m"][-1] == race_run.trials(race_run.recorded_track)[0]["distance_m"]


def test_the_default_recipe_soon_passes_the_published_fitness_and_laps_a_new_track():
    run = race.train(seed=1, generations=120)
    assert run.config.recipe == "best" and run.champion.size + run.compressor.size <= 2000
    assert run.summary["fitness"] == race.evaluate(run.compressor, run.champion) > 531
    assert np.mean([trial["laps"] >= 1 for trial in run.trials("S90 R180@30 S90 R180@30", seconds=40, trials=8)]) > 0.5


def test_in_torcs_the_default_recipe_first_learns_in_the_built_in_simulator(race_run):
    built_in, tuned = configure("race"), configure("race", sim="torcs")
    assert [stage.generations for stage in tuned.warm_up] == [built_in.generations] and built_in.warm_up == ()
    assert configure("race", sim="torcs", start_from=race_run.path).warm_up == ()


def test_race_train_resume_and_eval(pyulerl_):
    Path("a.toml").write_text(SMALL_RACE_TOML)
    result = pyulerl_(
        "race", "train", "--recipe", "paper", "--config", "a.toml", "--generations", 2, "--track", "test-2", "--json"
    )
    (trained,) = result.json
    assert {"run", "seed", "generations", "evaluations", "seconds", "fitness", "distance_m", "top_speed_kmh"} <= set(
        trained
    )
    assert "best fitness" in result.err and "left" in result.err
    (resumed,) = pyulerl_("resume", "--generations", 4, "--json").json
    assert (resumed["run"], resumed["generations"], resumed["evaluations"]) == (trained["run"], 4, 120)

    pyulerl_("river", "train", "--recipe", "paper", "--generations", 1)
    (trial,) = pyulerl_("race", "eval", "--json").json
    assert (trial["run"], trial["track"]) == (trained["run"], "training")
    assert trial["laps"] == pytest.approx(trial["distance_m"] / 714.16, rel=1e-4)
    assert {"fitness", "top_speed_kmh", "damage", "off_road"} <= set(trial)


def test_long_jittered_trials_on_the_test_tracks(pyulerl_, race_run):
    arguments = "race", "eval", race_run.path, "--track", "test-1", "--track", "test-3", "--seconds", 500, "--trials", 3
    trials = pyulerl_(*arguments, "--json").json
    assert [trial["track"] for trial in trials] == ["test-1"] * 3 + ["test-3"] * 3
    assert len({trial["fitness"] for trial in trials}) == 6
    assert pyulerl_(*arguments).out.count("mean of 3 trials") == 2


def test_river_runs_end_with_the_papers_row(pyulerl_):
    arguments = "river", "train", "--recipe", "author", "--strategy", "s-sm", "--seed", 0, "--runs", 4
    runs = pyulerl_(*arguments, "--json").json
    assert [(run["seed"], run["solved"]) for run in runs] == [(seed, True) for seed in range(4)]
    generations = [run["generations"] for run in runs]
    assert all(run["evaluations"] == 100 * run["generations"] for run in runs)
    table = re.findall(r"\| ([\d.]+) +\|", pyulerl_("resume").out)
    expected = 100, min(generations), max(generations), np.mean(generations), np.median(generations)
    np.testing.assert_allclose(list(map(float, table[:6])), [*expected, np.std(generations, ddof=1)], rtol=0.005)
    assert [line["completion"] for line in pyulerl_("river", "eval", "--json").json] == [
        run["completion"] for run in runs
    ]


def test_river_eval_on_other_widths_and_a_map(pyulerl_, river_run):
    narrow, wide = (
        pyulerl_("river", "eval", river_run.path, "--worlds", 200, "--width", width, "--json").json[0]
        for width in (0, 5)
    )
    assert narrow["worlds"] == 200 and narrow["mean_age"] < 25 < wide["mean_age"]
    world = river.World.generate(2, 5)
    Path("map.txt").write_text(str(world))
    (played,) = pyulerl_("river", "eval", river_run.path, "--world", "map.txt", "--json").json
    assert (played["worlds"], played["completion"], played["mean_age"]) == (1, 1, river_run.play(world).age)
    Path("map.txt").write_text(str(world).replace("o", "."))
    (played,) = pyulerl_("river", "eval", river_run.path, "--world", "map.txt", "--json").json
    assert (played["completion"], played["mean_age"]) == (0, None)


def test_e_sm_takes_its_network_from_a_run(pyulerl_, river_run):
    arguments = "river", "train", "--recipe", "author", "--generations", 2, "--network", river_run.path
    run = pyulerl.load(pyulerl_(*arguments, "--strategy", "e-sm", "--json").json[0]["run"])
    assert (run.game.table(run.champion) == river_run.game.table(river_run.champion)).all()
    assert "only the strategy e-sm" in pyulerl_(*arguments).refusal()
    assert "single s-sm run" in pyulerl_(*arguments[:-1], run.path, "--strategy", "e-sm").refusal()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("race train --seeds 1", "--seeds"),
        ("race train --seed x", "--seed"),
        ("race train --seed -1", "seed: expected int >= 0"),
        ("race train --generations 0", "generations: expected int >= 1"),
        ("race train --threads 0", "threads"),
        ("race train --runs 1000000000", "runs must be a whole number from 1 to 100,000"),
        ("race train --track nowhere", "'nowhere' is not a file"),
        ("race train --config missing.toml", "cannot read missing.toml"),
        ("race train --sim carla", "builtin, torcs"),
        ("race eval", "there is no race run under runs/"),
        ("river train --strategy nn", "e-sm, fn, s-sm"),
        ("resume nowhere", "nowhere is not a run folder"),
        ("fly", "fly"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(pyulerl_, arguments, message):
    assert message in pyulerl_(*arguments.split()).refusal()
    assert not list(Path().iterdir())


def test_eval_refuses_the_wrong_task_and_too_much(pyulerl_, race_run, river_run):
    assert "is a river run, not a race run" in pyulerl_("race", "eval", river_run.path).refusal()
    assert "10,000" in pyulerl_("race", "eval", race_run.path, "--seconds", 1e6).refusal()
    assert "10,000,000" in pyulerl_("river", "eval", river_run.path, "--worlds", 10**10).refusal()
    assert "width must be" in pyulerl_("river", "eval", river_run.path, "--width", 11).refusal()


def test_info_follows_the_forced_instruction_set_and_the_affinity():
    pinned = (lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) if sys.platform == "linux" else None
    out, _ = spawn("info", "--json", env=os.environ | {"PYULERL_ISA": "baseline"}, preexec_fn=pinned).communicate()
    assert '"isa": "baseline"' in out and (pinned is None or '"threads": 1,' in out)
    process = spawn("info", env=os.environ | {"PYULERL_ISA": "mmx"})
    assert "PYULERL_ISA must be one of" in process.communicate()[1] and process.returncode == 2


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [("--help", "numpy"), ("river train --recipe paper --generations 1", "pygame")]
)
def test_heavy_libraries_load_late(arguments, unwanted):
    code = f"import sys; from pyulerl import cli; cli.run({arguments.split()}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in modules and not {unwanted, "matplotlib", "scipy"} & set(modules)


def test_a_map_has_its_own_size(pyulerl_, river_run):
    world = river.World.generate(2, 5, size=32)
    Path("map.txt").write_text(str(world))
    (played,) = pyulerl_("river", "eval", river_run.path, "--world", "map.txt", "--json").json
    assert played["mean_age"] == river_run.play(world).age > 25
    assert pyulerl_("view", river_run.path, "--world", "map.txt", "--record", "a.png").status == 0
    assert gymnasium.make("pyulerl.envs:pyulerl/River-v0", map="map.txt").reset()[0].shape == (32, 32, 7)


def test_the_summary_and_the_trajectory_are_of_one_trial(race_run):
    runs = pyulerl.load(race_run.path.parent)
    assert {run.summary["side"] for run in runs} == {"plain", "mirrored"}
    for run in runs:
        assert run.trajectory["distance_m"][-1] == run.summary["distance_m"]
        assert run.trials(run.recorded_track)[0]["fitness"] == run.summary["fitness"]


def test_set_beats_the_file_and_sizes_the_networks(pyulerl_):
    Path("a.toml").write_text("[driver]\nhidden = 2\n[compressor]\ngenerations = 1")
    sizes = ["--set", "driver.hidden=8", "--set", "Driver.Features = 5", "--set", "driver.maps=[4, 6, 7]"]
    assert pyulerl_("race", "train", "--recipe", "paper", "--config", "a.toml", "--generations", 1, *sizes).status == 0
    run = pyulerl.load()
    assert len(run.champion) == 8 * (5 + 8 + 1) + 3 * (8 + 1)
    assert len(run.compressor) == 4 * 5 + 6 * 17 + 7 * 25 + 5 * 29
    assert race.evaluate(run.compressor, run.champion, design=run.design) == run.summary["fitness"]


def test_the_driver_on_sensors_learns():
    assert race.train(agent="sensor-rnn", seed=1, generations=60).summary["distance_m"] > 500
