"""A table of text as Markdown and as LaTeX, in which users' text stays text."""

import re
from collections.abc import Callable

import pandas as pd

from lglrr_cli.words import is_numeric

_MARKDOWN_SPECIALS = re.compile(r"[\\`*_\[\]<>|$&~]")
_LATEX = str.maketrans(
    {
        **{special: f"\\{special}" for special in "&%$#_{}"},
        # After the `\\` of the row above, a bare [ or * would be read as its argument.
        **{special: f"{{{special}}}" for special in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def markdown_text(text: str) -> str:
    return _MARKDOWN_SPECIALS.sub(r"\\\g<0>", " ".join(text.split()))


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def markdown_table(table: pd.DataFrame) -> str:
    header, *rows = _rows(table, markdown_text)
    rule = ["---:" if is_numeric(table[column]) else "---" for column in table]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def latex_table(table: pd.DataFrame) -> str:
    header, *rows = (" & ".join(row) + r" \\" for row in _rows(table, latex_text))
    alignment = "".join("r" if is_numeric(table[column]) else "l" for column in table)
    lines = [
        r"% Needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _rows(table: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    return [list(map(escape, row)) for row in (table.columns, *table.to_numpy())]
