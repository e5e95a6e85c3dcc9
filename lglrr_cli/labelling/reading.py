"""Reading new files as a model's own were read."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Array, Matrix
from lglrr_cli.datasets.files.reader import Reader
from lglrr_cli.datasets.files.reading import Files
from lglrr_cli.datasets.loader import Purpose
from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays.files import ARRAY_SUFFIXES, open_arrays
from lglrr_cli.io.arrays.variables import is_numeric, loaded, may_be_samples
from lglrr_cli.io.samples.arrays import StoredSamples, lookup
from lglrr_cli.io.samples.axes import Option, array_options, list_options, require_axis
from lglrr_cli.io.samples.cubes import BAND_AXES, cube_key, read_cube
from lglrr_cli.io.samples.folders import Folder, data_folder, scan_folder
from lglrr_cli.io.samples.recordings import has_recordings, recordings_dataset
from lglrr_cli.io.samples.tables import Roles, column_roles, named_columns, table_dataset
from lglrr_cli.io.samples.truth import clean_labels
from lglrr_cli.io.samples.vectors import Vectors, variable_named
from lglrr_cli.io.samples.views import view_axes
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.tables.files import TABLE_SUFFIXES, WORKBOOK_SUFFIXES
from lglrr_cli.io.tables.table import Table, find_column
from lglrr_cli.io.tables.workbooks import has_sheet
from lglrr_cli.io.text import format_suffix
from lglrr_cli.labelling.model_file import Model, Reading
from lglrr_cli.parameters import build, parameters, settings_of
from lglrr_cli.samples import Coding, Dataset, Shape, as_dense, frame_shape
from lglrr_cli.support.words import dimensions


def reading_to_keep(settings: dict[str, Any], dataset: Dataset) -> Reading:
    """What brings new files into the form of `dataset`, which the `settings` of `files` gave."""
    reading = build(Reading, {k: v for k, v in settings.items() if k in parameters(Reading)})
    samples = dataset.samples
    shape = frame_shape(samples.shape, samples.kind)
    if not reading.window:  # With one, the files may hold another kind than the samples are.
        reading = replace(reading, as_="pixels" if dataset.grid else samples.kind)
    if samples.kind != "bases" and len(shape) == 2:
        reading = replace(reading, size=shape, aspect=dataset.aspect)
    if any(source.name == Path(str(reading.truth)).name for source in dataset.sources):
        reading = replace(reading, truth=None)  # That file has the classes of these samples only.
    return replace(
        reading,
        model_axis=dataset.axis,
        model_scales=dataset.view_scales,
        columns=dataset.columns,
        model_categories=dataset.coding.categories,
        model_means=dataset.coding.means,
        model_weights=dataset.coding.weights,
        model_recording=dataset.coding.recording,
    )


def read_for(model: Model, given: dict[str, Any]) -> tuple[Dataset, dict[str, Any]]:
    """The samples that the settings `given` name, and all the settings that they were read with."""
    kind, shape, reading = model.predictor.kind, model.predictor.shape, model.reading
    settings = _inherited(reading, given) | given
    # What the user gives replaces the model's own.
    reading = replace(
        reading,
        key=None if "key" in given else reading.key,
        truth=None if "truth" in given else reading.truth,
        ignore=() if "ignore" in given else reading.ignore,
    )
    reader = _ModelReader(Purpose((kind,)), reading, shape)
    coding = Coding(
        reading.titles, reading.model_categories, reading.model_means, reading.model_weights
    )
    dataset = replace(build(Files, settings), coding=coding, as_stored=reading.as_stored).read(
        reader
    )
    samples, path = dataset.samples, given["path"]
    if (samples.kind, frame_shape(samples.shape, samples.kind)) != (kind, shape):
        cure = "--ignore leaves columns out, and " if kind == "vectors" else ""
        raise InputError(
            f"{path} holds {samples.describe()}, but the model takes {kind} of "
            f"{dimensions(shape)} numbers; {cure}--transpose takes samples from the last axis"
        )
    if len(reading.model_scales) != len(dataset.view_scales):
        raise InputError(
            f"the model joins {len(reading.model_scales)} views, but {path} does not hold as many; "
            "save the new samples as the model's were"
        )
    if reading.titles and dataset.columns != reading.titles:
        dataset = dataset.noting("the columns have no titles, and are taken in the model's order")
    return dataset, settings | reader.applied


def _inherited(reading: Reading, given: dict[str, Any]) -> dict[str, Any]:
    """The model's settings that hold for every file of this type."""
    path = given["path"]
    if path.is_dir():
        path = next(iter(data_folder(path)[1].values()), Path())
    suffix = format_suffix(path)
    keys = ["as", "size", "crop", "aspect", "frames", "window"]
    if suffix in (*TABLE_SUFFIXES, *ARRAY_SUFFIXES) and not {"axis", "transpose"} & set(given):
        keys += ["axis", "transpose"]
    if suffix in ARRAY_SUFFIXES:
        keys += ["frames_axis"]
    if suffix in TABLE_SUFFIXES:
        keys += ["header", "decimal", "encoding"]
    return {k: v for k, v in settings_of(reading).items() if k in keys and v is not None}


