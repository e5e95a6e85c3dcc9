"""Tables and figures inside a two-column paper."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from lglrr_cli.report.figures import write_figures
from lglrr_cli.report.tables.latex import fits_a_page, latex_tables
from lglrr_cli.report.tables.table import TableCell, TextTable
from lglrr_cli.report.tables.view import views

LETTERS = "".join(map(chr, [*range(33, 0x250), *range(0x370, 0x420), *range(0x2010, 0x20A0)]))


def table_of(methods, datasets):
    row = [TableCell("100.0 ± 10.0", True, "†↓")] * len(datasets)
    rows = [[TableCell(method, marks="*"), *row] for method in methods]
    return TextTable(["method", *datasets], rows, title="λ & co", notes=[f"* On {datasets[0]}."])


def test_a_figure_embeds_truetype_fonts(suite, tmp_path):
    write_figures(views(suite, suite.comparison()), tmp_path / "figures")
    for path in (tmp_path / "figures" / f"{name}.pdf" for name in ("time", "confusion")):
        assert b"/FontFile2" in path.read_bytes() and b"/Type3" not in path.read_bytes()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_tables_of_any_size_and_text_compile_and_fit():
    methods = ["λ-small", "W" * 70, "[a] *b*", "a name that goes on and on and on and on"]
    many = [f"data set number {index}" for index in range(16)]
    floats = {
        "table": table_of(methods, ["ℓ₁", "x" * 150]),
        "table*": table_of(methods, many),
        "": table_of(re.findall(".{1,12}", LETTERS), many[:9]),
    }
    body = ""
    for number, (kind, table) in enumerate(floats.items()):
        Path(f"t{number}.tex").write_text(latex_tables([table]), "ascii")
        assert fits_a_page([table]) == bool(kind)
        inside = rf"\begin{{{kind}}}\caption{{Ours}}\input{{t{number}}}\end{{{kind}}}"
        body += inside if kind else rf"\input{{t{number}}}"
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
    Path("paper.tex").write_text(rf"{preamble}\begin{{document}}Text.{body}\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert not re.search(
        "Overfull|too large|Missing character", Path("paper.log").read_text("latin-1")
    )
