"""Accuracy against time."""

import numpy as np

from lglrr_cli.report.figures.canvas import Grid, Plot, fit_percent, legend_room, mark
from lglrr_cli.report.figures.labels import log_ticks, short
from lglrr_cli.report.figures.scales import ACCURACY, SECONDS
from lglrr_cli.report.tables.comparison import Comparison


def accuracy_against_time(comparison: Comparison) -> Plot | None:
    if not comparison.has_labels:
        return None
    best, settings = comparison.best(), comparison.on_same_data()
    methods = list(best["method"][best["count"] > 0])
    labels = [short(method) for method in methods]
    height = max(2.9, min(0.2 * len(methods), 4.5))
    grid = Grid(1, 1, (5.6, height), (0.65, 0.55, 0.2, 0.2), **legend_room(labels))
    axes, handles = grid.chart(0), []
    axes.set(xscale="log", xlabel=SECONDS.label, ylabel=ACCURACY.label)
    for method in methods:
        look = mark(comparison.methods.index(method))
        rows, row = settings[settings["method"] == method], best[best["method"] == method]
        axes.plot(SECONDS.read(rows), ACCURACY.read(rows), lw=0, ms=3.5, mew=0, alpha=0.4, **look)
        [x], [y] = SECONDS.read(row), ACCURACY.read(row)
        axes.plot([x, x], ACCURACY.band(row), color=look["color"], linewidth=1)
        handles += axes.plot(x, y, lw=0, ms=8, mec="white", mew=0.6, zorder=3, **look)
    seconds = SECONDS.read(settings)
    axes.set_xlim(max(np.nanmin(seconds), 1e-6) / 1.8, max(np.nanmax(seconds), 1e-6) * 1.8)
    log_ticks(axes.xaxis)
    fit_percent(axes)
    grid.legend(handles, labels)
    caption = [
        "Means, with a bar of one standard deviation where there are several cells.",
        comparison.choice_note(methods),
    ]
    if comparison.is_tuned:
        caption.append("The small marks are the other settings.")
    return Plot(grid.figure, "Accuracy against time", " ".join(filter(None, caption)))
