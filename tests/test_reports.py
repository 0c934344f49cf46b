import html.parser
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import pyulerl
from pyulerl import race, river
from pyulerl.base.tables import Table
from pyulerl.experiments.comparison import Claim, compare
from pyulerl.race import figures as race_figures
from pyulerl.reports.plotting import learning_curves
from pyulerl.river.statistics import TABLE_ROW, t_tests
from tests.conftest import SMALL_RACE, contents, spawn, untrained


class Parsed(html.parser.HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(Path(file).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href") or name.startswith("on")]

    def handle_data(self, data):
        self.text += data


def test_the_page_is_self_contained_and_names_stay_text(pyulerl_, race_run, river_run):
    name = '_<img src=x onerror="alert(1)"><script>$\\x$ 車 &amp;'
    shutil.copytree(race_run.path, name)
    other = race.train("paper", generations=1, **SMALL_RACE)
    unfinished = untrained("river", "waiting")
    assert pyulerl_("report", name, other.path, river_run.path, unfinished.path, "--out", "a.html").status == 0
    page = Parsed("a.html")
    assert "script" not in page.tags and page.tags.count("img") == len(page.links) == 9
    assert all(link.startswith("data:image/png;base64,") for link in page.links)
    assert name in page.text and "mutation_rate = 0.8" in page.text and "Not finished" in page.text
    assert "ends in .html" in pyulerl_("report", name, "--out", f"{name}/config.toml").refusal()


def test_figures_show_the_runs_own_numbers(race_run):
    runs = list(pyulerl.load(race_run.path.parent))
    compressor, controller = (axes.lines[0] for axes in learning_curves(runs).axes)
    assert compressor.get_ydata()[0] == np.median([run.log["champion"][0] for run in runs])
    assert controller.get_ydata()[-1] == np.median([run.log["champion"][-1] for run in runs])
    assert (
        race_figures.speed_along_the_track(runs).axes[0].lines[0].get_ydata().max()
        == race_run.trajectory["speed_kmh"].max()
    )
    best = race_run.champions["compressor"].best
    assert race_figures.feature_sphere(race_run).axes[-1].get_title().endswith(f"{best:.2f}")


def summaries(completions, ages):
    return [
        {"solved": c > 0, "generations": 10, "completion": c, "mean_age": a}
        for c, a in zip(completions, ages, strict=True)
    ]


def test_statistics_count_the_runs_that_the_paper_counts():
    a, b = summaries([1, 0.99, 0.98, 0.5, 0], [40, 44, 45, 90, None]), summaries([0.99, 0.99, 1], [50, 51, 55])
    assert [TABLE_ROW[name](a) for name in ("success (%)", "robustness (%): mean", "age (steps): median")] == [
        80,
        86.75,
        44,
    ]
    assert t_tests({"a": a, "b": b})["a", "b", "age"] == pytest.approx(
        tuple(stats.ttest_ind([40, 44, 45], [50, 51, 55], equal_var=False))
    )


def test_a_figure_that_does_not_match_is_shown_as_not_matching(rng):
    results = [{"x": x} for x in rng.normal(50, 10, 100)]
    claims = [
        Claim("x", lambda results: np.mean([result["x"] for result in results]), published)
        for published in (51, 57, None)
    ]
    rows = compare("", claims, 100, {"paper": results, "best": results}).texts()
    assert rows[0][2].endswith(") matches") and rows[1][2].endswith("DOES NOT MATCH") and rows[2][2].endswith(")")
    assert "match" not in "".join(row[3] for row in rows).lower()


@pytest.mark.parametrize("task", [race, river], ids=["race", "river"])
def test_reproduce_does_only_what_is_missing(pyulerl_, monkeypatch, task):
    small = SMALL_RACE | {"generations": 2} if task is race else {"generations": 3, "refine": {"rounds": 0}}
    for recipe, settings in task.task.RECIPES.items():
        monkeypatch.setitem(task.task.RECIPES, recipe, pyulerl.base.settings.merged(settings, small))
    monkeypatch.setattr("pyulerl.race.reproduction._OTHER_TRACKS", range(1, 3))
    monkeypatch.setattr("pyulerl.race.reproduction._TEST_TRIALS", 2)
    monkeypatch.setattr("pyulerl.river.reproduction._WORLDS_ELSEWHERE", 20)
    name = task.__name__.rpartition(".")[2]
    assert pyulerl_("reproduce", name, "--runs", 1).status == 0
    first = {file: content for file, content in contents(Path()).items() if "seed-101" in file.parts}
    result = pyulerl_("reproduce", name, "--runs", 2)
    assert (
        "DOES NOT MATCH" in result.out
        and "paper, 2 runs" in result.out
        and ("531" if task is race else "43.58") in result.out
    )
    assert first and first.items() <= contents(Path()).items()
    assert "DOES NOT MATCH" in Parsed(f"runs/reproduce-{name}/report.html").text


def test_a_refined_animats_learning_curve_ends_at_the_top_score():
    run = river.train(seed=0, refine={"rounds": 1, "table_generations": 1, "filter_generations": 1})
    (line,) = learning_curves([run]).axes[0].lines
    assert run.log["champion"][-1] < 0 <= min(line.get_ydata()) and line.get_ydata()[-1] == 40


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.998, "0.998"),
        (0.999_97, "0.99997"),
        (99.9993, "99.9993"),
        (1244.4, "1,244"),
        (1.0, "1"),
        (100 - 1.5e-14, "100"),
    ],
)
def test_a_table_keeps_the_digits_that_matter(value, text):
    assert Table("", ["x"], [[value]]).texts() == [[text]]


def test_a_sweeps_json_holds_unrounded_numbers(pyulerl_):
    Path("a.toml").write_text('task = "river"\nrecipe = "author"\nruns = 2\nseed = 1\ngrid.strategy = ["s-sm"]')
    (line,) = pyulerl_("sweep", "a.toml", "--json").json
    row, runs = dict(zip(line["header"], line["row"], strict=True)), pyulerl.load("runs/sweep-a")
    for key in "completion", "evaluations", "mean_age":
        assert row[key] == np.mean([run.summary[key] for run in runs])


def test_the_speed_figure_names_the_run_that_it_draws(race_run):
    runs = sorted(pyulerl.load(race_run.path.parent), key=lambda run: run.summary["fitness"])
    (line,) = race_figures.speed_along_the_track(runs).axes[0].lines
    assert (
        line.get_label().endswith(runs[-1].path.name) and (line.get_ydata() == runs[-1].trajectory["speed_kmh"]).all()
    )


def test_a_notebooks_backend_does_not_matter(river_run):
    process = spawn("report", river_run.path, env=os.environ | {"MPLBACKEND": "inline-of-a-notebook"})
    assert process.communicate() == ("wrote report.html\n", "")
