"""The measure that each iterative solver stops on."""

from math import ceil

import numpy as np
from matplotlib.ticker import MaxNLocator

from lglrr_cli.report.figures.canvas import Panels, Plot, mark, multiples, title
from lglrr_cli.report.figures.labels import log_ticks, short
from lglrr_cli.report.tables.view import DatasetView

_MOST_MARKERS = 30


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
        size = 2.5 if len(values) <= _MOST_MARKERS else 0
        axes.plot(np.arange(len(values)) + 1, values, markersize=size, **look)
        axes.set_xlim(0, 1.04 * len(values) + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 5, 10]))
        state = "" if example.row["converged"] else ", unconverged"
        axes.set(xlabel=f"iteration{state}", ylabel=short(measure, 14))
        title(axes, example, grid.width + 0.15)
    caption = "What each iterative solver stops on. A line that leaves its panel has reached zero."
    return Plot(grid.figure, "Convergence", f"{caption} {view.example_note(examples)}")
