"""The figures of a run. Each function gives None where the run has nothing for it to show."""

import warnings
from dataclasses import dataclass
from pathlib import Path

from matplotlib import style

from lglrr_cli.report.figures.canvas import STYLE, Plot
from lglrr_cli.report.figures.convergence import convergence
from lglrr_cli.report.figures.curves import curves
from lglrr_cli.report.figures.heat_maps import heat_maps
from lglrr_cli.report.figures.matrices import affinities, confusions
from lglrr_cli.report.figures.points import points
from lglrr_cli.report.figures.timing import accuracy_against_time
from lglrr_cli.report.tables.comparison import Comparison

FIGURES = {
    "points": points,
    "sweeps": curves,
    "heat-maps": heat_maps,
    "time": accuracy_against_time,
    "affinity": affinities,
    "confusion": confusions,
    "convergence": convergence,
}
_DPI, _PAGE_DPI = 150, 100
# Without dates and versions, so that the same results give the same bytes.
_METADATA = {"png": {"Software": None}, "pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Drawn:
    """A figure as the page shows it; `width` is in CSS pixels."""

    name: str
    title: str
    caption: str
    png: bytes
    width: int


def write_figures(comparison: Comparison, folder: Path) -> list[Drawn]:
    """Write each that applies as PNG and PDF, into a new `folder`."""
    folder.mkdir()
    with style.context(["default", STYLE]), warnings.catch_warnings():
        # A letter that the font lacks becomes a box, and the page's tables have the name whole.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        plots = ((name, draw(comparison)) for name, draw in FIGURES.items())
        return [_save(plot, folder / name) for name, plot in plots if plot]


def _save(plot: Plot, stem: Path) -> Drawn:
    for suffix, metadata in _METADATA.items():
        plot.figure.savefig(stem.with_suffix(f".{suffix}"), dpi=_DPI, metadata=metadata)
    png, width = stem.with_suffix(".png").read_bytes(), plot.figure.get_figwidth() * _PAGE_DPI
    return Drawn(stem.name, plot.title, plot.caption.strip(), png, round(width))
