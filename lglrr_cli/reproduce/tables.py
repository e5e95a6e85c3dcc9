"""An experiment's reference table: each method's best setting, and its default beside it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from lglrr_cli.experiment.comparison.comparison import setting_text
from lglrr_cli.experiment.results import Results

# Added to the label of a tuned entry's copy, which has the method's default parameters.
DEFAULT_SUFFIX = " (default)"
_TEXT_COLUMNS = ("data", "group", "method", "setting")
# The values of a leaderboard's column `group`, and what each means.
LEADERBOARD_GROUPS = {
    "defaults": "At their defaults, most of which were chosen with the labels of these data sets",
    "no-labels": "Tuned without labels, by the criterion",
    "other-datasets": "Tuned on the labels of the other data sets",
    "labels": "Tuned on labels, which overstates what a user gets",
}


def describe(settings: Mapping[str, Any], keys: Iterable[str]) -> str:
    """Without the keys that have no value, such as `keep_mass` under another affinity."""
    texts = {key.removeprefix("dataset."): setting_text(settings[key]) for key in keys}
    return "; ".join(f"{key}={text}" for key, text in texts.items() if text)


def paper_table(results: Results) -> pd.DataFrame:
    """A row for each setting of the data and each method. Accuracies are in percent.

    `setting` is the method's best, as the report chooses it, which makes it tuned on labels. A
    failed cell scores zero, so that failing on a hard draw is no advantage.
    """
    comparison = results.comparison()
    swept = {method: results.swept(method) for method in comparison.methods}

    def described(rows: pd.DataFrame) -> pd.MultiIndex:
        triples = []
        for row in rows.to_dict("records"):
            of_data = [key for key in swept[row["method"]] if key.startswith("dataset.")]
            own = [key for key in swept[row["method"]] if key not in of_data]
            triples.append((describe(row, of_data), row["method"], describe(row, own)))
        return pd.MultiIndex.from_tuples(triples, names=["data", "method", "setting"])

    index = described(results.table)
    cells = results.table.fillna({"accuracy": 0.0}).assign(**index.to_frame(index=False))
    cells = cells.loc[comparison.cells.index]
    parts = [cells.assign(group="")]
    if "group" in cells:
        parts.append(cells.sort_values("group", kind="stable"))
    groups = pd.concat(parts).groupby(list(_TEXT_COLUMNS), sort=False)
    table = pd.DataFrame(
        dict(zip(_TEXT_COLUMNS, keys, strict=True)) | _statistics(rows) for keys, rows in groups
    )
    scores = table.set_index(["data", "group", "method"])["accuracy"]
    table = table[~table["method"].str.endswith(DEFAULT_SUFFIX)]
    untuned = zip(table["data"], table["group"], table["method"] + DEFAULT_SUFFIX, strict=True)
    return table.assign(default_accuracy=scores.reindex(list(untuned)).to_numpy()).round(2)


def leaderboard_table(results: Results) -> pd.DataFrame:
    """A table whose groups are the ways to choose a setting."""
    rows = []
    for group in LEADERBOARD_GROUPS:
        cells = results.comparison("labels" if group == "defaults" else group).cells
        for (dataset, label), own in cells.groupby(["dataset", "method"], sort=False):
            swept = results.swept(label)
            belongs = not swept if group == "defaults" else not label.endswith(DEFAULT_SUFFIX)
            if belongs:
                method, setting = label.removesuffix(DEFAULT_SUFFIX), describe(own.iloc[0], swept)
                keys = {"data": dataset, "group": group, "method": method, "setting": setting}
                rows.append(keys | _statistics(own.fillna({"accuracy": 0.0})))
    return pd.DataFrame(rows).round(2)


def by_setting(table: pd.DataFrame) -> pd.DataFrame:
    """A leaderboard with a row for each data set and setting, which joins the method's label."""
    methods = (table["method"] + " " + table["setting"]).str.strip()
    return table.assign(method=methods, setting="", group="").drop_duplicates(["data", "method"])


def _statistics(rows: pd.DataFrame) -> dict[str, float]:
    percent = 100 * rows["accuracy"].astype(float)
    counts = rows.reindex(columns=["n_iter_", "blocks_"]).astype(float).mean()
    return {
        "accuracy": percent.mean(),
        "std": percent.std(),
        "median": percent.median(),
        "cells": len(rows),
        "failed": int((rows["status"] != "ok").sum()),
        "unconverged": int((~rows["converged"].fillna(True)).sum()),
        "iterations": counts["n_iter_"],
        "blocks": counts["blocks_"],
    }


def read_paper_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=dict.fromkeys(_TEXT_COLUMNS, str)).fillna(
        dict.fromkeys(_TEXT_COLUMNS, "")
    )


def drifts(reference: pd.DataFrame, measured: pd.DataFrame, tolerance: float) -> list[str]:
    """The rows of `reference` that were not measured again within `tolerance` points."""
    keys = ["data", "group", "method"]
    both = reference.merge(measured, "left", on=keys, suffixes=("", "_now"))
    holds = ((both["accuracy_now"] - both["accuracy"]).abs() <= tolerance) & (
        both["failed_now"] <= both["failed"]
    )
    return [
        f"{' '.join(filter(None, row[keys]))}: {row['accuracy_now']:.2f}% with "
        f"{row['failed_now']:.0f} failed cells, recorded {row['accuracy']:.2f} ± {tolerance:g}"
        for _, row in both[~holds].iterrows()
    ]
