"""Accuracy over two swept settings. Without labels, time takes its place."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import Normalize

from lglrr_cli.report.figures.canvas import INK, Grid, Plot
from lglrr_cli.report.figures.labels import Ticks, short
from lglrr_cli.report.figures.scales import Measure, SweptValues, measure_of
from lglrr_cli.report.tables.comparison import Comparison

_LEAST_SQUARE_FOR_TEXT = 0.36, 0.2  # Inches across and down.


def heat_maps(comparison: Comparison) -> Plot | None:
    tables = {}
    for method in comparison.finished_methods:
        if len(pair := comparison.axes[method][:2]) == 2:
            rows = comparison.best(pair)
            if (rows := rows[rows["method"] == method])["count"].any():
                tables[method] = rows, pair
    if not tables:
        return None
    measure, size = measure_of(comparison), (4.8, 3.2) if len(tables) == 1 else (3.5, 2.4)
    values = [[SweptValues(rows[key]) for key in pair] for rows, pair in tables.values()]
    ticks = [(Ticks(x.texts, size[0]), Ticks(y.texts, size[1])) for x, y in values]
    left, below = max(y.width for _, y in ticks), max(x.room for x, _ in ticks)
    grid = Grid(len(tables), 2, size, (0.45 + left, 0.55 + below, 0.2, 0.35), aside=0.9)
    levels = np.concatenate([measure.read(rows) for rows, _ in tables.values()])
    low, high = np.nanmin(levels), np.nanmax(levels)
    norm = Normalize(min(low, 0.99 * high), high)
    colours = colormaps["viridis"].with_extremes(bad="#eceff3")
    for index, (method, (rows, pair)) in enumerate(tables.items()):
        axes, (x, y) = grid.panel(index), values[index]
        columns, lines = x.ranks(rows[pair[0]]), y.ranks(rows[pair[1]])
        squares = np.full((len(y.texts), len(x.texts)), np.nan)
        squares[lines, columns] = measure.read(rows)
        image = axes.imshow(
            squares, colours, norm, aspect="auto", origin="lower", interpolation="none"
        )
        if (np.divide(size, squares.shape[::-1]) >= _LEAST_SQUARE_FOR_TEXT).all():
            _annotate(axes, columns, lines, rows, measure, norm)
        ticks[index][0].put(axes.xaxis, np.arange(len(x.texts)))
        ticks[index][1].put(axes.yaxis, np.arange(len(y.texts)))
        axes.set(title=short(method, 40), xlabel=short(pair[0], 40), ylabel=short(pair[1]))
    grid.colour_bar(image, measure.label)
    notes = (comparison.choice_note([method], pair) for method, (_, pair) in tables.items())
    caption = ["The mean at each pair of values; grey where no cell finished."]
    caption += [f"For {m}: {note}" for m, note in zip(tables, notes, strict=True) if note]
    return Plot(grid.figure, "Two settings", " ".join(caption))


def _annotate(
    axes: Any, columns: Any, lines: Any, rows: pd.DataFrame, measure: Measure, norm: Normalize
) -> None:
    for x, y, level in zip(columns, lines, measure.read(rows), strict=True):
        text = "failed" if np.isnan(level) else format(level, measure.format)
        colour = "white" if norm(level) < 0.55 else INK
        axes.text(x, y, text, color=colour, size=8, ha="center", va="center_baseline")
