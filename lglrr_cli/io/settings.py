"""What users can say about how to read their files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from lglrr_cli.errors import InputError
from lglrr_cli.parameters import PYTHON_ONLY, allowed
from lglrr_cli.samples import NO_CODING, Coding, Kind


def _as_columns(value: Any) -> Any:
    """A list from one number, or from text with commas."""
    if isinstance(value, str):
        return [name for part in value.split(",") if (name := part.strip("[] "))]
    return [value] if isinstance(value, int) else value


Columns = Annotated[tuple[str | int, ...], BeforeValidator(_as_columns)]


@dataclass(frozen=True, kw_only=True)
class Settings:
    path: Path
    """A folder of images, videos or tables, an array file or a table."""
    as_: Literal[Kind, "pixels"] | None = None
    """What a sample is; by default as the files suggest."""
    truth: str | int | None = None
    """The column, key or file of true classes."""
    truth_column: str | int | None = None
    """The column or key within a truth file that has several."""
    key: str | None = None
    """The array, sheet or view (X.2) to read; a pattern such as clip* reads all matches."""
    transpose: bool | None = None
    """Samples lie along the last axis; by default the file's classes or names decide."""
    axis: int | None = None
    """The axis along which samples lie, from 0; -1 is the last. For pixels, the bands' axis."""
    frames_axis: int | None = None
    """The axis along which a set's frames lie, from 0; -1 is the last."""
    recording: Columns = ()
    """The column that names each row's recording, in a table with a frame in each row."""
    categories: Columns = ()
    """Columns of categories to use as features, by name or number, or all."""
    ignore: Columns = ()
    """Columns to leave out, by name or number from 1, such as age,3."""
    header: bool | None = None
    """Whether a table's first row names the columns."""
    decimal: Literal["point", "comma"] | None = None
    """A table's decimal mark."""
    encoding: str | None = None
    """The text files' encoding, if not UTF-8, UTF-16 or Windows-1252."""
    window: Annotated[int | None, allowed(ge=1)] = None
    """Cut each video into sets of this many frames, which `cluster` joins into scenes."""
    skip_bad: bool = False
    """Give unreadable samples the label -1 and go on."""
    allows_nan: bool = field(default=False, metadata=PYTHON_ONLY)
    """NaN and empty cells are missing entries, which are left as they are."""
    coding: Coding = field(default=NO_CODING, metadata=PYTHON_ONLY)
    """That of an earlier file, which this one is to match."""
    as_stored: bool = field(default=False, metadata=PYTHON_ONLY)
    """The numbers stay as they are: no gap is filled, and none is taken for a mark of no data."""

    @property
    def stated_axis(self) -> int | None:
        """The samples' axis, if `axis` or `transpose` gives it."""
        if self.transpose is None:
            return self.axis
        self.refuse("axis", because="transpose says where the samples lie")
        return -1 if self.transpose else 0

    def refuse(self, *keys: str, because: str) -> None:
        """Refuse those of `keys` that are set, as they would have no effect."""
        for key in keys:
            if getattr(self, key) not in (None, ()):
                raise InputError(f"{key} has no effect, as {because}; leave it out")