@dataclass
class _ModelReader(Reader):
    """Settles what the files leave open by a model's `reading` and the `shape` that it takes.

    The model's `key`, `truth` and `ignore` hold only where the new file has what they name.
    `applied` has those that did.
    """

    reading: Reading
    shape: Shape
    applied: dict[str, Any] = field(default_factory=dict)

    def table(self, settings: Settings) -> Dataset:
        is_workbook = format_suffix(settings.path) in WORKBOOK_SUFFIXES
        if is_workbook and self.reading.key and has_sheet(settings.path, self.reading.key):
            settings = self._apply(settings, key=self.reading.key)
        return super().table(settings)

    def from_table(self, table: Table, settings: Settings) -> Dataset:
        """A numbered column counts only by position, in a table as wide as the model's was."""
        titles = self.reading.titles if any(table.header) else ()
        settings = replace(settings, coding=settings.coding._replace(titles=titles))
        present = [name for name in self._extra_columns() if _has_column(table, name)]
        named = [name for name in present if not _is_position(name, table.header)]
        with_all = self._column_settings(table, present, settings)
        by_position = not titles and len(present) > len(named)
        if by_position:
            roles = self._roles(table, replace(settings, **with_all))
            by_position = roles.width == prod(self.shape)
        changes = with_all if by_position else self._column_settings(table, named, settings)
        settings = self._apply(settings, **changes)
        if settings.recording or not self.reading.columns:
            return super().from_table(table, settings)
        if self.reading.model_recording or has_recordings(table, settings):
            # A table without the model's own columns is one recording.
            found = [find_column(name, table.header) for name in self.reading.model_recording]
            return recordings_dataset(table, [j for j in found if j is not None], settings)
        return table_dataset(table, settings, self._roles(table, settings))

    def _roles(self, table: Table, settings: Settings) -> Roles:
        """A model of 0.2.0 took no lists from text, and took some IDs and dates for features."""
        roles = column_roles(table, settings)
        if settings.coding.titles or not (self.reading.as_stored and self.reading.columns):
            return roles
        own = {j for j, title in enumerate(table.header) if title in self.reading.columns}
        others = sorted({*roles.others, *roles.lists} - own)
        return roles._replace(features=sorted({*roles.features, *own}), lists={}, others=others)

    def arrays(self, settings: Settings) -> Dataset:
        key = self.reading.key
        with open_arrays(settings.path, settings.key or key) as variables:
            if key and lookup(variables, key.lstrip("/")):
                settings = self._apply(settings, key=key)
            if settings.as_ == "pixels":
                return self._cube(variables, settings)
            stored = self._lone_vector(variables, settings) or StoredSamples.find(
                variables, settings
            )
        data, columns = stored.data, stored.vectors.columns
        sizes = [len(data), *data[0].shape] if isinstance(data, list) else data.shape
        truth = variable_named(self.reading.truth, columns)
        if truth and len(columns[truth]) in sizes and _are_classes(columns[truth]):
            settings = self._apply(settings, truth=self.reading.truth)
            stored = _with_settings(stored, settings)

        scales = self.reading.model_scales
        if not isinstance(data, list):
            stored, axis = self._with_axis(stored, data)
            option = self.choose(array_options(stored.data, axis, settings), stored)
            width = prod(np.delete(np.shape(stored.data), axis))
        elif scales and (axes := view_axes(data, settings)):
            scales = scales if len(scales) == len(data) else ()
            is_last = settings.transpose is None and self.reading.model_axis
            axis = axes[-1] if is_last else axes[0]
            option, width = Option("vectors", axis=axis), sum(v.shape[1 - axis] for v in data)
        else:
            option, width = self.choose(list_options(data, settings), stored), prod(data[0].shape)
        if option.kind == "vectors":
            stored = _with_settings(stored, self._numbered(settings, width))
        return stored.dataset(option, scales)

    def from_folder(self, folder: Folder, settings: Settings) -> Dataset:
        if (
            settings.as_ == "sets"
            and settings.path.is_dir()
            and not (folder.sets or settings.window)
        ):
            folder = scan_folder(settings.path.resolve()).as_one_set()
        return super().from_folder(folder, settings)

    def _apply(self, settings: Settings, **changes: Any) -> Settings:
        self.applied |= changes
        return replace(settings, **changes)

    def _extra_columns(self) -> list[str | int]:
        """The columns that the model's own file had beside its features."""
        return [name for name in (*self.reading.ignore, self.reading.truth) if name is not None]

    def _column_settings(
        self, table: Table, names: list[str | int], settings: Settings
    ) -> dict[str, Any]:
        """`truth` and `ignore` for these of the extra columns. Incomplete classes are ignored."""
        changes: dict[str, Any] = {}
        if (truth := self.reading.truth) is not None and truth in names:
            column = find_column(truth, table.header)
            if column is not None and _are_classes(table.column(column)):
                changes["truth"], names = truth, [name for name in names if name != truth]
        return changes | ({"ignore": (*settings.ignore, *names)} if names else {})

    def _full_width(self, settings: Settings) -> int:
        """That of an array with the model's features and every numbered extra column."""
        extra = [*self._extra_columns(), *settings.ignore, settings.truth]
        return prod(self.shape) + sum(map(_is_position, extra))

    def _numbered(self, settings: Settings, width: int) -> Settings:
        """With the numbered extra columns of an array, if it is as wide as the model's was."""
        if width != self._full_width(settings):
            return settings
        truth = self.reading.truth
        changes: dict[str, Any] = {"truth": truth} if _is_position(truth) else {}
        if ignore := tuple(filter(_is_position, self.reading.ignore)):
            changes["ignore"] = ignore
        return self._apply(settings, **changes)

    def _lone_vector(self, variables: dict[str, Any], settings: Settings) -> StoredSamples | None:
        """In a file that holds no matrix, the one vector that has a sample's length."""
        keys = [k for k in variables if not settings.key or k == settings.key.lstrip("/")]
        numeric = [k for k in keys if is_numeric(variables[k])]
        lone = [k for k in numeric if (prod(variables[k].shape),) == self.shape]
        if len(lone) != 1 or any(may_be_samples(variables[k]) for k in keys):
            return None
        vector = loaded(variables[lone[0]], lone[0]).ravel()
        return StoredSamples(lone[0], lone, vector, Vectors({}, {}, settings))

    def _with_axis(self, stored: StoredSamples, data: Matrix) -> tuple[StoredSamples, int]:
        """The axis of the samples, from 0. A lone sample is given one."""
        settings = stored.vectors.settings
        axis = settings.stated_axis
        if axis is None:
            axis = self._fitting_axis(stored, data)
        is_lone = data.ndim == len(self.shape) + (settings.as_ == "sets") and not settings.window
        if is_lone or data.ndim == 1:
            data = np.expand_dims(as_dense(data), require_axis(axis, data.ndim + 1, str(stored)))
        return replace(stored, data=data), require_axis(axis, data.ndim, str(stored))

    def _fitting_axis(self, stored: StoredSamples, data: Matrix) -> int:
        """As the file's vectors say, or else the model's own axis unless only another fits."""
        own, shape = self.reading.model_axis, data.shape
        if own is None:  # The model's own file was no array.
            return stored.likely_axis(data)
        if stored.vectors.settings.frames_axis is not None:  # Then no axis can be told by size.
            return own
        counts = stored.vectors.fitting(shape)
        if self.reading.as_stored:  # 0.2.0 overlooked some files of barcodes.
            counts = {size: key for size, key in counts.items() if key != "barcodes"}
        told = [axis for axis, size in enumerate(shape) if size in counts]
        if len(told) == 1:
            return told[0] if told[0] < len(shape) - 1 else -1
        usual = [axis for axis in (own, 0, -1) if axis < len(shape)]
        sizes = prod(self.shape), self._full_width(stored.vectors.settings)
        return next((axis for axis in usual if prod(shape) // shape[axis] in sizes), usual[0])

    def _cube(self, variables: dict[str, Any], settings: Settings) -> Dataset:
        shape = variables[cube_key(variables, settings)].shape
        bands = self.shape[0], self._full_width(settings)
        axes = sorted(
            BAND_AXES, key=lambda a: (shape[a] not in bands, a != self.reading.model_axis)
        )
        axis = axes[0] if settings.axis is None else require_axis(settings.axis, 3, "the cube")
        truth = variable_named(self.reading.truth, variables)
        if truth and np.shape(variables[truth]) == shape[:axis] + shape[axis + 1 :]:
            classes = loaded(variables[truth], truth).ravel()
            if _are_classes(classes) and any(classes):
                settings = self._apply(settings, truth=truth)
        return read_cube(variables, self._numbered(settings, shape[axis]), axes)


def _with_settings(stored: StoredSamples, settings: Settings) -> StoredSamples:
    return replace(stored, vectors=replace(stored.vectors, settings=settings))


def _has_column(table: Table, name: str | int) -> bool:
    with suppress(InputError):
        return bool(named_columns(name, table.header))
    return False


def _is_position(name: str | int | None, header: Sequence[str] = ()) -> bool:
    return str(name).lstrip("-").isdecimal() and str(name) not in header


def _are_classes(values: Array | list[Any]) -> bool:
    with suppress(InputError):
        return len(clean_labels(values, str)) > 0
    return False
