"""A user's agent, optimiser, objective or task gets what ours get."""

import copy
import functools
import os
import pickle
import subprocess
import sys
import traceback
from pathlib import Path

import numpy as np
import pytest

import pyulerl
from pyulerl import InputError, PartError, gym, race, river
from pyulerl.base.parts import OptimiserName
from tests import own_parts
from tests.conftest import SMALL_GYM, contents, same_bits, same_run, spawn
from tests.own_parts import Climber, ClimberWithState, Glance, Peak, Threshold, far, peak
from tests.test_runs import SMALL_REFINEMENT

BRIEF = {"seed": 0, "generations": 3, "trial": {"seconds": 4}}
QUICK = BRIEF | {"compressor": {"generations": 2, "population": 8}}
MINE = {"optimiser": Climber, "fitness": far, "population": 6, "random_tracks": 2}
KINDS = {
    "race": functools.partial(race.train, agent=Glance, controller=MINE, **BRIEF),
    "gym": functools.partial(
        gym.train,
        "CartPole-v1",
        agent=Threshold,
        controller={"optimiser": ClimberWithState, "population": 6},
        seed=0,
        generations=3,
    ),
    "task": functools.partial(pyulerl.train, Peak, seed=0, generations=3),
    "function": functools.partial(pyulerl.maximise, peak, 4, optimiser=Climber, seed=0, generations=3),
}
each_kind = pytest.mark.parametrize("train", KINDS.values(), ids=KINDS)


@each_kind
def test_sets_resume_eval_view_and_report(pyulerl_, train):
    train(out="a", runs=2)
    assert len(pyulerl_("resume", "a", "--generations", 7, "--trust", "--json").json) == 2
    assert same_run(pyulerl.load("a")[1], train(seed=1, generations=7, threads=1))
    assert {line["run"] for line in pyulerl_("eval", "a", "--trust", "--json").json} == {"a/seed-0", "a/seed-1"}
    assert pyulerl_("view", "a", "--trust", "--record", "a.png").status == pyulerl_("report", "a").status == 0
    assert Path("a.png").stat().st_size > 5000 and "a/seed-1" in Path("report.html").read_text()


@each_kind
def test_a_strangers_run_imports_nothing(train):
    run = train(out="a")
    before = contents(run.path)
    code = """
from pathlib import Path
import pyulerl
from pyulerl import cli
print(pyulerl.load("a").summary["fitness"])
for line in "view a --record a.png", "report a", "eval a", "resume a --generations 5", "eval a --trust":
    assert not Path("imported").exists(), line
    print("status", cli.run(line.split()))
"""
    watched = os.environ | {"TOY_IMPORTED": "imported", "PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run([sys.executable, "-c", code], env=watched, capture_output=True, text=True, check=True)
    lines = done.stdout.splitlines()
    assert float(lines[0]) == run.summary["fitness"]
    assert [line[-1] for line in lines if line.startswith("status")] == list("00220")
    assert done.stderr.count("--trust") == 2 and Path("imported").exists() and contents(run.path) == before


@pytest.mark.parametrize(
    ("kind", "mistake", "message"),
    [
        ("race", "raise", r"agent tests.own_parts:Glance raised KeyError: 'my own mistake' \(own_parts.py, line"),
        ("race", "shape", r"agent tests.own_parts:Glance: the actions must have shape \(\d+, 2\)"),
        ("race", "nan", r"agent tests.own_parts:Glance: actions must be finite"),
        ("race", "fitness", r"objective tests.own_parts:far: fitness must have shape \(6,\), not \(5,\)"),
        ("gym", "ask", r"optimiser tests.own_parts:ClimberWithState: ask\(\) must return shape \(N, 4\)"),
        ("gym", "ask nan", r"optimiser tests.own_parts:ClimberWithState: ask\(\) must be finite"),
        ("task", "task", r"task tests.own_parts:Peak raised ZeroDivisionError"),
    ],
)
def test_a_mistake_is_named_and_the_run_resumes(kind, mistake, message):
    KINDS[kind](out="a")
    Path("trouble").write_text(mistake)
    with pytest.raises(PartError, match=message) as raised:
        pyulerl.resume("a", generations=6, trust=True)
    assert ("raised" in message) == ("own_parts.py" in "".join(traceback.format_exception(raised.value.__cause__)))
    Path("trouble").unlink()
    assert same_run(pyulerl.resume("a", generations=6, trust=True), KINDS[kind](generations=6))


@pytest.mark.parametrize("runs", [[], ["--runs", 2]])
def test_the_command_shows_the_users_own_traceback(pyulerl_, runs):
    Path("trouble").write_text("raise")
    result = pyulerl_("race", "train", "--agent", "tests.own_parts:Glance", "--out", "a", *runs)
    assert result.status == 2 and 'raise KeyError("my own mistake")' in result.err and "rollout.py" not in result.err
    assert result.err.endswith("continue with: pyulerl resume a --trust\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--agent nowhere:Mine", "there is no module nowhere"),
        ("--agent tests.own_parts:Nobody", "tests.own_parts has no Nobody"),
        ("--agent linear", "must be one of cnn-rnn, sensor-rnn, vector-rnn, or MODULE:NAME"),
        ("--set controller.fitness=tests.own_parts:np", "is not a function"),
        ("--set driver.hiden=8", "the nearest known is 'driver.hidden'"),
        ("--set driver.hidden", "KEY=VALUE"),
    ],
)
def test_a_part_that_is_not_there_leaves_nothing(pyulerl_, arguments, message):
    assert message in pyulerl_("race", "train", *arguments.split()).refusal()
    assert not list(Path().iterdir())


