"""What the figures of a sweep have along their axes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lglrr_cli.arrays import Floats
from lglrr_cli.report.tables.comparison import Comparison, value_text


@dataclass(frozen=True)
class Measure:
    column: str
    label: str
    factor: float
    format: str
    ceiling: float = np.inf

    def band(self, rows: pd.DataFrame) -> Floats:
        """One standard deviation below and above the means, within what is possible."""
        mean, spread = self.read(rows), self.read(rows, "std")
        return np.clip([mean - spread, mean + spread], 0, self.ceiling)

    def read(self, rows: pd.DataFrame, statistic: str = "mean") -> Floats:
        return self.factor * rows[f"{self.column}_{statistic}"].to_numpy(float, na_value=np.nan)


ACCURACY = Measure("accuracy", "accuracy (%)", 100, ".1f", 100)
SECONDS = Measure("seconds", "seconds for one cell", 1, ".2g")


def measure_of(comparison: Comparison) -> Measure:
    return ACCURACY if comparison.has_labels else SECONDS


class SweptValues:
    """The distinct values of a setting: numbers in order, and anything else as it was listed."""

    def __init__(self, column: pd.Series) -> None:
        # A column is text if any method's value is, so numbers are recognised anew.
        self._values = pd.Series(column.unique())
        numbers = pd.to_numeric(self._values.astype("string"), errors="coerce")
        self.numbers = None
        if np.isfinite(floats := numbers.to_numpy(float, na_value=np.nan)).all():
            self._values, self.numbers = self._values.iloc[floats.argsort()], np.sort(floats)
        self.texts = [value_text(value) for value in self._values]

    def ranks(self, column: pd.Series) -> Any:
        return pd.Index(self._values).get_indexer(column)

    def positions(self, column: pd.Series) -> Any:
        return self.ranks(column) if self.numbers is None else self.numbers[self.ranks(column)]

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
