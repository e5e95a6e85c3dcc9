"""The summary as people read it: scores in percent, and only the settings that vary."""

from typing import Any

import pandas as pd

from lglrr_cli.experiment.results import Results

_SCORE_TITLES = {"accuracy": "accuracy %", "nmi": "NMI %", "ari": "ARI %"}


def overview(results: Results) -> pd.DataFrame:
    """A table of text, with a row for each method and setting."""
    summary = results.summary
    swept = [key for method in summary["method"].unique() for key in results.swept(method)]
    keys = [*(["group"] if "group" in summary else []), "method", *dict.fromkeys(swept)]
    columns = {key: [setting_text(value) for value in summary[key]] for key in keys}
    for score, title in _SCORE_TITLES.items():
        means, spreads = summary[f"{score}_mean"], summary[f"{score}_std"]
        if means.notna().any():
            columns[title] = list(map(percent_text, means, spreads))
    columns["seconds"] = ["" if pd.isna(s) else f"{s:.2f}" for s in summary["seconds_mean"]]
    for count in ("count", "failed", "unconverged"):
        if count == "count" or summary[count].any():
            columns["cells" if count == "count" else count] = [str(n) for n in summary[count]]
    return pd.DataFrame(columns)


def setting_text(value: Any) -> str:
    if pd.isna(value):
        return ""
    return f"{value:g}" if isinstance(value, float) else str(value)


def percent_text(mean: Any, spread: Any = None) -> str:
    if pd.isna(mean):
        return ""
    return f"{100 * mean:.1f}" + ("" if pd.isna(spread) else f" ± {100 * spread:.1f}")