def test_an_optimiser_that_does_not_repeat_is_told_so():
    def careless(mean, step, population, seed):
        return Climber(mean, step, population, None)

    run = KINDS["function"](optimiser=careless)
    before = contents(run.path)
    with pytest.raises(PartError, match="in generation 1 it asks for other genomes"):
        pyulerl.resume(run, generations=6)
    assert contents(run.path) == before


@pytest.mark.parametrize("optimiser", [*OptimiserName.built_in_names(), Climber])
def test_any_optimiser_in_any_stage_of_any_task(optimiser):
    search = {"optimiser": optimiser, "population": 12}
    small = {"driver": {"maps": 2}, "controller": search | {"random_tracks": 2}}
    refine = SMALL_REFINEMENT | {"table_search": search, "filter_search": search}
    for train in [
        functools.partial(race.train, **BRIEF | small, compressor=search | {"generations": 2}),
        functools.partial(gym.train, "pyulerl/Race-v0", options={"seconds": 2}, **SMALL_GYM | {"controller": search}),
        functools.partial(
            river.train, seed=0, search=search, strategy="e-sm", refine={"rounds": 0}, rules={"step_limit": 9}
        ),
    ]:
        assert same_run(pyulerl.resume(train(generations=2), generations=4), train(generations=4))
    assert "filter-2" in river.train(seed=0, refine=refine).champions
    assert pyulerl.maximise(peak, 2, optimiser=optimiser, seed=0, generations=150).summary["fitness"] > -0.02


def test_an_objective_decides_the_champion_from_the_measures_that_evaluate_gives():
    seen = []

    def roughest(measures):
        seen.append(measures)
        return measures["roughness"]

    full = {"stop_on_damage": False, "stall_seconds": 0, "stray_m": 19.5}
    settings = QUICK | {"trial": full, "generations": 1, "controller": {"fitness": roughest, "population": 8}}
    run = race.train("paper", **settings)
    best = seen[0]["roughness"].argmax()
    assert race.evaluate(run.compressor, run.champion, measures=True) == {
        name: values[best] for name, values in seen[0].items()
    }
    assert best != seen[0]["fitness"].argmax() and run.summary["fitness"] == seen[0]["fitness"][best]


def test_a_compressors_objective_gets_the_features():
    def largest(features):
        assert features.shape == (8, 40, 5)
        return features[..., 0].min(axis=1)

    compressor = {"fitness": largest, "population": 8, "generations": 30}
    run = race.train(**BRIEF | {"generations": 1}, driver={"features": 5}, compressor=compressor)
    net = pyulerl.MPCNN(run.champions["compressor"].genomes[-1], shape=run.design.shape)
    assert net(race.render("training", (0, 0, 0)))[0] > 0.9


def test_callback_gets_the_rows_of_the_log():
    rows = []
    log = KINDS["task"](callback=rows.append).log
    assert [list(row) for row in rows] == [list(log)] * 6
    assert [row["stage"] for row in rows] == list(log["stage"]) and rows[-1]["best"] == pytest.approx(log["best"][-1])
    KINDS["task"](callback=rows.append, runs=2)
    assert sorted(row["seed"] for row in rows[6:]) == [0] * 6 + [1] * 6


def test_a_tasks_settings_are_checked_and_swept_like_ours():
    assert len(KINDS["task"](recipe="large").champion) == 6
    for settings, message in [
        ({"gens": 2}, "the nearest known is 'genes'"),
        ({"genes": "two"}, "genes: expected int"),
        ({"search": {"mutation_rate": 0.1}}, "would do nothing"),
    ]:
        with pytest.raises(InputError, match=message):
            KINDS["task"](**settings)
    grid = {"genes": [2, 3], "search.optimiser": ["ga", Climber]}
    table = pyulerl.sweep({"task": Peak, "generations": 80, "grid": grid}, "sweep")
    assert [round(row[table.header.index("last_gene")]) for row in table.rows] == [1, 1, 2, 2]


