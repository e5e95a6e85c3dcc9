"""The summary as people read it: scores in percent, and only the settings that vary."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from lglrr_cli.experiment.comparison.comparison import Comparison, assignments, setting_text
from lglrr_cli.experiment.results import Results
from lglrr_cli.experiment.results.tables import summarise
from lglrr_cli.report.tables.table import TUNED, TextTable

TITLES = {
    "accuracy": "accuracy %",
    "nmi": "NMI %",
    "ari": "ARI %",
    "criterion": "criterion",
    "agreement": "agreement %",
    "seconds": "seconds",
}
# More than these would leave the table mostly blank, and too wide for a paper.
_MOST_SETTING_COLUMNS = 3


def overview(results: Results, summary: pd.DataFrame) -> TextTable:
    """A row for each row of `summary`, which is that of some or all of the cells."""
    swept = {method: results.swept(method) for method in summary["method"].unique()}
    keys = ["dataset"] if summary["dataset"].nunique() > 1 else []
    keys += [*(["group"] if "group" in summary else []), "method"]
    columns = {key: list(map(setting_text, summary[key])) for key in keys}
    settings = dict.fromkeys(key for own in swept.values() for key in own)
    if len(settings) <= _MOST_SETTING_COLUMNS:
        columns |= {key: list(map(setting_text, summary[key])) for key in settings}
    else:
        of_data = {data["label"]: data["sweep"] for data in results.datasets}
        columns["setting"] = [
            _setting(row, swept[row["method"]], of_data[row["dataset"]])
            for row in summary.to_dict("records")
        ]
    n_keys = len(columns)
    for measure, title in TITLES.items():
        means, spreads = (summary.get(f"{measure}_{part}") for part in ("mean", "std"))
        if means is not None and means.notna().any():
            spreads = [None] * len(means) if measure == "seconds" else spreads
            columns[title] = [measure_text(measure, *p) for p in zip(means, spreads, strict=True)]
    for count in ("count", "failed", "unconverged"):
        if count == "count" or summary[count].any():
            columns["cells" if count == "count" else count] = [str(n) for n in summary[count]]
    return replace(TextTable.of(pd.DataFrame(columns)), n_keys=n_keys)


def _setting(row: dict[str, Any], swept: Sequence[str], of_data: Container[str]) -> str:
    """A key that is swept on other data sets is left out."""
    own = [k for k in swept if not k.startswith("dataset.") or k.partition(".")[2] in of_data]
    return assignments({key: row[key] for key in own if pd.notna(row[key])})


def chosen_overview(results: Results, comparison: Comparison, all_levels: bool = True) -> TextTable:
    """The overview of the chosen settings alone, and perhaps of the data's first levels alone."""
    cells, notes = comparison.cells, []
    if not all_levels and (levels := comparison.tuning.levels[cells.index]).any():
        cells = cells[levels == 0]
        notes.append("At the first point of the data's sweep; summary.csv has all points.")
    table = overview(results, summary := summarise(cells))
    at, rows = table.header.index("method"), [list(row) for row in table.rows]
    for row, method in zip(rows, summary["method"], strict=True):
        row[at] = row[at]._replace(marks=TUNED * (method in comparison.tuned))
    if comparison.tuned:
        words = comparison.tuning.words.capitalize()
        notes.append(f"{TUNED} {words}; summary.csv has all settings.")
    return replace(table, rows=rows, notes=notes)


def measure_text(measure: str, mean: Any, spread: Any = None) -> str:
    if pd.isna(mean):
        return ""
    scales = {"seconds": (1, 3 if mean < 0.0095 else 2), "criterion": (1, 3)}
    factor, digits = scales.get(measure, (100, 1))
    return " ± ".join(f"{factor * x:z.{digits}f}" for x in (mean, spread) if pd.notna(x))


def percent_text(mean: Any, spread: Any = None) -> str:
    return measure_text("accuracy", mean, spread)
