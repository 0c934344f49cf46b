"""Figures of race runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pyulerl.acting.compression import COMPRESSOR
from pyulerl.base.checks import Floats
from pyulerl.networks.mpcnn import MPCNN, spread, unit_length
from pyulerl.race.frames import drawn_lap_frames
from pyulerl.race.run import RaceRun
from pyulerl.reports.page import Page
from pyulerl.reports.plotting import best_of, grouped, label_axes, line_style, new_figure, plain, runs_in
from pyulerl.simulators.camera import render
from pyulerl.tracks.track import Track

_FRAMES_AROUND = 10


def _on_sphere(features: Floats) -> Floats:
    """At unit length. More than three are shown along their three main axes."""
    points = unit_length(features)
    if points.shape[1] > 3:
        points = points @ np.linalg.svd(points, full_matrices=False)[2][:3].T
    return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))


def feature_sphere(run: RaceRun) -> Figure:
    """The features of the compressor's training frames, as it evolves and in the final driver."""
    run = best_of(runs_in(run, "race")) if not isinstance(run, RaceRun) else run
    found = run.champions.get(COMPRESSOR)
    picks = np.unique(np.linspace(0, len(found.genomes) - 1, 3).astype(int)).tolist() if found else []
    shown = [(f"generation {found.generations[index]}", found.genomes[index]) for index in picks if found]
    if not shown or (shown[-1][1] != run.compressor).any():
        shown.append(("the final driver", run.compressor))
    frames = drawn_lap_frames(run.config)
    figure, half = new_figure(11, 3.7), len(frames) // 2
    around, down = np.meshgrid(np.linspace(0, 2 * np.pi, 25), np.linspace(0, np.pi, 13))
    for index, (title, weights) in enumerate(shown, 1):
        axes: Any = figure.add_subplot(1, len(shown), index, projection="3d")
        features = MPCNN(weights, run.design.activation, run.design.shape)(frames)
        sphere = np.cos(around) * np.sin(down), np.sin(around) * np.sin(down), np.cos(down)
        axes.plot_wireframe(*sphere, color="0.85", linewidth=0.5)
        for side, (points, marker, name) in enumerate(
            zip(np.split(_on_sphere(features), [half]), "o^", ("frame", "mirrored"), strict=True)
        ):
            axes.scatter(*points.T, marker=marker, color=line_style(side)["color"], label=name if index == 1 else None)
        axes.set_box_aspect((1, 1, 1), zoom=1.35)
        axes.set_axis_off()
        axes.set_title(f"{title}\nmin(D) + mean(D) = {spread(features[None])[0]:.2f}", fontsize=10)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def around_the_track(run: RaceRun) -> Figure:
    """Frames from the axis of the run's track, where they were taken, and the features all along it."""
    run = best_of(runs_in(run, "race")) if not isinstance(run, RaceRun) else run
    track, figure = Track.load(run.config.track[0]), new_figure(11, 5.6)
    places = np.outer(np.linspace(0, track.length, 500, endpoint=False), (1, 0, 0))
    frames = run.design.perceive(render(track, places))
    grid = figure.add_gridspec(2, _FRAMES_AROUND, height_ratios=(1, 3.2))
    plan, curves, world = figure.add_subplot(grid[1, :3]), figure.add_subplot(grid[1, 3:]), track.to_world(places)
    plan.plot(*np.vstack([world, world[:1]])[:, :2].T, color="0.7", linewidth=5)
    plan.set_aspect("equal", adjustable="datalim")
    for number, at in enumerate(range(0, len(places), len(places) // _FRAMES_AROUND), 1):
        picture = figure.add_subplot(grid[0, number - 1])
        picture.imshow(frames[at], cmap="gray", vmin=0, vmax=255)
        picture.set(xticks=[], yticks=[])
        picture.set_title(f"{number}: {places[at, 0]:,.0f} m", fontsize=9)
        plan.text(
            world[at, 0],
            world[at, 1],
            str(number),
            ha="center",
            va="center",
            fontsize=8,
            bbox={"boxstyle": "circle", "fc": "w"},
        )
    for index, feature in enumerate(
        unit_length(MPCNN(run.compressor, run.design.activation, run.design.shape)(frames)).T[:8]
    ):
        curves.plot(places[:, 0], feature, label=f"feature {index + 1}", **line_style(index))
    label_axes(plan, "x (m)", "y (m)")
    label_axes(curves, "distance along the axis (m)", "features, at unit length")
    figure.legend(loc="outside lower right", ncols=8, frameon=False)
    return figure


def speed_along_the_track(runs: Sequence[RaceRun]) -> Figure:
    """The best champion of each group in its full trial. If all are on one track, its curves are shaded."""
    figure, best = new_figure(11, 3.8), [best_of(members) for members in grouped(runs_in(runs, "race")).values()]
    axes = figure.subplots()
    for index, run in enumerate(best):
        axes.plot(
            run.trajectory["distance_m"], run.trajectory["speed_kmh"], label=plain(str(run.path)), **line_style(index)
        )
    if len({run.config.track[0] for run in best}) == 1:
        _shade_curves(axes, Track.load(best[0].config.track[0]))
    label_axes(axes, "distance along the axis (m)", "speed (km/h)")
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def _shade_curves(axes: Any, track: Track) -> None:
    limits = axes.get_xlim()
    along = np.linspace(0, max(limits[1], 1), 2000)
    curving = track.curvatures[np.searchsorted(np.cumsum(track.lengths)[:-1], along % track.length)] != 0
    axes.fill_between(
        along,
        0,
        1,
        where=curving.tolist(),
        transform=axes.get_xaxis_transform(),
        color="0.92",
        zorder=0,
        label="curves",
    )


def add_to(page: Page, runs: Sequence[RaceRun]) -> None:
    page.figure(speed_along_the_track(runs), "Speed in the full trial, for the best run of each group.")
    for run in (run for run in map(best_of, grouped(runs).values()) if len(run.compressor)):
        page.figure(feature_sphere(run), f"The training frames' features on the unit sphere, in {run.path}.")
        page.figure(around_the_track(run), f"Frames and features around the track, in {run.path}.")
