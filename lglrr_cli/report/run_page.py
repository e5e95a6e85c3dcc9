"""The page of a run."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import yaml

from lglrr_cli.report.figures import Drawn
from lglrr_cli.report.pages import render
from lglrr_cli.report.tables.comparison import Comparison, value_text
from lglrr_cli.words import listing

_MOST_ROWS = 1000
_MOST_MESSAGES = 50


def run_page(comparison: Comparison, table: pd.DataFrame, figures: Sequence[Drawn]) -> str:
    """`table` is the overview, which has the summary's index."""
    results = comparison.results
    cells, best = results.table, comparison.best(comparison.data_axes)
    best = best[best["count"] > 0]
    return render(
        "run.html",
        results=results,
        dataset=cells["dataset"].iloc[0],
        sizes=dict.fromkeys(f"{n:,}" for n in cells["n_samples"].agg(["min", "max"])),
        n_parts=cells["part"].nunique() if "part" in cells else 0,
        n_failed=int((cells["status"] != "ok").sum()),
        comparison=comparison,
        missing=comparison.results.planned_cells - len(comparison.results.table),
        table=table,
        best=table.loc[best.index] if comparison.is_tuned else None,
        tuned=[i for i, method in best["method"].items() if comparison.own_axes(method)],
        most_rows=_MOST_ROWS,
        bars=results.summary["accuracy_mean"].dropna().to_dict(),
        figures=figures,
        failures=_messages(comparison, "error"),
        warnings=_messages(comparison, "warning"),
        most_messages=_MOST_MESSAGES,
        thumbnails=_thumbnails(comparison.example_data),
        config=yaml.safe_dump(
            results.config, sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
    )


def _messages(comparison: Comparison, column: str) -> pd.DataFrame:
    """A row for each method and message, with the cells that gave it."""
    rows = []
    for (method, message), cells in comparison.results.table.groupby(
        ["method", column], sort=False
    ):
        keys = [*comparison.axes[method], *(["part"] if "part" in cells else []), "seed"]
        values = {key: [value_text(value) for value in cells[key].unique()] for key in keys}
        where = "; ".join(f"{key} {listing(texts, 5)}" for key, texts in values.items())
        rows.append([method, str(len(cells)), where, message])
    return pd.DataFrame(rows, columns=["method", "cells", "where", "message"])


def _thumbnails(data: dict[str, Any]) -> list[tuple[Any, str, str]]:
    """The pixels, caption and name of each."""
    index = data.get("thumbnail_index", ())
    captions = data.get("truth", data["names"])
    return [
        (pixels, str(captions[i]), data["names"][i])
        for pixels, i in zip(data.get("thumbnails", ()), index, strict=True)
    ]
