"""The figures of a run. Each function gives None where the run has nothing for it to show."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path

from matplotlib import style

from lglrr_cli.report.comparison import Comparison
from lglrr_cli.report.figures.canvas import STYLE, Plot
from lglrr_cli.report.figures.convergence import convergence
from lglrr_cli.report.figures.curves import curves
from lglrr_cli.report.figures.heat_maps import heat_maps
from lglrr_cli.report.figures.matrices import affinities, confusions
from lglrr_cli.report.figures.points import points
from lglrr_cli.report.figures.timing import accuracy_against_time
from lglrr_cli.report.pages import write_bytes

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
    """Write each as PNG and PDF, and remove those of earlier results that no longer apply."""
    folder.mkdir(parents=True, exist_ok=True)
    drawn = []
    with style.context(["default", STYLE]), warnings.catch_warnings():
        # A letter that the font lacks becomes a box, and the page's tables have the name whole.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, draw in FIGURES.items():
            if plot := draw(comparison):
                drawn.append(_save(plot, name, folder))
            else:
                for suffix in _METADATA:
                    (folder / f"{name}.{suffix}").unlink(missing_ok=True)
    return drawn


def _save(plot: Plot, name: str, folder: Path) -> Drawn:
    contents = {suffix: io.BytesIO() for suffix in _METADATA}
    for suffix, content in contents.items():
        plot.figure.savefig(content, format=suffix, dpi=_DPI, metadata=_METADATA[suffix])
        write_bytes(content.getvalue(), folder / f"{name}.{suffix}")
    width = round(plot.figure.get_figwidth() * _PAGE_DPI)
    return Drawn(name, plot.title, plot.caption.strip(), contents["png"].getvalue(), width)
