"""What users can say about their files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, NonNegativeInt, PositiveInt
from pydantic_core import PydanticCustomError

from lglrr_cli.datasets.loader import height_width
from lglrr_cli.io.pictures import Size
from lglrr_cli.errors import InputError
from lglrr_cli.parameters import allowed, parameters
from lglrr_cli.samples import Kind

DEFAULT_SIZE = (32, 32)


def _pixels(form: str, *counts: int) -> BeforeValidator:
    """Takes a list of as many whole numbers as one of `counts`, or text such as 24x32."""

    def parse(value: Any) -> Any:
        if value is None:
            return None
        parts = re.split(r"\s*[x,:]\s*|\s+", str(value).lower().strip("[]() "))
        if len(parts) not in counts or not all(map(str.isdecimal, parts)):
            raise PydanticCustomError("pixels", "should be {form}, in pixels", {"form": form})
        return parts if len(parts) > 1 else parts[0]

    return BeforeValidator(parse)


def _slice_text(value: Any) -> Any:
    """YAML reads `1:` as a mapping, and a lone number is to get the message about slices."""
    if isinstance(value, dict) and list(value.values()) == [None]:
        return f"{next(iter(value))}:"
    return str(value) if isinstance(value, int) else value


@dataclass(frozen=True, kw_only=True)
class Settings:
    path: Path
    """A folder of images or videos, an array file or a table."""
    as_: Kind | None = None
    """What a sample is; by default as the files suggest."""
    truth: str | int | None = None
    """The column, key or file of true classes."""
    truth_column: str | int | None = None
    """The column or key within a truth file that has several."""
    key: str | None = None
    """The array to read; a pattern such as clip* makes each match a sample."""
    transpose: bool | None = None
    """Samples lie along the last axis; by default the truth's length decides."""
    ignore: tuple[str | int, ...] | str | int = ()
    """Columns to leave out, by name or number from 1."""
    header: bool | None = None
    """Whether a table's first row names the columns."""
    decimal: Literal["point", "comma"] | None = None
    """A table's decimal mark."""
    encoding: str | None = None
    """The text files' encoding, if not UTF-8, UTF-16 or Windows-1252."""
    size: Annotated[PositiveInt | tuple[PositiveInt, PositiveInt] | None, _pixels("one whole number, or a height and a width such as 24x32", 1, 2)] = None
    """Pixels a side, or [height, width]; by default 32 for image and video files."""
    crop: Annotated[tuple[NonNegativeInt, PositiveInt, NonNegativeInt, PositiveInt] | None, _pixels("four whole numbers: top, bottom, left, right", 4)] = None
    """[top, bottom, left, right] in pixels, cut out before resizing."""
    frames: Annotated[str | None, BeforeValidator(_slice_text)] = None
    """The frames of each set, as start:stop:step from 0."""
    window: Annotated[int | None, allowed(ge=1)] = None
    """Cut each video into sets of this many frames."""
    skip_bad: bool = False
    """Give unreadable samples the label -1 and go on."""

    def __post_init__(self) -> None:
        if self.frames and not re.fullmatch(r"(-?\d+)?:(-?\d+)?(:([1-9]\d*)?)?", self.frames):
            raise InputError(
                f"frames is '{self.frames}', but should be start:stop:step, such as 1: or 0:100:2"
            )
        if self.crop and (self.crop[0] >= self.crop[1] or self.crop[2] >= self.crop[3]):
            raise InputError(f"crop {list(self.crop)} is empty; give top, bottom, left, right")

    @property
    def frame_slice(self) -> slice:
        return slice(*(int(part) if part else None for part in (self.frames or ":").split(":")))

    @property
    def frame_size(self) -> Size | None:
        return height_width(self.size)

    @property
    def ignored(self) -> tuple[str | int, ...]:
        return self.ignore if isinstance(self.ignore, tuple) else (self.ignore,)

    def refuse(self, *keys: str, because: str) -> None:
        """Refuse those of `keys` that are set, as they would have no effect."""
        for key in keys:
            if getattr(self, key) != parameters(Settings)[key].default:
                raise InputError(f"{key} has no effect, as {because}; leave it out")


@dataclass(frozen=True)
class Purpose:
    """What the samples are for. It settles some readings that the files alone leave open."""

    kinds: tuple[Kind, ...] = ("vectors", "images", "sets", "bases")
    n_clusters: int | None = None

    def choose(self, readings: dict[Kind, str], what: str) -> Kind:
        """The one of `readings` that the method takes."""
        fitting = [kind for kind in readings if kind in self.kinds]
        if len(fitting) == 1:
            return fitting[0]
        options = ", or ".join(f"--as {kind} for {meaning}" for kind, meaning in readings.items())
        raise InputError(f"{what} can be read in several ways; give {options} (in a config, 'as')")
