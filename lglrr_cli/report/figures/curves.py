"""Accuracy along each swept setting. Without labels, time takes its place."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from lglrr_cli.report.figures.canvas import Grid, Plot, fit_percent, legend_room, mark
from lglrr_cli.report.figures.labels import Ticks, log_ticks, short
from lglrr_cli.report.figures.scales import Measure, SweptValues, measure_of
from lglrr_cli.report.tables.comparison import Comparison

_MOST_MARKERS = 25


def curves(comparison: Comparison) -> Plot | None:
    finished = comparison.finished_methods
    keys = list(dict.fromkeys(key for method in finished for key in comparison.axes[method]))
    if not keys:
        return None
    measure, width = measure_of(comparison), 5.6 if len(keys) == 1 else 3.3
    tables = [comparison.best([key]) for key in keys]
    tables = [
        rows[[key in comparison.axes[method] for method in rows["method"]]]
        for key, rows in zip(keys, tables, strict=True)
    ]
    values = [SweptValues(rows[key]) for key, rows in zip(keys, tables, strict=True)]
    ticks = [Ticks(one.texts, width) for one in values]
    below = max(t.room if v.numbers is None else 0 for t, v in zip(ticks, values, strict=True))
    labels = [short(method) for method in finished]
    margins = (0.65 if comparison.has_labels else 0.85, 0.55 + below, 0.2, 0.2)
    grid = Grid(len(keys), 2, (width, 2.7), margins, **legend_room(labels))
    best, handles = comparison.best(), {}
    for index, (key, rows, axis) in enumerate(zip(keys, tables, values, strict=True)):
        axes = grid.chart(index)
        axis.set_scale(axes)
        for method in finished:
            look = mark(comparison.methods.index(method))
            if key in comparison.axes[method]:
                handles[method] = _curve(
                    axes, axis, rows[rows["method"] == method], key, measure, look
                )
            elif len(level := measure.read(best[best["method"] == method])):
                line = _reference(axes, level[0], finished.index(method) / len(finished), look)
                handles.setdefault(method, line)
        _label_x(axes, axis, ticks[index])
        axes.set(xlabel=short(key, 45), ylabel=measure.label)
        if comparison.has_labels:
            fit_percent(axes)
        else:
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    shown = [method for method in finished if method in handles]
    grid.legend([handles[method] for method in shown], [short(method) for method in shown])
    return Plot(grid.figure, "Sweeps", _curves_caption(comparison, finished, keys))


def _curve(
    axes: Any,
    axis: SweptValues,
    rows: pd.DataFrame,
    key: str,
    measure: Measure,
    look: dict[str, str],
) -> Any:
    rows = rows.iloc[axis.ranks(rows[key]).argsort()]
    x, mean, band = axis.positions(rows[key]), measure.read(rows), measure.band(rows)
    axes.update_datalim([(x[0], 0), (x[-1], 0)], updatey=False)  # Failed values stay in view.
    if axis.numbers is None:
        axes.vlines(x, *band, color=look["color"], alpha=0.3, linewidth=3)
    else:
        axes.fill_between(x, *band, color=look["color"], alpha=0.13, lw=0)
    stroke = ":" if axis.numbers is None else "-"
    return axes.plot(x, mean, linestyle=stroke, markevery=1 + len(x) // _MOST_MARKERS, **look)[0]


def _reference(axes: Any, level: float, offset: float, look: dict[str, str]) -> Any:
    """A level line. Its marker has a place of its own, so that equal levels can be told apart."""
    line = axes.axhline(level, linestyle="--", linewidth=1, markevery=[1], zorder=1.5, **look)
    line.set(data=([0, 0.1 + 0.9 * offset, 1], [level] * 3), markerfacecolor="white")
    return line


def _label_x(axes: Any, axis: SweptValues, ticks: Ticks) -> None:
    if axis.numbers is None:
        axes.set_xlim(-0.5, len(axis.texts) - 0.5)
        ticks.put(axes.xaxis, np.arange(len(axis.texts)))
    elif axes.get_xscale() != "linear":
        axes.autoscale_view()
        log_ticks(axes.xaxis)
    else:
        is_whole = bool((axis.numbers % 1 == 0).all())
        axes.xaxis.set_major_locator(MaxNLocator(7, integer=is_whole, steps=[1, 2, 5, 10]))


def _curves_caption(comparison: Comparison, methods: list[str], keys: list[str]) -> str:
    is_repeated = comparison.rows["count"].max() > 1
    sentences = ["Means, shaded to one standard deviation." if is_repeated else "Single cells."]
    if any(key not in comparison.axes[method] for method in methods for key in keys):
        sentences.append("A dashed line is a method in which that setting is not swept.")
    if any(set(comparison.own_axes(method)) - {key} for method in methods for key in keys):
        sentences.append(
            "A method's other swept settings are at their best at each value: tuned on labels."
            if comparison.has_labels
            else "A method's other swept settings are at the first values that ran."
        )
    if comparison.data_axes and len(keys) > 1:
        sentences.append(f"Unless a panel varies it, the data has {comparison.held_data()}.")
    if comparison.rows["failed"].any():
        sentences.append("A value at which every cell failed has no point.")
    return " ".join(sentences)
