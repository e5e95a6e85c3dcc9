"""The look of the figures, and their layout.

Panels are fixed in inches, and the figure grows around them. Matplotlib's layout engines shrink
the panels instead, until the ticks that were chosen for their size overlap.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from lglrr_cli.report.figures.labels import short, text_width
from lglrr_cli.report.tables.comparison import Example
from lglrr_cli.report.tables.overview import percent_text

INK, SOFT, RULE = "#1c2430", "#566070", "#dde2e8"
STYLE = {
    "font.size": 9,
    "text.parse_math": False,  # Names are users' text.
    "text.color": INK,
    "axes.titlesize": 9.5,
    "axes.titley": 1.0,  # Or each drawing would measure the axes for it.
    "axes.edgecolor": SOFT,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 5.5,
    **{f"{axis}tick.color": SOFT for axis in "xy"},
    **{f"{axis}tick.labelsize": 8 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}
# Okabe and Ito's colours for colour-blind readers, without the yellow, which is faint on white.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^DvPX*<>"
_LEGEND_ROW = 0.2


@dataclass(frozen=True)
class Plot:
    figure: Figure
    title: str
    caption: str


class Grid:
    """Panels of one size, row by row. Each has its own margins: left, bottom, right and top."""

    def __init__(
        self,
        count: int,
        columns: int,
        size: tuple[float, float],
        margins: tuple[float, float, float, float],
        aside: float = 0,
        least_height: float = 0,
    ) -> None:
        rows = ceil(count / columns)
        self._columns, self._size, self._margins = ceil(count / rows), size, margins
        left, bottom, right, top = margins
        self._step = left + size[0] + right, bottom + size[1] + top
        self._edge = self._columns * self._step[0]
        self._extent = self._edge + aside, max(rows * self._step[1], least_height)
        self.figure = Figure(self._extent)

    def panel(self, index: int, **options: Any) -> Any:
        row, column = divmod(index, self._columns)
        x = column * self._step[0] + self._margins[0]
        return self._axes(x, row * self._step[1] + self._margins[3], *self._size, **options)

    def chart(self, index: int) -> Any:
        axes = self.panel(index)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y")
        return axes

    def legend(self, handles: Sequence[Any], labels: Sequence[str]) -> None:
        corner = self._edge / self._extent[0], 1 - self._margins[3] / self._extent[1]
        legend = self.figure.legend(
            handles, ["-"] * len(handles), loc="upper left", bbox_to_anchor=corner, borderpad=0
        )
        # Set afterwards, because some versions leave out a label that starts with `_`.
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set_text(label)

    def colour_bar(self, colours: ScalarMappable, label: str, **options: Any) -> None:
        axes = self._axes(self._edge + 0.05, self._margins[3], 0.12, self._size[1])
        self.figure.colorbar(colours, axes, label=label, **options)

    def _axes(self, x: float, y: float, width: float, height: float, **options: Any) -> Any:
        """Placed by its upper left corner, from that of the figure."""
        across, down = self._extent
        box = x / across, 1 - (y + height) / down, width / across, height / down
        return self.figure.add_axes(box, **options)


def legend_room(labels: Sequence[str]) -> dict[str, float]:
    """The arguments of `Grid` that leave room for this legend."""
    return {
        "aside": 0.75 + text_width(labels) * 9 / 8,
        "least_height": 0.4 + _LEGEND_ROW * len(labels),
    }


def mark(index: int) -> dict[str, str]:
    """A colour and a marker. The pair is unique among the first 70."""
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def fit_percent(axes: Any) -> None:
    """End the vertical axis near 0 and 100, and keep it from magnifying a tie."""
    low, high = axes.get_ylim()
    high = min(high, 100)
    low = max(min(low, high - 5), -2)
    axes.set_ylim(low, high + 0.05 * (high - low))


def multiples(count: int) -> tuple[int, float]:
    """The columns for this many square panels, and their side."""
    return (3, 2.3) if count in (1, 2, 3, 5, 6, 9) else (4, 1.7)


def title(axes: Any, example: Example, length: float) -> None:
    """The method above a panel of `length` inches, and below its name the swept settings."""
    letters = int(length / 0.075)
    axes.set_title(short(example.row["method"], letters), pad=17).set_y(1)  # 3D axes lower it.
    details = [example.setting]
    if pd.notna(accuracy := example.row["accuracy"]):
        details.insert(0, f"{percent_text(accuracy)}%" + ("" if example.setting else " accuracy"))
    text = short(" · ".join(filter(None, details)), int(length / 0.058))
    place = {"xycoords": "axes fraction", "xytext": (0, 5), "textcoords": "offset points"}
    axes.annotate(text, (0.5, 1), **place, ha="center", size=7.5, color=SOFT)
