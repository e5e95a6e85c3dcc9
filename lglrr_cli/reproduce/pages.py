"""The Markdown pages of `lglrr reproduce`."""

from collections.abc import Mapping
from dataclasses import astuple

import pandas as pd

from lglrr_cli.experiment.comparison.significance import mean_ranks
from lglrr_cli.report.tables.markup import markdown_table
from lglrr_cli.report.tables.overview import percent_text
from lglrr_cli.reproduce.tables import LEADERBOARD_GROUPS
from lglrr_cli.reproduce.verdicts import (
    NO_DATA,
    Expectations,
    Verdict,
    claim_verdicts,
    figure_verdicts,
)

_TUNED = (
    "**Tuned on labels.** A row with a setting shows the best point of that method's grid, chosen "
    "with the same labels that score it. Beside it is the score with those parameters at their "
    "defaults."
)


def readable_table(table: pd.DataFrame) -> pd.DataFrame:
    """The reference table as text, without the columns that are empty."""
    columns = {
        "data": table["data"],
        "group": table["group"].replace("", "all" if table["group"].any() else ""),
        "method": table["method"],
        "accuracy %": map(percent_text, table["accuracy"] / 100, table["std"] / 100),
        "tuned on labels": table["setting"],
        "default %": map(percent_text, table["default_accuracy"] / 100),
        **{
            count: [str(n) if n else "" for n in table[count]]
            for count in ("cells", "failed", "unconverged")
        },
    }
    listed = {title: list(column) for title, column in columns.items()}
    return pd.DataFrame({title: column for title, column in listed.items() if any(column)})


def experiment_page(name: str, expected: Expectations, table: pd.DataFrame) -> str:
    if expected.leaderboard:
        return _leaderboard_page(name, expected, table)
    stand_in = f"This data stands in for {expected.stands_in_for}, and gives no verdict on it."
    paragraphs = [
        f"# {expected.title}",
        f"Written by `lglrr reproduce {name}`. Accuracy is the mean over the cells, with their "
        "standard deviation.",
        stand_in if expected.stands_in_for else "",
        expected.note,
        _TUNED if table["setting"].any() else "",
        markdown_table(readable_table(table)),
        *(f"![{figure}]({name}-{figure}.png)" for figure in expected.figures),
    ]
    return _page(paragraphs)


def leaderboard_overview(table: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean accuracy and mean rank over the data sets, as text, the best first."""
    grids = {group: _by_rank(table, group) for group in LEADERBOARD_GROUPS}
    columns = {
        group: grid.mean(axis=1).map("{:.1f}".format) + mean_ranks(grid.T).map(" ({:.1f})".format)
        for group, grid in grids.items()
    }
    return pd.DataFrame(columns).loc[grids["defaults"].index].reset_index()


def _leaderboard_page(name: str, expected: Expectations, table: pd.DataFrame) -> str:
    paragraphs = [
        f"# {expected.title}",
        f"Written by `lglrr reproduce {name}`. {expected.note}",
        "The first table has the mean accuracy in percent over the data sets, and in brackets the "
        "mean rank. The others are in the order of rank, and † marks a failed cell, which "
        f"scores 0. [{name}.csv]({name}.csv) has the deviations and the chosen settings.",
        markdown_table(leaderboard_overview(table)),
    ]
    for group, title in LEADERBOARD_GROUPS.items():
        text = _by_rank(table, group).map("{:.1f}".format)
        text = text.mask(_by_rank(table, group, "failed") > 0, text + " †")
        paragraphs += [f"## {title}", markdown_table(text.reset_index())]
    return _page(paragraphs)


def _by_rank(table: pd.DataFrame, group: str, column: str = "accuracy") -> pd.DataFrame:
    """A row a method, by mean rank, and a column a data set."""
    rows = table[table["group"] == group]
    order = mean_ranks(rows.pivot(index="data", columns="method", values="accuracy")).sort_values()
    grid = rows.pivot(index="method", columns="data", values=column)
    return grid.loc[order.index, rows["data"].unique()].rename_axis(index="method", columns=None)


def verdict_page(expected: Mapping[str, Expectations], tables: Mapping[str, pd.DataFrame]) -> str:
    experiments = [
        f"- [{name}]({name}.md): {each.title}"
        if name in tables
        else f"- {name}: {each.title} ({NO_DATA})"
        for name, each in expected.items()
    ]
    paragraphs = [
        "# What reproduces",
        "Written by `lglrr reproduce`, from the tables in this folder; *no data* marks what has "
        "none. Accuracies and errors are in percent.",
        "## Claims",
        _table(claim_verdicts(expected, tables), "claim", "says"),
        "## Published figures",
        "A figure is reproduced if our mean error exceeds it by no more than the bracketed margin, "
        "which is ours.",
        _table(figure_verdicts(expected, tables), "figure", "published"),
        "## Experiments",
        "\n".join(experiments),
    ]
    return _page(paragraphs)


def _page(paragraphs: list[str]) -> str:
    return "\n\n".join(text.strip() for text in paragraphs if text) + "\n"


def _table(verdicts: list[Verdict], *titles: str) -> str:
    columns = [*titles, "verdict", "measured", "source"]
    return markdown_table(pd.DataFrame(map(astuple, verdicts), columns=columns))
