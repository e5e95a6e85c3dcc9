"""The measure that each iterative solver stops on."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from lglrr_cli.report.figures.canvas import Grid, Plot, mark, multiples, title
from lglrr_cli.report.figures.labels import log_ticks, short
from lglrr_cli.report.tables.comparison import Comparison

_MOST_MARKERS = 30


def convergence(comparison: Comparison) -> Plot | None:
    examples = [example for example in comparison.examples if example.arrays.get("history")]
    if not examples:
        return None
    columns, side = multiples(len(examples))
    grid = Grid(len(examples), columns, (side, 1.7), (0.8, 0.5, 0.15, 0.5))
    for index, example in enumerate(examples):
        measure, values = next(iter(example.arrays["history"].items()))
        axes, look = grid.chart(index), mark(comparison.methods.index(example.row["method"]))
        shown = np.isfinite(values) & (values > 0)
        if shown.any():
            axes.set_yscale("log")
            axes.set_ylim(values[shown].min() / 2, values[shown].max() * 2)
            log_ticks(axes.yaxis)
        size = 3.5 if len(values) <= _MOST_MARKERS else 0
        axes.plot(np.arange(len(values)) + 1, values, markersize=size, **look)
        axes.set_xlim(0, 1.04 * len(values) + 0.5)
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
        state = "" if example.row["converged"] else " (did not converge)"
        axes.set(xlabel=f"iteration{state}", ylabel=short(measure))
        title(axes, example, side)
    caption = "What each iterative solver stops on. A line that leaves its panel has reached zero."
    return Plot(grid.figure, "Convergence", f"{caption} {comparison.example_note(examples)}")
