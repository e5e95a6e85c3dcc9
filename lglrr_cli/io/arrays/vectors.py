"""What the vectors beside an array tell: how many samples it has, their names and classes."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays.files import as_column, may_be_samples
from lglrr_cli.io.names import OBS_NAMES, is_class_title, is_name_title, speaks_of_classes
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.truth import read_truth

Columns = dict[str, list[Any]]

_Y = re.compile(r"(.*/|(train|test|val)_)?y(_(train|test|val|true))?", re.I)
_OF_SAMPLES = re.compile(r"barcode|file|path|sample|obs_", re.I)
_OF_FEATURES = re.compile(
    r"feat|gene|(?<![a-z])(var|col|dim)|attr|band|channel|vocab|mask|numeric|categorical|selected",
    re.I,
)
_OF_A_PART = re.compile(r"train|test|val|\d|/", re.I)


@dataclass(frozen=True)
class Vectors:
    """A file's vectors. `own` are those that go with the samples. `truth` names one of `columns`,
    a column of the samples or a file, if the user or a usual name such as gnd says so."""

    columns: Columns
    own: Columns
    truth: str | None
    settings: Settings

    @classmethod
    def beside(cls, keys: list[str], variables: dict[str, Any], settings: Settings) -> Self:
        """Those beside the samples, which are the variables `keys`."""
        others = {name: value for name, value in variables.items() if name not in keys}
        found = {name: as_column(value) for name, value in others.items()}
        columns = {name: values for name, values in found.items() if values is not None}
        own, rivals = columns, [value for value in others.values() if may_be_samples(value)]
        if rivals and OBS_NAMES not in variables:
            shape = _shape(variables[keys[0]])
            taken = {size for rival in rivals if _shape(rival) != shape for size in _shape(rival)}
            own = {k: v for k, v in columns.items() if _goes_with(k, keys[0], len(v) in taken)}
        truth = _usual_truth(own) if settings.truth is None else str(settings.truth)
        if truth:
            spellings = (truth.lstrip("/"), truth.lstrip("/").removeprefix("obs/"))
            truth = next((name for name in spellings if name in found), truth)
        if truth in found and truth not in columns:
            raise InputError(f"'{truth}' in {settings.path} is no list; save one class a sample")
        return cls(columns, own, truth, settings)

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
        return [k for k, v in self.own.items() if speaks_of_classes(k) and _are_classes(v)]

    def _names(self) -> list[str]:
        return [
            key
            for key, values in self.own.items()
            if is_name_title(key) and not _OF_FEATURES.search(key)
            if len(set(values)) == len(values)
        ]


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


def _are_classes(values: list[Any]) -> bool:
    """Whether they are a few texts or whole numbers, each used twice on average."""
    distinct = set(values)
    are_whole = all(v != "" if isinstance(v, str) else _is_whole(v) for v in distinct)
    return are_whole and 1 < len(distinct) <= len(values) / 2


def _is_whole(value: Any) -> bool:
    return isinstance(value, int | float) and value % 1 == 0


def _usual_truth(columns: Columns) -> str | None:
    """The one variable with a name such as gnd or y whose values could be classes."""
    keys = [
        key
        for key, values in columns.items()
        if is_class_title(key) or _Y.fullmatch(key)
        if len(set(values)) < len(values) and "" not in values
    ]
    return keys[0] if len(keys) == 1 else None
