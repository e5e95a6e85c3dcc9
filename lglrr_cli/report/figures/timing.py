"""A score against time."""

import numpy as np

from lglrr_cli.report.figures.canvas import Legend, Panels, Plot, mark
from lglrr_cli.report.figures.labels import log_ticks
from lglrr_cli.report.figures.scales import MEASURES, Measure
from lglrr_cli.report.tables.view import DatasetView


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
