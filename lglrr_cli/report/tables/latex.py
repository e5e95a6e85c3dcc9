"""Tables as LaTeX that fits a column, or else a page, of a two-column paper.

Long text is wrapped, and a table that is too wide or too long is cut into pieces. Sizes are
estimates in points, at `\\footnotesize`; TeX itself shrinks a piece that is still too wide.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from textwrap import wrap

from lglrr_cli.report.tables.latex_text import latex_text
from lglrr_cli.report.tables.table import TableCell, TextTable, all_notes

# A little over a real column and page, as shrinking by a tenth does no harm.
_COLUMN_WIDTH, _PAGE_WIDTH, _PAGE_HEIGHT = 280, 520, 520
_LINE, _RULES, _DIGIT, _PADDING = 9.5, 18, 4.3, 10
_LETTERS_OF_KEY, _LETTERS_OF_TITLE = 32, 13
_OPENING = r"""\begingroup\footnotesize\setlength{\tabcolsep}{5pt}%
\providecommand{\resizebox}[3]{#3}%
\providecommand{\lglrrfit}[1]{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}}%
\centering"""
# So that the file also works where it has been put inside a float.
_FLOAT = r"\ifcsname @captype\endcsname\else\begin{table*}\def\lglrrend{\end{table*}}\fi"
_END_OF_FLOAT = r"\csname lglrrend\endcsname"


@dataclass(frozen=True)
class _Piece:
    code: str
    width: float
    height: float


def latex_tables(tables: Sequence[TextTable]) -> str:
    """For a `table` or `table*` of the user's; if longer than a page, with floats of its own."""
    pages: list[list[_Piece]] = [[]]
    room = _PAGE_HEIGHT - _notes_height(tables)
    for piece in (piece for table in tables for piece in _pieces(table, room)):
        if pages[-1] and sum(one.height for one in pages[-1]) + piece.height > room:
            pages.append([])
        pages[-1].append(piece)
    bodies = [_body(page, all_notes(tables)) for page in pages]
    if len(pages) > 1:
        place = f"outside any float: it makes {len(pages)} of its own"
        bodies = [f"{_FLOAT}\n{body}{_END_OF_FLOAT}\n" for body in bodies]
    elif max(piece.width for piece in pages[0]) <= _COLUMN_WIDTH:
        place = "inside a table"
    else:
        place = "inside a table*"
    return f"% Needs \\usepackage{{booktabs,graphicx}}. \\input it {place}.\n" + "".join(bodies)


def fits_a_page(tables: Sequence[TextTable]) -> bool:
    room = _PAGE_HEIGHT - _notes_height(tables)
    return sum(piece.height for table in tables for piece in _pieces(table, room)) <= room


def _body(pieces: Sequence[_Piece], notes: Sequence[str]) -> str:
    lines = [_OPENING, "\\par\\medskip\n".join(piece.code for piece in pieces).rstrip()]
    if notes:
        lines += [r"\par\smallskip\scriptsize\raggedright", *map(latex_text, notes)]
    return "\n".join([*lines, r"\par\endgroup"]) + "\n"


def _notes_height(tables: Sequence[TextTable]) -> float:
    return _LINE * ceil(len(" ".join(all_notes(tables))) / 70)


def _pieces(table: TextTable, room: float) -> Iterator[_Piece]:
    is_numeric = table.numeric
    header = [
        _lines(title, _LETTERS_OF_TITLE if numeric else _LETTERS_OF_KEY)
        for title, numeric in zip(table.header, is_numeric, strict=True)
    ]
    texts = [[_lines(entry.text, _LETTERS_OF_KEY) for entry in row] for row in table.rows]
    widths = [
        _PADDING + max(_width(line) for row in (header, *texts) for line in row[column])
        for column in range(len(header))
    ]
    for columns in _columns(widths, table.n_keys):
        width, sides = sum(widths[j] for j in columns), ["lr"[is_numeric[j]] for j in columns]
        title = _lines(table.title, int(width / _DIGIT)) if table.title else []
        top = _RULES + _LINE * (len(title) + max(len(header[j]) for j in columns))
        heights = [_LINE * max(len(row[j]) for j in columns) for row in texts]
        for rows in _runs(heights, room - top):
            lines = [rf"\lglrrfit{{\begin{{tabular}}{{{''.join(sides)}}}"]
            lines += [
                rf"\multicolumn{{{len(columns)}}}{{l}}{{\itshape {latex_text(line)}}} \\"
                for line in title
            ]
            titles = [
                _stacked(header[j], side, "b") for j, side in zip(columns, sides, strict=True)
            ]
            lines += [r"\toprule", _row(titles), r"\midrule"]
            lines += [_row([_entry(table.rows[i][j], texts[i][j]) for j in columns]) for i in rows]
            lines += [r"\bottomrule", "\\end{tabular}}%\n"]
            yield _Piece("\n".join(lines), width, top + sum(heights[i] for i in rows))


def _columns(widths: Sequence[float], n_keys: int) -> list[list[int]]:
    """The columns of each piece, shared out evenly. Each piece repeats the keys."""
    room, values = max(_PAGE_WIDTH - sum(widths[:n_keys]), _COLUMN_WIDTH), widths[n_keys:]
    count = len(_runs(values, room))
    while room > sum(values) / count and len(_runs(values, room - _PADDING)) == count:
        room -= _PADDING
    return [[*range(n_keys), *(n_keys + j for j in run)] for run in _runs(values, room)]


def _runs(sizes: Sequence[float], limit: float) -> list[list[int]]:
    """Consecutive positions whose sizes add up to at most `limit`."""
    runs: list[list[int]] = [[]]
    for index, size in enumerate(sizes):
        if runs[-1] and sum(sizes[i] for i in runs[-1]) + size > limit:
            runs.append([])
        runs[-1].append(index)
    return runs


def _lines(text: str, letters: int) -> list[str]:
    """Only a word that is too long for any column is cut."""
    longest = max(map(len, text.split()), default=0)
    return wrap(text, max(letters, min(longest, _LETTERS_OF_KEY))) or [""]


def _width(line: str) -> float:
    return _DIGIT * sum(
        0.6 if c in " .,ijlt" else 1 if c.isascii() and not c.isupper() else 1.5 for c in line
    )


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _entry(entry: TableCell, lines: Sequence[str]) -> str:
    marks = latex_text(entry.marks).replace("$", "")
    text = _stacked(lines, "l", "t", rf"\rlap{{$^{{{marks}}}$}}" if marks else "")
    return rf"\textbf{{\boldmath {text}}}" if entry.is_best else text


def _stacked(lines: Sequence[str], side: str, baseline: str, end: str = "") -> str:
    text = r"\\".join(map(latex_text, lines)) + end
    if len(lines) == 1:
        return text
    return rf"\begin{{tabular}}[{baseline}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
