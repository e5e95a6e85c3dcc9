"""What the vectors beside an array tell: how many samples it has, their names and classes."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, Self

import numpy as np

from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays.variables import as_column, declared_bytes, is_vector, may_be_samples
from lglrr_cli.io.samples.truth import read_truth
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.titles import CLASS_WORD, OBS_NAMES, is_class_title, is_name_title

_Y = re.compile(r"(.*/|(train|test|val)_)?y(_(train|test|val|true))?", re.I)
_OF_SAMPLES = re.compile(r"barcode|file|path|sample|obs_", re.I)
_OF_FEATURES = re.compile(
    r"feat|gene|(?<![a-z])(var|col|dim)|attr|band|channel|vocab|mask|numeric|categorical|selected",
    re.I,
)
_OF_A_PART = re.compile(r"train|test|val|\d|/", re.I)
# The longest path. No name or class takes more.
_BYTES_A_SAMPLE = 4096


@dataclass(frozen=True)
class Vectors:
    """A file's vectors, as `columns`. `own` are those that go with the samples.

    `scalars` are its single whole numbers.
    """

    columns: dict[str, list[Any]]
    own: dict[str, list[Any]]
    settings: Settings
    scalars: dict[str, int] = field(default_factory=dict)

    @classmethod
    def beside(cls, keys: list[str], variables: dict[str, Any], settings: Settings) -> Self:
        """Those beside the samples, which are the variables `keys`.

        Only those are read that are asked for, or that may be the samples' names or classes.
        """
        others = {name: value for name, value in variables.items() if name not in keys}
        truth, first = variable_named(settings.truth, others), variables[keys[0]]
        sizes = {len(keys), *_shape(first), *(first[0].shape if isinstance(first, list) else ())}
        found = {
            name: as_column(value, name)
            for name, value in others.items()
            if name == truth or isinstance(value, list) or _may_describe(name, value, sizes)
        }
        columns = {name: values for name, values in found.items() if values is not None}
        if truth and truth not in columns:
            raise InputError(f"'{truth}' in {settings.path} is no list; save one class a sample")
        own, rivals = columns, [value for value in others.values() if may_be_samples(value)]
        if rivals and OBS_NAMES not in variables:
            shape = _shape(first)
            taken = {size for rival in rivals if _shape(rival) != shape for size in _shape(rival)}
            own = {k: v for k, v in columns.items() if _goes_with(k, keys[0], len(v) in taken)}
        lone = {k: v for k, v in others.items() if isinstance(v, np.ndarray) and v.size == 1}
        scalars = {k: v.item() for k, v in lone.items() if _is_whole(v.item()) and v.item() > 1}
        return cls(columns, own, settings, scalars)

    @cached_property
    def truth(self) -> str | None:
        """One of `columns`, a column of the samples or a file: as stated, or by a usual name."""
        if (stated := self.settings.truth) is not None:
            return variable_named(stated, self.columns) or str(stated)
        keys = [
            key
            for key, values in self.own.items()
            if _is_usual_truth(key) and _are_classes(values, 1)
            if key.lower() != "y" or "x" not in map(str.lower, self.own)  # Then it is a place.
        ]
        return keys[0] if len(keys) == 1 else None

    def fitting(self, sizes: Collection[int]) -> dict[int, str]:
        """Those of `sizes` that the surest kind of vector gives as the number of samples, each
        with such a vector's key."""
        if self.truth in self.columns:
            return {n: self.truth for n in sizes if n == len(self.columns[self.truth])}
        if self.truth and not self.truth.lstrip("-").isdecimal():
            counts = read_truth(self.settings, list(self.columns)).counts
            if fits := [n for n in sizes if n in counts]:
                return {fits[0]: self.truth}
        names = [key for key in self._names() if _OF_SAMPLES.search(key)]
        for keys in (names, self._titled_classes(), self.groupings()):
            if found := {len(self.own[key]): key for key in keys if len(self.own[key]) in sizes}:
                return found
        return {}

    def sides(self, count: int) -> str | None:
        """The names of two scalars that may be the sides of a picture of `count` pixels."""
        pairs = combinations(self.scalars.items(), 2)
        return next((f"{a} x {b}" for (a, m), (b, n) in pairs if m * n == count), None)

    def names(self, count: int) -> str | None:
        """The key of the names of `count` samples."""
        return next((key for key in self._names() if len(self.own[key]) == count), None)

    def classes(self, count: int) -> str | None:
        """`truth`, or else the one vector of `count` whose name speaks of classes."""
        keys = [key for key in self._titled_classes() if len(self.own[key]) == count]
        return self.truth or (keys[0] if len(keys) == 1 else None)

    def groupings(self) -> list[str]:
        """The vectors that could be the samples' classes, whatever they are called."""
        return [k for k, v in self.own.items() if _are_classes(v) and not _OF_FEATURES.search(k)]

    def _titled_classes(self) -> list[str]:
        return [k for k, v in self.own.items() if CLASS_WORD.search(k) and _are_classes(v)]

    def _names(self) -> list[str]:
        return [
            key
            for key, values in self.own.items()
            if is_name_title(key) and not _OF_FEATURES.search(key)
            if len(set(values)) == len(values) or key in (OBS_NAMES, "barcodes")
        ]


def variable_named(wanted: str | int | None, keys: Collection[str]) -> str | None:
    """The one of `keys` that a user means, who may write it as a path in HDF5 or AnnData."""
    name = "" if wanted is None else str(wanted).lstrip("/")
    return next((key for key in (name, name.removeprefix("obs/")) if key in keys), None)


def _is_usual_truth(key: str) -> bool:
    return is_class_title(key) or bool(_Y.fullmatch(key))


def _may_describe(key: str, value: Any, sizes: set[int]) -> bool:
    """Classes of a usual name count at any length, so that a wrong length can be reported."""
    if not is_vector(value) or declared_bytes(value) > _BYTES_A_SAMPLE * max(sizes):
        return False
    return max(value.shape) in sizes or _is_usual_truth(key)


def _shape(value: Any) -> tuple[int, ...]:
    return (len(value),) if isinstance(value, list) else value.shape


def _words(key: str) -> set[str]:
    return set(re.split(r"[ _./-]", key.lower()))


def _goes_with(column: str, key: str, fits_another: bool) -> bool:
    """Among several arrays, test/labels or y_test says nothing about train/X."""
    extra = _words(column) - _words(key)
    if all(word == "y" or is_class_title(word) or is_name_title(word) for word in extra):
        return True
    return not (fits_another or _OF_A_PART.search(column))


def _are_classes(values: list[Any], least_use: int = 2) -> bool:
    """Whether they are a few texts or whole numbers, each used `least_use` times on average."""
    distinct = set(values)
    are_whole = all(v != "" if isinstance(v, str) else _is_whole(v) for v in distinct)
    return are_whole and 1 < len(distinct) <= min(len(values) / least_use, len(values) - 1)


def _is_whole(value: Any) -> bool:
    return isinstance(value, int | float) and value % 1 == 0
