"""A leaderboard: methods by data sets, at their defaults and under each kind of tuning."""

import pandas as pd

from lglrr_cli.experiment.comparison.significance import mean_ranks
from lglrr_cli.experiment.results import Results
from lglrr_cli.report.tables.markup import markdown_table
from lglrr_cli.reproduce.expectations import Expectations
from lglrr_cli.reproduce.tables import DEFAULT_SUFFIX, describe, statistics

# The values of the column `group`, and what each means.
_TUNINGS = {
    "defaults": "At their defaults, most of which were chosen with the labels of these data sets",
    "no-labels": "Tuned without labels, by the criterion",
    "other-datasets": "Tuned on the labels of the other data sets",
    "labels": "Tuned on labels, which overstates what a user gets",
}


def leaderboard_table(results: Results) -> pd.DataFrame:
    """A reference table whose groups are the ways to choose a setting."""
    rows = []
    for group in _TUNINGS:
        cells = results.comparison("labels" if group == "defaults" else group).cells
        for (dataset, label), own in cells.groupby(["dataset", "method"], sort=False):
            swept = results.swept(label)
            belongs = not swept if group == "defaults" else not label.endswith(DEFAULT_SUFFIX)
            if belongs:
                method, setting = label.removesuffix(DEFAULT_SUFFIX), describe(own.iloc[0], swept)
                keys = {"data": dataset, "group": group, "method": method, "setting": setting}
                rows.append(keys | statistics(own.fillna({"accuracy": 0.0})))
    return pd.DataFrame(rows).round(2)


def overview(table: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean accuracy and mean rank over the data sets, as text, the best first."""
    grids = {group: _by_rank(table, group) for group in _TUNINGS}
    columns = {
        group: grid.mean(axis=1).map("{:.1f}".format) + mean_ranks(grid.T).map(" ({:.1f})".format)
        for group, grid in grids.items()
    }
    return pd.DataFrame(columns).loc[grids["defaults"].index].reset_index()


def leaderboard_page(name: str, expected: Expectations, table: pd.DataFrame) -> str:
    paragraphs = [
        f"# {expected.title}",
        f"Written by `lglrr reproduce {name}`. {expected.note}",
        "The first table has the mean accuracy in percent over the data sets, and in brackets the "
        "mean rank. The others are in the order of rank, and † marks a failed cell, which "
        f"scores 0. [{name}.csv]({name}.csv) has the deviations and the chosen settings.",
        markdown_table(overview(table)),
    ]
    for group, title in _TUNINGS.items():
        text = _by_rank(table, group).map("{:.1f}".format)
        text = text.mask(_by_rank(table, group, "failed") > 0, text + " †")
        paragraphs += [f"## {title}", markdown_table(text.reset_index())]
    return "\n\n".join(text.strip() for text in paragraphs) + "\n"


def by_setting(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each data set and setting, with the setting as part of the method's label."""
    methods = (table["method"] + " " + table["setting"]).str.strip()
    return table.assign(method=methods, setting="", group="").drop_duplicates(["data", "method"])


def _by_rank(table: pd.DataFrame, group: str, column: str = "accuracy") -> pd.DataFrame:
    """A row a method, by mean rank, and a column a data set."""
    rows = table[table["group"] == group]
    order = mean_ranks(rows.pivot(index="data", columns="method", values="accuracy")).sort_values()
    grid = rows.pivot(index="method", columns="data", values=column)
    return grid.loc[order.index, rows["data"].unique()].rename_axis(index="method", columns=None)
