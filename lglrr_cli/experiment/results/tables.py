"""The table of cells and its summary."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from lglrr_cli.experiment.plan import Cell

SCORES = ("accuracy", "nmi", "ari")
_LEADING = ("dataset", "method", "repeat", "seed", "n_samples", "status")
_MEASURES = (*SCORES, "seconds", "converged")
_DETAILS = (
    "part",
    "group",
    "n_clusters_",
    "p_",
    "C_",
    "lambda_",
    "blocks_",
    "solver_",
    "n_iter_",
    "dual_gap_",
)
_TRAILING = ("warning", "error", "cell", "data")
_NOT_SETTINGS = (*_LEADING, *_MEASURES, *_DETAILS, *_TRAILING)
_SUMMARY_TYPES = {"count": "Int64", "failed": "Int64", "unconverged": "Int64"}


def setting_columns(table: pd.DataFrame) -> list[str]:
    """The columns of the table of cells that hold a setting of the method or of the data."""
    return [column for column in table if column not in _NOT_SETTINGS]


def column_name(key: str) -> str:
    """The column of a method's setting. Only other people's methods can need the prefix."""
    return f"method.{key}" if key in _NOT_SETTINGS else key


def cell_table(cells: Sequence[Cell], facts: Mapping[str, dict[str, Any]]) -> pd.DataFrame:
    """A row for each of `cells` that has facts."""
    rows = [_row(cell) | facts[cell.key] for cell in cells if cell.key in facts]
    present = dict.fromkeys(key for row in rows for key, value in row.items() if value is not None)
    settings = [key for key in present if key not in _NOT_SETTINGS]
    settings.sort(key=lambda key: key.startswith("dataset."))
    details = [key for key in _DETAILS if key in present]
    order = [*_LEADING, *_MEASURES, *settings, *details, *_TRAILING]
    table = pd.DataFrame({key: _column([row.get(key) for row in rows]) for key in order})
    return table.astype({**dict.fromkeys([*SCORES, "seconds"], "Float64"), "converged": "boolean"})


def _row(cell: Cell) -> dict[str, Any]:
    draw = cell.draw
    return {
        "dataset": draw.name,
        "method": cell.method.label,
        "repeat": draw.repeat,
        "seed": draw.seed,
        "n_samples": draw.n_samples,
        **{column_name(key): value for key, value in cell.settings.items()},
        **{f"dataset.{key}": value for key, value in draw.settings.items()},
        "part": draw.part or None,
        "group": draw.group or None,
        "cell": cell.key,
        "data": draw.digest,
    }


def _column(values: list[Any]) -> Any:
    """Whole numbers, reals, truth values or else text, with blanks where a value is None."""
    types = {type(value) for value in values if value is not None}
    for allowed, dtype in (({int}, "Int64"), ({int, float}, "Float64"), ({bool}, "boolean")):
        if types and types <= allowed:
            return pd.array(values, dtype)
    return pd.array([None if value is None else _text(value) for value in values], "string")


def _text(value: Any) -> str:
    return json.dumps(value, default=str) if isinstance(value, list | tuple | dict) else str(value)


def summarise(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each method and setting, over its repeats; `count` is of the cells that are ok.

    A suite is summarised over all its members, and over each of its groups.
    """
    keys = ["dataset", "method", *setting_columns(table)]
    if "group" in table:
        keys.insert(1, "group")
        table = pd.concat([table.assign(group="all"), table.sort_values("group", kind="stable")])
    table = table.assign(
        ok=table["status"] == "ok",
        failed=table["status"] != "ok",
        unconverged=~table["converged"].fillna(True),
    )
    statistics = {
        f"{measure}_{statistic}": (measure, statistic)
        for measure in (*SCORES, "seconds")
        for statistic in ("mean", "std")
    }
    summary = table.groupby(keys, sort=False, dropna=False).agg(
        **statistics,
        accuracy_median=("accuracy", "median"),
        count=("ok", "sum"),
        failed=("failed", "sum"),
        unconverged=("unconverged", "sum"),
    )
    return summary.astype(_SUMMARY_TYPES).reset_index()
