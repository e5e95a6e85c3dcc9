"""The Markdown pages of `lglrr reproduce`."""

from collections.abc import Mapping
from dataclasses import astuple

import pandas as pd

from lglrr_cli.report.tables.markup import markdown_table
from lglrr_cli.report.tables.overview import percent_text
from lglrr_cli.reproduce.expectations import Expectations
from lglrr_cli.reproduce.verdicts import NO_DATA, Verdict, claim_verdicts, figure_verdicts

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
    return "\n\n".join(text.strip() for text in paragraphs if text) + "\n"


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
    return "\n\n".join(text.strip() for text in paragraphs) + "\n"


def _table(verdicts: list[Verdict], *titles: str) -> str:
    columns = [*titles, "verdict", "measured", "source"]
    return markdown_table(pd.DataFrame(map(astuple, verdicts), columns=columns))
