"""Figures of river runs."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from pyulerl.base.tables import Table
from pyulerl.reports.page import Page
from pyulerl.reports.plotting import grouped, label_axes, new_figure, plain, runs_in
from pyulerl.river.game import robustness_seeds
from pyulerl.river.run import RiverRun
from pyulerl.river.statistics import MEASURES, samples, t_tests
from pyulerl.river.world import Kind

_LANDSCAPES_IN_A_ROW = 3


def box_plots(runs: Sequence[RiverRun]) -> Figure:
    """Completion of the test worlds and mean age, by strategy and recipe."""
    groups = grouped(runs_in(runs, "river"))
    figure = new_figure(11, 1.3 + 0.45 * len(groups))
    both = figure.subplots(1, 2, sharey=True)
    for axes, measure, label in zip(both, MEASURES, ("test worlds completed (%)", "mean age (steps)"), strict=True):
        values = [samples([run.summary for run in members], measure) for members in groups.values()]
        axes.boxplot(values, orientation="horizontal", widths=0.6, medianprops={"color": "#D55E00", "linewidth": 2})
        label_axes(axes, label, "")
    both[0].set_yticks(range(1, len(groups) + 1), map(plain, groups))
    both[0].invert_yaxis()
    return figure


def landscapes(runs: Sequence[RiverRun], test_world: int = 0) -> Figure:
    """Each run's first landscape and path in one test world, and under it its filter."""
    runs = runs_in(runs, "river")
    figure = new_figure(11, 1.3 + min(7.5 / len(runs), 3.6) * 1.6)
    grid = figure.subplots(2, len(runs), squeeze=False, height_ratios=(1.7, 1))
    world = runs[0].game.world(int(robustness_seeds(test_world + 1)[-1]))
    colours, scale = colormaps["viridis"].with_extremes(bad="black"), LogNorm(1e-5, 15)
    for run, above, below in zip(runs, *grid, strict=True):
        episode = run.play(world)
        image = above.imshow(episode.situation(world).landscape.T, cmap=colours, norm=scale)
        above.plot(*np.array([each.position for each in episode.worlds()]).T, color="#D55E00", linewidth=1.5)
        for kind, marker in (Kind.STONE, "o"), (Kind.TRAP, "X"), (Kind.WATER, "s"), (Kind.RESOURCE, "D"):
            name = kind.name.lower() if run is runs[0] else None
            above.scatter(
                *np.nonzero(world.grid == kind), s=14, marker=marker, c="w", edgecolors="k", linewidths=0.4, label=name
            )
        above.set(xticks=[], yticks=[])
        ending = f"{episode.fate.name.lower().replace('_', ' ')} at age {episode.age}"
        above.set_title("\n".join([plain(run.config.label), plain(str(run.path)), ending]), fontsize=10)
        taps = (
            np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]]) / 8
            if episode.filter is None
            else episode.filter.reshape(3, 3).T
        )
        limit = 1.6 * max(abs(taps).max(), 1e-6)
        below.imshow(taps, cmap="PuOr_r", vmin=-limit, vmax=limit)
        for (y, x), tap in np.ndenumerate(taps):
            below.text(x, y, f"{tap:.2f}", ha="center", va="center", fontsize=8)
        below.set(xticks=[], yticks=[], xlabel="shunting model" if episode.filter is None else "filter")
    figure.colorbar(image, ax=grid[0].tolist(), label="activity (black: 0 or less)", shrink=0.85)
    figure.legend(loc="outside lower center", ncols=4, frameon=False, markerscale=2)
    return figure


def t_test_table(runs: Sequence[RiverRun]) -> Table:
    """Between the strategies of each recipe; with only one strategy, between all groups."""
    groups = grouped(runs := runs_in(runs, "river"))
    recipes = {name: members[0].config.recipe for name, members in groups.items()}
    within = len({run.config.strategy for run in runs}) > 1
    tests = t_tests({name: [run.summary for run in members] for name, members in groups.items()})
    rows = [
        [f"{a} against {b}", measure, t, p]
        for (a, b, measure), (t, p) in tests.items()
        if not within or recipes[a] == recipes[b]
    ]
    return Table("Welch's two-sample t-tests, two-sided", ["groups", "measure", "t", "p"], rows)


def add_to(page: Page, runs: Sequence[RiverRun]) -> None:
    page.figure(box_plots(runs), "Champions of the runs that succeeded. Ages count those that complete 98% or more.")
    if (table := t_test_table(runs)).rows:
        page.table(table)
    best = [max(members, key=lambda run: run.summary["completion"]) for members in grouped(runs).values()]
    for first in range(0, len(best), _LANDSCAPES_IN_A_ROW):
        caption = (
            "The most robust champion of each group in the first test world: its first landscape, path and filter."
        )
        page.figure(landscapes(best[first : first + _LANDSCAPES_IN_A_ROW]), caption)
