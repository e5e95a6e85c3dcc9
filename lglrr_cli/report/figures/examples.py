"""One fit of each method, all on the same draw: its points, affinity, confusion and convergence."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator
from scipy.optimize import linear_sum_assignment

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.report.figures.canvas import (
    COLUMN,
    Panels,
    Plot,
    Ticks,
    log_ticks,
    mark,
    multiples,
    short,
    title,
    write_in_square,
)
from lglrr_cli.report.tables.view import DatasetView, Example
from lglrr_cli.samples import has_class

# The pair whose contrast on lines through the origin is the point of affinity-BDR.
_PREFERRED = (("bdr-b", "bdr-z"), ("affinity-bdr",))
_MOST_POINTS = 1500
_ELEVATION, _AZIMUTHS = 22, (-60, -35, 35, 60, 120, 145, -120, -145)
_BLUES = ListedColormap([(1, 1, 1, 1), *colormaps["Blues"](np.linspace(0.04, 1, 255))])
_MOST_BORDERS = 30
_MOST_COUNTS = 400  # Each written count costs a millisecond in each format.
_MOST_MARKED_ITERATIONS = 30


def points(view: DatasetView) -> Plot | None:
    data = view.example_data
    if "points" not in data or not view.examples:
        return None
    truth, paired = data.get("truth"), _pair(view)
    examples = paired or view.examples[:2]
    panels = 2 if paired else 1
    grid = Panels(panels * len(examples), 2, (0.34, 0.3, 0.04, 0.3))
    for index, example in enumerate(examples):
        axes = _scatter(grid, panels * index, data["points"], example.arrays["labels"])
        title(axes, example, grid.width)
        if paired:
            draw_affinity(axes := grid.panel(2 * index + 1), example, truth, grid.width)
            label = "samples by " + ("cluster" if truth is None else "class")
            axes.set(xlabel=label, yticks=[])
    caption = "The points, with a colour and a shape for each cluster"
    caption += ", and the affinity that the clusters were cut from." if paired else "."
    if len(data["points"]) > _MOST_POINTS:
        caption += f" {_MOST_POINTS:,} of them are drawn."
    return Plot(grid.figure, "Points", f"{caption} {view.example_note(examples)}")


def _pair(view: DatasetView) -> list[Example]:
    """BDR and affinity-BDR, with the first other methods that have an affinity in their place."""
    names = {entry["label"]: entry["name"] for entry in view.results.config["methods"]}
    examples = with_affinity(view)
    preferred = [
        example
        for wanted in _PREFERRED
        for example in [one for one in examples if names[one.row["method"]] in wanted][:1]
    ]
    return list({one.row["method"]: one for one in (*preferred, *examples)}.values())[:2]


def _scatter(grid: Panels, index: int, coordinates: Array, labels: Ints) -> Any:
    shown = np.random.default_rng(0).permutation(len(labels))[:_MOST_POINTS]
    coordinates, labels = coordinates[shown].astype(float), labels[shown]
    if coordinates.shape[1] == 3:
        axes = grid.panel(index, projection="3d", elev=_ELEVATION, azim=_azimuth(coordinates))
        axes.set_box_aspect((1, 1, 1), zoom=1.1)
        for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
            axis.set(major_locator=MaxNLocator(4), major_formatter="", pane_color="#f7f8fa")
    else:
        axes = grid.panel(index, xlabel="x", ylabel="y", xticks=[], yticks=[])
        if coordinates.shape[1] == 1:
            coordinates = np.column_stack([coordinates, shown])
            axes.set_ylabel("sample")
    for label in np.unique(labels):
        look = mark(label) if label >= 0 else {"color": "grey", "marker": "."}
        axes.plot(*coordinates[labels == label].T, lw=0, ms=2, mew=0.3, **look)
    return axes


def _azimuth(coordinates: Floats) -> float:
    """The side from which the points look most spread out, so that no line is seen end on."""
    spans = np.ptp(coordinates, axis=0)
    scaled = (coordinates - coordinates.mean(axis=0)) / np.where(spans > 0, spans, 1)
    tilt = np.radians(_ELEVATION)

    def area(azimuth: float) -> float:
        sin, cos = np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))
        screen = [[-sin, cos, 0], [-np.sin(tilt) * cos, -np.sin(tilt) * sin, np.cos(tilt)]]
        seen = scaled @ np.transpose(screen)
        return float(np.linalg.det(seen.T @ seen))

    return max(_AZIMUTHS, key=area)


def affinities(view: DatasetView) -> Plot | None:
    examples = with_affinity(view)
    if not examples:
        return None
    truth = view.example_data.get("truth")
    names = [np.unique(_classes(example, truth)) for example in examples]
    # Each method has clusters of its own, so only classes can be named once for a row.
    grid, columns = _grid(len(examples), names[0] if truth is not None else [""])
    for index, example in enumerate(examples):
        image = draw_affinity(axes := grid.panel(index), example, truth, grid.width)
        if truth is None or index % columns:
            axes.set_yticks([])
        else:
            axes.set_ylabel("class")
    grid.colour_bar(image, "affinity", ticks=[0, 255], format=lambda v, _: "high" if v else "0")
    caption = (
        f"Samples are ordered by {'cluster' if truth is None else 'true class'} and then by "
        "connected part, and averaged in blocks where there are many. Each panel has its own scale."
    )
    return Plot(grid.figure, "Affinities", f"{caption} {view.example_note(examples)}")


def with_affinity(view: DatasetView) -> list[Example]:
    return [example for example in view.examples if "affinity_preview" in example.arrays]


def draw_affinity(axes: Any, example: Example, truth: Array | None, side: float) -> Any:
    names, sizes = np.unique(_classes(example, truth), return_counts=True)
    ends, n = sizes.cumsum(), sizes.sum()
    image = axes.imshow(
        example.arrays["affinity_preview"],
        _BLUES,
        vmin=0,
        vmax=255,
        extent=(0, n, n, 0),
        interpolation="none",
    )
    if len(names) <= _MOST_BORDERS:
        for draw in (axes.hlines, axes.vlines):
            draw(ends[:-1], 0, n, color="#d55e00", linewidth=0.4, alpha=0.45)
    Ticks(names, side).put(axes.yaxis, ends - sizes / 2)
    axes.set_xticks([])
    axes.tick_params(length=0)
    title(axes, example, side)
    return image


def confusions(view: DatasetView) -> Plot | None:
    examples, truth = view.examples, view.example_data.get("truth")
    if not examples or truth is None:
        return None
    known = has_class(truth)
    names, classes = np.unique(truth[known], return_inverse=True)
    tables = [confusion(classes, example.arrays["labels"][known]) for example in examples]
    grid, columns = _grid(len(examples), names)
    side = grid.width
    has_room = sum(np.count_nonzero(counts) for counts, _ in tables) <= _MOST_COUNTS
    for index, (example, (counts, clusters)) in enumerate(zip(examples, tables, strict=True)):
        axes, shares = grid.panel(index), 100 * counts / counts.sum(axis=1, keepdims=True)
        image = axes.imshow(shares, _BLUES, vmin=0, vmax=100, aspect="auto", interpolation="none")
        if has_room and side / max(counts.shape) > 0.02 + 0.045 * max(len(str(counts.max())), 2):
            for y, x in np.argwhere(counts):
                write_in_square(axes, x, y, counts[y, x], size=5, is_dark=shares[y, x] > 55)
        axes.set(xticks=[], yticks=[])
        if (across := Ticks(clusters, side)).room == 0:
            across.put(axes.xaxis, np.arange(len(clusters)))
        if index % columns == 0:
            Ticks(names, side).put(axes.yaxis, np.arange(len(names)))
            axes.set_ylabel("class")
        axes.tick_params(length=0)
        title(axes, example, side)
    grid.colour_bar(image, "share of the class (%)")
    caption = "Columns are clusters, in the order of the classes they match. Numbers count samples."
    return Plot(grid.figure, "Confusion", f"{caption} {view.example_note(examples)}")


def confusion(classes: Ints, labels: Ints) -> tuple[Ints, list[str]]:
    """Counts by class and cluster, and the clusters' names: matched ones first, no cluster last."""
    clusters, columns = np.unique(labels, return_inverse=True)
    counts = np.zeros((classes.max() + 1, len(clusters)), int)
    np.add.at(counts, (classes, columns), 1)
    assigned = np.flatnonzero(clusters >= 0)
    matched = assigned[linear_sum_assignment(counts[:, assigned], maximize=True)[1]]
    order = [*matched, *np.setdiff1d(assigned, matched), *np.flatnonzero(clusters < 0)]
    return counts[:, order], [str(label) for label in clusters[order]]


