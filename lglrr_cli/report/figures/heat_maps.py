"""A score over two swept settings."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize

from lglrr_cli.report.figures.canvas import COLUMN, Panels, Plot, Ticks, short, write_in_square
from lglrr_cli.report.figures.scales import Measure, SweptValues
from lglrr_cli.report.tables.table import TUNED
from lglrr_cli.report.tables.view import DatasetView

_LEAST_SQUARE_FOR_TEXT = 0.28, 0.14  # Inches across and down.
_HEIGHT = 1.7


def with_two_settings(view: DatasetView) -> list[str]:
    return [method for method in view.finished_methods if _crossed_pair(view, method)]


def heat_maps(view: DatasetView, methods: Sequence[str], measure: Measure) -> Plot | None:
    pairs = {method: _crossed_pair(view, method) for method in methods}
    tables = {method: view.rows(method, pair) for method, pair in pairs.items()}
    tables = {m: rows for m, rows in tables.items() if np.isfinite(measure.read(rows)).any()}
    if not tables:
        return None
    values = {m: [SweptValues(rows[key]) for key in pairs[m]] for m, rows in tables.items()}
    down = {method: Ticks(y.texts, _HEIGHT) for method, (_, y) in values.items()}
    left = 0.26 + max(ticks.width for ticks in down.values())
    across = {method: Ticks(x.texts, COLUMN - left - 0.1) for method, (x, _) in values.items()}
    margins = left, 0.38 + max(ticks.room for ticks in across.values()), 0.1, 0.22
    grid = Panels(len(tables), 1, margins, _HEIGHT, has_bar=True)
    levels = np.concatenate([measure.read(rows) for rows in tables.values()])
    low, high = np.nanmin(levels), np.nanmax(levels)
    norm = Normalize(min(low, high - 0.01 * abs(high)), high)
    colours = colormaps["viridis"].with_extremes(bad="#eceff3")
    for index, (method, rows) in enumerate(tables.items()):
        axes, (x, y), pair = grid.panel(index), values[method], pairs[method]
        columns, lines = x.ranks(rows), y.ranks(rows)
        squares = np.full((len(y.texts), len(x.texts)), np.nan)
        squares[lines, columns] = measure.read(rows)
        image = axes.imshow(
            squares, colours, norm, aspect="auto", origin="lower", interpolation="none"
        )
        if (np.divide((grid.width, _HEIGHT), squares.shape[::-1]) >= _LEAST_SQUARE_FOR_TEXT).all():
            for column, line, level in zip(columns, lines, measure.read(rows), strict=True):
                text = "failed" if np.isnan(level) else format(level, measure.format)
                write_in_square(axes, column, line, text, size=6.5, is_dark=norm(level) < 0.55)
        across[method].put(axes.xaxis, np.arange(len(x.texts)))
        down[method].put(axes.yaxis, np.arange(len(y.texts)))
        heading = short(method, 24) + TUNED * view.is_tuned(method, pair)
        axes.set(title=heading, xlabel=short(pair[0], 24), ylabel=short(pair[1], 24))
    is_tuned = any(view.is_tuned(method, pairs[method]) for method in tables)
    note = f"; {TUNED} {view.tuning_words}" if is_tuned else ""
    grid.colour_bar(image, measure.label + note)
    notes = {method: view.choice_note([method], pairs[method]) for method in tables}
    caption = ["The mean at each pair of values; grey where no cell finished."]
    caption += [f"For {method}: {note}" for method, note in notes.items() if note]
    return Plot(grid.figure, f"{measure.title} over two settings", " ".join(caption))


def _crossed_pair(view: DatasetView, method: str) -> tuple[str, ...]:
    """The method's first two swept settings whose values are not just paired off."""
    cells = view.cells[view.cells["method"] == method]
    # Among several data sets, a method's setting against the data's is not worth a figure.
    axes = view.axes if len(view.comparison.datasets) == 1 else view.own_axes
    for pair in combinations(axes(method), 2):
        if len(cells[[*pair]].drop_duplicates()) > cells[[*pair]].nunique(dropna=False).max():
            return pair
    return ()