NOTEBOOK = """
import numpy as np, pyulerl
from pyulerl import race

class Mine:
    sees = "sensors"
    def __init__(self, observation_space, action_space):
        self.step = np.full(2, 0.3)
    def policy(self, genomes):
        return lambda seen, rows: np.tanh(np.stack([genomes[rows, 0] * seen[:, 20], genomes[rows, 1]], axis=1))

fitness = lambda measures: measures["distance_m"]
parts = {"agent": Mine, "controller": {"fitness": fitness}}
runs = race.train(seed=0, generations=2, runs=2, out="a", **parts)
pyulerl.resume(runs, generations=3)
try:
    pyulerl.resume("a", generations=4, trust=True)
except pyulerl.InputError as error:
    print(error)
pyulerl.resume("a", generations=4, **parts)
pyulerl.view(race.train(seed=1, generations=4, out="b", **parts), record="b.png")
"""


def test_parts_from_a_script_or_a_notebook():
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True)
    assert "pass it to pyulerl.load or pyulerl.resume" in done.stdout and done.returncode == 0, done.stderr
    assert same_run(pyulerl.load("a")[1], pyulerl.load("b"))
    process = spawn("race", "eval", "b", "--trust")
    assert "defined in a script or a notebook" in process.communicate()[1] and process.returncode == 2


def test_a_policy_is_copied_with_its_memory(race_run):
    frames = race.render("training", [(30 + 5 * step, 2, 0.1) for step in range(6)])
    for policy in race_run.policy(), KINDS["race"]().policy():
        fresh = policy(frames[1]), policy.reset(), policy(frames[0])
        twins = copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))
        commands = [[each(frame) for frame in frames[1:]] for each in (*twins, policy)]
        assert commands[0] == commands[1] == commands[2] and commands[0][0] != fresh[0]


def test_any_policy_gets_the_trials_of_a_run(race_run):
    run, settings = KINDS["race"](), {"seconds": 30, "trials": 3, "seed": 4}
    assert race.trials(run.policy(), "test-2", **settings) == run.trials("test-2", **settings)
    ours, theirs = race_run.trials(**settings), race.trials(race_run.policy(), **settings)
    assert [trial["distance_m"] for trial in ours] == [trial["distance_m"] for trial in theirs]
    # Outputs (0.3, 0.3, -1) from the first step on: the car stands, and only their one change is charged.
    (standing,) = race.trials(lambda frame: (0.3, -1))
    assert standing["fitness"] == pytest.approx(-100 * (0.09 + 0.09 + 1) / (3 * 125), abs=1e-3)
    with pytest.raises(PartError, match="must return steering and pedal"):
        race.trials(lambda frame: 0.3)
    pyulerl.view(race_run, lambda frame: (0, 1), record="a.png")
    pyulerl.view(race_run, record="b.png")
    assert Path("a.png").read_bytes() != Path("b.png").read_bytes()


def test_an_agent_in_gym_learns_and_plays_the_raw_observation():
    run = KINDS["gym"](generations=15, episode={"steps": 200})
    assert min(episode["reward"] for episode in run.episodes(3)) > 150
    assert run.policy()(np.sign(run.champion)) == 1 and run.policy()(-np.sign(run.champion)) == 0


def test_a_run_can_start_from_parts_by_name(race_run):
    parts = {"compressor": race_run.compressor, "controller": race_run.champion}
    run = race.train("paper", start_from=parts, generations=1, controller={"initial_range": 0, "population": 4})
    assert same_bits(run.genome(), race_run.genome())
    with pytest.raises(InputError, match="weights by name"):
        race.train("paper", start_from=np.append(race_run.compressor, race_run.champion))
    with pytest.raises(InputError, match="a controller of 993 weights, and this agent's has 33"):
        race.train("paper", start_from={"controller": race_run.compressor, "compressor": race_run.champion})


def test_a_module_beside_the_config_is_found_from_anywhere(tmp_path):
    Path("mine").mkdir()
    Path("mine/beside.py").write_text(Path(own_parts.__file__).read_text())
    Path("mine/a.toml").write_text('task = "beside:Peak"\ngenerations = 2')
    for arguments in ("train", "mine/a.toml", "--out", "a"), ("resume", "a", "--generations", 4, "--trust"):
        process = spawn(*arguments)
        assert "last_gene" in process.communicate()[0]
