"""What the figures of a sweep have along their axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lglrr_cli.arrays import Floats
from lglrr_cli.experiment.comparison.comparison import value_text
from lglrr_cli.report.figures.canvas import log_ticks
from lglrr_cli.report.tables.view import DatasetView


@dataclass(frozen=True)
class Measure:
    column: str
    title: str
    label: str
    factor: float = 100
    format: str = ".1f"
    floor: float = 0
    ceiling: float = 100

    def band(self, rows: pd.DataFrame) -> Floats:
        """One standard deviation below and above the means, within what is possible."""
        mean, spread = self.read(rows), self.read(rows, "std")
        return np.clip([mean - spread, mean + spread], self.floor, self.ceiling)

    def read(self, rows: pd.DataFrame, statistic: str = "mean") -> Floats:
        """NaN where no cell finished."""
        if rows.empty:
            return np.zeros(0)
        values = rows[f"{self.column}_{statistic}"].where(rows["count"] > 0)
        return self.factor * values.to_numpy(float)

    def fit(self, axes: Any) -> None:
        """Set the vertical axis: logarithmic for time, and for a score so as to magnify no tie."""
        if self.column == "seconds":
            times = np.concatenate([line.get_ydata() for line in axes.lines]).clip(1e-6)
            axes.set(yscale="log", ylim=(np.nanmin(times) / 1.6, np.nanmax(times) * 1.6))
            log_ticks(axes.yaxis, 8)
            return
        low, high = axes.get_ylim()
        high = min(high, self.ceiling)
        low = max(min(low, high - 0.05 * self.factor), self.floor - 2)
        axes.set_ylim(low, high + 0.05 * (high - low))


MEASURES = {
    measure.column: measure
    for measure in (
        Measure("accuracy", "Accuracy", "accuracy (%)"),
        Measure("nmi", "NMI", "NMI (%)"),
        Measure("ari", "ARI", "ARI (%)", floor=-100),
        Measure("criterion", "Criterion", "label-free criterion", 1, ".2f", -np.inf, np.inf),
        Measure("agreement", "Agreement", "agreement (%)", floor=-100),
        Measure("seconds", "Time", "seconds for one cell", 1, ".2g", ceiling=np.inf),
    )
}


def measures_of(view: DatasetView, asked: Sequence[str]) -> list[Measure]:
    """Accuracy, or else the criterion, or else the time; then those `asked` that the data has."""
    present = [key for key in MEASURES if key in view.cells and view.cells[key].notna().any()]
    main = next((key for key in ("accuracy", "criterion") if key in present), "seconds")
    return [MEASURES[key] for key in dict.fromkeys([main, *(k for k in asked if k in present)])]


class SweptValues:
    """The distinct values of a setting: numbers in order, and anything else as it was listed."""

    def __init__(self, column: pd.Series) -> None:
        # A column is text if any method's value is, so numbers are recognised anew.
        self._key, self._values = column.name, pd.Series(column.unique())
        numbers = pd.to_numeric(self._values.astype("string"), errors="coerce")
        self.numbers = None
        if np.isfinite(floats := numbers.to_numpy(float, na_value=np.nan)).all():
            self._values, self.numbers = self._values.iloc[floats.argsort()], np.sort(floats)
        self.texts = [value_text(value) for value in self._values]

    def ranks(self, rows: pd.DataFrame) -> Any:
        return pd.Index(self._values).get_indexer(rows[self._key])

    def positions(self, rows: pd.DataFrame) -> Any:
        return self.ranks(rows) if self.numbers is None else self.numbers[self.ranks(rows)]

    def set_scale(self, axes: Any) -> None:
        """Logarithmic where that spaces the values more evenly; with a zero, linear near it."""
        if (numbers := self.numbers) is None or numbers[0] < 0:
            return
        positive = numbers[numbers > 0]
        if len(positive) < 2 or positive[-1] < 10 * positive[0]:
            return
        if _widest_gap(np.log(positive)) <= _widest_gap(positive):
            if numbers[0] > 0:
                axes.set_xscale("log")
            else:
                axes.set_xscale("symlog", linthresh=positive[0])


def _widest_gap(ordered: Floats) -> float:
    return float(np.diff(ordered).max() / (ordered[-1] - ordered[0]))
