"""Figures of runs on Gymnasium environments, from their recorded episodes."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from pyulerl.gym.run import GymRun
from pyulerl.reports.page import Page
from pyulerl.reports.plotting import best_of, grouped, label_axes, line_style, new_figure, runs_in

_PICTURES = 8


def episode(run: GymRun) -> Figure:
    """The champion's recorded episode: observations, the planes made of them, and the reward."""
    run = best_of(runs_in(run, "gym"))
    figure, rewards = new_figure(11, 5.6), run.trajectory["reward"]
    grid = figure.add_gridspec(3, _PICTURES, height_ratios=(1.2, 1, 1.6))
    shown = _PICTURES if "pictures" in run.trajectory else 0
    for column, step in enumerate(np.linspace(0, len(rewards) - 1, shown).astype(int).tolist()):
        moment = run.recording(step)
        for row, (name, picture) in enumerate({"observation": moment.view, "plane": moment.plane}.items()):
            axes = figure.add_subplot(grid[row, column])
            axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
            axes.set(xticks=[], yticks=[], ylabel="" if column else name)
            axes.set_title("" if row else f"step {step + 1:,}", fontsize=9)
    curve = figure.add_subplot(grid[2 if shown else slice(None), :])
    curve.plot(np.arange(1, len(rewards) + 1), np.cumsum(rewards), **line_style(0))
    label_axes(curve, "step", "reward so far")
    return figure


def add_to(page: Page, runs: Sequence[GymRun]) -> None:
    for run in map(best_of, grouped(runs).values()):
        page.figure(episode(run), f"An episode of the champion of {run.path}, on a seed that it did not train on.")
