"""Affinity and confusion matrices, a panel for each method."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from scipy.optimize import linear_sum_assignment

from lglrr_cli.arrays import Array, Ints
from lglrr_cli.report.figures.canvas import COLUMN, INK, Panels, Plot, multiples, title
from lglrr_cli.report.figures.labels import Ticks
from lglrr_cli.report.tables.view import DatasetView, Example
from lglrr_cli.samples import has_class

_BLUES = ListedColormap([(1, 1, 1, 1), *colormaps["Blues"](np.linspace(0.04, 1, 255))])
_MOST_BORDERS = 30
_MOST_COUNTS = 400  # Each written count costs a millisecond in each format.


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
                colour = "white" if shares[y, x] > 55 else INK
                axes.text(
                    x, y, counts[y, x], color=colour, size=5, ha="center", va="center_baseline"
                )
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
