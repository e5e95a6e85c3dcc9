"""Labels and ticks that do not overlap, sized without a layout pass."""

from collections.abc import Sequence
from math import ceil, log10
from typing import Any

import numpy as np
from matplotlib.ticker import LogLocator, NullLocator, SymmetricalLogLocator

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LINE_INCHES = 0.125
_MOST_TICKS = 15


class Ticks:
    """Names along an axis of `length` inches: all if they fit, and turned if they have to be."""

    def __init__(self, names: Any, length: float) -> None:
        fitting = min(int(length / _LINE_INCHES), _MOST_TICKS)
        self._step = 1 if len(names) <= fitting else ceil(len(names) / (fitting // 2))
        self._texts, self._length = [short(name, 14) for name in names[:: self._step]], length
        self.width = text_width(self._texts)
        self._is_turned = self.width + 0.02 > length * self._step / len(names)
        # What a horizontal axis needs below it, beyond one line.
        self.room = max(self.width - _LINE_INCHES, 0) if self._is_turned else 0

    def put(self, axis: Any, positions: Any) -> None:
        """Of positions that crowd each other, as those of small classes do, the first is kept."""
        is_across = axis.axis_name == "x"
        inches = self.width + 0.02 if is_across and not self._is_turned else 0.11
        least_gap = inches / self._length * np.ptp(axis.get_view_interval())
        kept: dict[float, str] = {}
        for position, text in zip(positions[:: self._step], self._texts, strict=True):
            if not kept or position - max(kept) >= least_gap:
                kept[position] = text
        rotation = 90 if is_across and self._is_turned else 0
        axis.set_ticks([*kept], [*kept.values()], rotation=rotation)


def text_width(labels: Sequence[str]) -> float:
    """Enough inches for the longest of these tick labels."""
    return max(sum(map(_letter_width, text)) for text in labels)


def _letter_width(letter: str) -> float:
    is_wide = not letter.isascii() or letter.isupper() or letter in "mw%=+<>"
    return 0.088 if is_wide else 0.061


def short(text: object, limit: int = 28) -> str:
    """On one line, and without its middle if long: names tend to differ at an end."""
    line = " ".join(str(text).split())
    return line if len(line) <= limit else f"{line[: limit // 2]}…{line[-((limit - 1) // 2) :]}"


def log_ticks(axis: Any, most: int = 6) -> None:
    """Ticks in plain text for a logarithmic axis whose limits are settled."""
    low, high = axis.get_view_interval()
    if axis.get_scale() == "symlog":
        locator: Any = SymmetricalLogLocator(axis.get_transform())
        locator.set_params(numticks=most)
    else:
        is_narrow = log10(high / low) < most / 3
        locator = LogLocator(subs=(1, 2, 5) if is_narrow else (1,), numticks=most)
    axis.set_major_locator(locator)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(lambda value, _: _number(value))


def _number(value: float) -> str:
    if value <= 0 or 1e-3 <= value < 1e5:
        return f"{value:.4g}" if value < 1000 else f"{value:.0f}"
    digits, exponent = f"{value:.1e}".split("e")
    factor = "" if digits == "1.0" else f"{float(digits):g}·"
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