def _classes(example: Example, truth: Array | None) -> Array:
    return example.arrays["labels"] if truth is None else truth


def _grid(count: int, names: Any) -> tuple[Panels, int]:
    """Square panels, with room left of each row for these names; and the number in a row."""
    columns = multiples(count)
    indent = 0.2 + Ticks(names, COLUMN).width + (0.35 if count == 1 else 0)
    margins = 0.04, 0.15, 0.4 if count == 1 else 0.06, 0.3
    return Panels(count, columns, margins, indent=indent, has_bar=True), columns


def convergence(view: DatasetView) -> Plot | None:
    examples = [example for example in view.examples if example.arrays.get("history")]
    if not examples:
        return None
    columns = min(multiples(len(examples)), 2)
    height = 1.6 if columns == 1 else min(0.9, 7.5 / ceil(len(examples) / 2) - 0.66)
    grid = Panels(len(examples), columns, (0.56, 0.36, 0.1, 0.3), max(height, 0.5))
    for index, example in enumerate(examples):
        measure, values = next(iter(example.arrays["history"].items()))
        axes, look = grid.chart(index), mark(view.comparison.methods.index(example.row["method"]))
        shown = np.isfinite(values) & (values > 0)
        # A plug-in's objective may pass below zero, by more than rounding error.
        if shown.any() and not (values < -1e-4 * values[shown].max()).any():
            axes.set_yscale("log")
            axes.set_ylim(values[shown].min() / 2, values[shown].max() * 2)
            log_ticks(axes.yaxis, 5)
        size = 2.5 if len(values) <= _MOST_MARKED_ITERATIONS else 0
        axes.plot(np.arange(len(values)) + 1, values, markersize=size, **look)
        axes.set_xlim(0, 1.04 * len(values) + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 5, 10]))
        state = "" if example.row["converged"] else ", unconverged"
        axes.set(xlabel=f"iteration{state}", ylabel=short(measure, 14))
        title(axes, example, grid.width + 0.15)
    caption = "What each iterative solver stops on. A line that leaves its panel has reached zero."
    return Plot(grid.figure, "Convergence", f"{caption} {view.example_note(examples)}")
