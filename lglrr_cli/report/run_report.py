"""The report of a run. It is cheap to import, as a run with nothing new draws none."""

from dataclasses import replace
from pathlib import Path

from lglrr_cli.atomic import write_text
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.results import Results
from lglrr_cli.experiment.results.outputs import REPORT_FILES, OutputFolder
from lglrr_cli.experiment.results.privacy import without_paths


def ensure_report(folder: Path) -> None:
    """Write the report of a run's folder if it has none. New tables retire the old one."""
    if not all((folder / name).exists() for name in ("report.html", "summary.md", "summary.tex")):
        write_report(folder / "results.h5", folder)


def write_report(source: Path, folder: Path) -> None:
    """Write `report.html`, `summary.md`, `summary.tex` and `figures/` for a results file."""
    from lglrr_cli.report.figures import write_figures
    from lglrr_cli.report.pages import is_own_page
    from lglrr_cli.report.run_page import run_page
    from lglrr_cli.report.tables.comparison import Comparison
    from lglrr_cli.report.tables.markup import latex_table, markdown_table
    from lglrr_cli.report.tables.overview import overview

    output, own_results = OutputFolder(folder), folder / "results.h5"
    if own_results.exists() and not own_results.samefile(source):
        raise InputError(f"{folder} holds other results; choose another folder with --out")
    if not is_own_page(folder / "report.html"):  # A copy of a run's folder may lack its record.
        output.refuse_foreign(REPORT_FILES)
    with output.locked(), output.replacing(output.figures()) as staging:
        results = Results.load(source)
        config, cells = without_paths(results.config, results.table)  # Version 0.1 stored them.
        results = replace(results, config=config, table=cells)
        comparison, table = Comparison(results), overview(results)
        figures = write_figures(comparison, staging / "figures")
        write_text(staging / "summary.md", markdown_table(table))
        write_text(staging / "summary.tex", latex_table(table))
        write_text(staging / "report.html", run_page(comparison, table, figures))
