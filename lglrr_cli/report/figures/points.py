"""Data of up to three dimensions: each method's clusters, beside its affinity."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.report.figures.canvas import Panels, Plot, mark, title
from lglrr_cli.report.figures.matrices import draw_affinity, with_affinity
from lglrr_cli.report.tables.view import DatasetView, Example

# The pair whose contrast on lines through the origin is the point of affinity-BDR.
_PREFERRED = (("bdr-b", "bdr-z"), ("affinity-bdr",))
_MOST_POINTS = 1500
_ELEVATION, _AZIMUTHS = 22, (-60, -35, 35, 60, 120, 145, -120, -145)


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
