"""The report of a run. It is cheap to import, as a run with nothing new draws none."""

from pathlib import Path

from lglrr_cli.experiment.results import Results


def write_report(results: Results, folder: Path) -> None:
    """Write `report.html`, `summary.md`, `summary.tex` and `figures/`, each file atomically."""
    from lglrr_cli.report.comparison import Comparison
    from lglrr_cli.report.figures import write_figures
    from lglrr_cli.report.markup import latex_table, markdown_table
    from lglrr_cli.report.overview import overview
    from lglrr_cli.report.pages import write_text
    from lglrr_cli.report.run_page import run_page

    comparison, table = Comparison(results), overview(results)
    figures = write_figures(comparison, folder / "figures")
    write_text(markdown_table(table), folder / "summary.md")
    write_text(latex_table(table), folder / "summary.tex")
    write_text(run_page(comparison, table, figures), folder / "report.html")
