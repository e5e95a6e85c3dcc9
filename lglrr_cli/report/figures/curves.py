"""Charts of a score or the time: along swept settings, and against each other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from lglrr_cli.report.figures.canvas import Legend, Panels, Plot, Ticks, log_ticks, mark, short
from lglrr_cli.report.figures.scales import MEASURES, Measure, SweptValues
from lglrr_cli.report.tables.view import DatasetView
from lglrr_cli.support.words import listing

_MOST_MARKERS = 15
_MOST_BANDS = 8  # More would hide the curves.
_WIDTH = 2.4


def curves(view: DatasetView, keys: Sequence[str], measure: Measure) -> Plot | None:
    """A panel for each of `keys`."""
    tables = {key: _lines(view, key, measure) for key in keys}
    tables = {key: own for key, own in tables.items() if any(key in rows for rows in own.values())}
    if not tables:
        return None
    methods = [m for m in view.finished_methods if any(m in own for own in tables.values())]
    tuned = [m for m in methods if any(view.is_tuned(m, [key]) for key in tables)]
    values = [
        SweptValues(pd.concat(rows[key] for rows in own.values() if key in rows))
        for key, own in tables.items()
    ]
    ticks = [Ticks(one.texts, _WIDTH) for one in values]
    room = max(t.room if v.numbers is None else 0 for t, v in zip(ticks, values, strict=True))
    legend, handles = Legend(methods, tuned, view.tuning_words), {}
    height = 1.7 if len(tables) < 3 else 1.1
    grid = Panels(len(tables), 1, (0.58, 0.38 + room, 0.16, 0.08), height, below=legend.height)
    for index, ((key, own), axis) in enumerate(zip(tables.items(), values, strict=True)):
        axes = grid.chart(index)
        axis.set_scale(axes)
        for place, (method, rows) in enumerate(own.items()):
            look = mark(view.comparison.methods.index(method))
            if key in rows:
                has_band = len(methods) <= _MOST_BANDS
                handles[method] = _curve(axes, axis, rows, measure, look, has_band)
            else:
                line = _reference(axes, measure.read(rows)[0], place / len(own), look)
                handles.setdefault(method, line)
        _label_x(axes, axis, ticks[index])
        axes.set(xlabel=short(key.removeprefix("dataset."), 36), ylabel=measure.label)
        measure.fit(axes)
    legend.draw(grid.figure, handles)
    names = listing([key.removeprefix("dataset.") for key in tables])
    return Plot(grid.figure, f"{measure.title} against {names}", _caption(view, methods, [*tables]))


def _lines(view: DatasetView, key: str, measure: Measure) -> dict[str, pd.DataFrame]:
    """The rows of each method with something to show; a single one if it does not vary `key`."""
    found = {m: view.rows(m, [key] if key in view.axes(m) else []) for m in view.finished_methods}
    return {m: rows for m, rows in found.items() if np.isfinite(measure.read(rows)).any()}


def _curve(
    axes: Any, axis: SweptValues, rows: pd.DataFrame, measure: Measure, look: Any, has_band: bool
) -> Any:
    rows = rows.iloc[axis.ranks(rows).argsort()]
    x, mean = axis.positions(rows), measure.read(rows)
    axes.update_datalim([(x[0], 0), (x[-1], 0)], updatey=False)  # Failed values stay in view.
    stroke = ":" if axis.numbers is None else "-"
    [line] = axes.plot(x, mean, linestyle=stroke, markevery=1 + len(x) // _MOST_MARKERS, **look)
    if has_band and axis.numbers is None:
        axes.vlines(x, *measure.band(rows), color=look["color"], alpha=0.3, linewidth=3)
    elif has_band:
        axes.fill_between(x, *measure.band(rows), color=look["color"], alpha=0.09, lw=0)
    return line


def _reference(axes: Any, level: float, offset: float, look: dict[str, str]) -> Any:
    """A level line. Its marker has a place of its own, so that equal levels can be told apart."""
    line = axes.axhline(level, linestyle="--", linewidth=0.7, markevery=[1], zorder=1.5, **look)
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
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=is_whole, steps=[1, 2, 5, 10]))


def _caption(view: DatasetView, methods: Sequence[str], keys: Sequence[str]) -> str:
    is_repeated = view.cells["seed"].nunique() > 1 or "part" in view.cells.dropna(axis=1)
    means = "Means, shaded to one standard deviation." if len(methods) <= _MOST_BANDS else "Means."
    sentences = [means if is_repeated else "Single cells."]
    if any(key not in view.axes(method) for method in methods for key in keys):
        sentences.append("A dashed line is a method in which that setting is not swept.")
    sentences.append(view.choice_note(methods, keys))
    if (view.cells["status"] != "ok").any():
        sentences.append("A failed cell scores 0, and a value at which all failed has no point.")
    return " ".join(filter(None, sentences))


def score_against_time(view: DatasetView, measure: Measure) -> Plot | None:
    seconds, chosen = MEASURES["seconds"], {m: view.rows(m) for m in view.finished_methods}
    methods = [method for method, row in chosen.items() if np.isfinite(measure.read(row)).any()]
    if measure == seconds or not methods:
        return None
    tuned = [method for method in methods if view.is_tuned(method)]
    legend = Legend(methods, tuned, f"{view.tuning_words}; small marks: the other settings")
    grid = Panels(1, 1, (0.52, 0.38, 0.12, 0.08), 1.7, below=legend.height)
    axes, handles, times = grid.chart(0), {}, []
    axes.set(xscale="log", xlabel=seconds.label, ylabel=measure.label)
    for method in methods:
        look, row = mark(view.comparison.methods.index(method)), chosen[method]
        rows = view.rows(method, view.own_axes(method))
        axes.plot(seconds.read(rows), measure.read(rows), lw=0, ms=2.5, alpha=0.35, **look)
        [x], [y] = seconds.read(row), measure.read(row)
        axes.plot([x, x], measure.band(row), color=look["color"], linewidth=0.8)
        [handles[method]] = axes.plot(x, y, lw=0, ms=5.5, zorder=3, **look)
        times += [*seconds.read(rows)]
    axes.set_xlim(max(np.nanmin(times), 1e-6) / 1.8, max(np.nanmax(times), 1e-6) * 1.8)
    log_ticks(axes.xaxis)
    measure.fit(axes)
    legend.draw(grid.figure, handles)
    means = "Means, with a bar of one standard deviation where there are several cells."
    return Plot(
        grid.figure, f"{measure.title} against time", f"{means} {view.choice_note(methods)}"
    )
