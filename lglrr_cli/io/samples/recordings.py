"""Sequences in tables, a frame a row: a table for each recording, or one long table of all."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mode
from typing import Self

import numpy as np

from lglrr_cli.arrays import Array, Ints, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.io.samples.tables import (
    column_roles,
    ignored_columns,
    possible_tables,
    table_dataset,
)
from lglrr_cli.io.samples.truth import read_truth
from lglrr_cli.io.settings import Settings
from lglrr_cli.io.tables.table import Table, require_column
from lglrr_cli.io.titles import TIME_TITLE, is_recording_title
from lglrr_cli.samples import UNLABELLED, Dataset, Samples, as_dense
from lglrr_cli.support.words import listing


@dataclass(frozen=True, kw_only=True)
class JoinedTable(Table):
    """The `files` by name, one below the other: each has its table in `parts`, or else a cause in
    `faults`. `places` has where each table keeps the header's columns."""

    files: list[str]
    parts: dict[str, Table]
    faults: dict[str, str]
    places: dict[str, list[int]]
    owners: Array
    own_rows: Ints

    @classmethod
    def of(cls, files: dict[str, Path], settings: Settings) -> Self:
        parts = {}
        faults: dict[str, str] = {}
        for name, file in files.items():
            try:
                parts[name] = next(possible_tables(replace(settings, path=file)))
            except InputError as error:
                if len(faults) == len(files) - 1:  # All fail, as a wrong setting makes them.
                    raise
                faults[name] = str(error).partition(";")[0]
        header = list(mode(tuple(part.header) for part in parts.values()))
        for name in [name for name, part in parts.items() if sorted(part.header) != sorted(header)]:
            faults[name] = f"{name} in {settings.path} has other columns than the rest"
            del parts[name]
        if faults and not settings.skip_bad:
            raise InputError(
                f"{listing([*faults.values()])}\n"
                "mend or remove these, or give --skip-bad (in a config, skip_bad) to go on without"
            )
        places = {
            name: np.argsort(part.header, stable=True)[np.argsort(header, stable=True).argsort()]
            for name, part in parts.items()
        }
        lengths = [len(part.column(0)) for part in parts.values()]
        return cls(
            path=settings.path,
            header=header,
            notes=list(dict.fromkeys(note for part in parts.values() for note in part.notes))[:3],
            index=next(part.index for part in parts.values() if part.header == header),
            files=list(files),
            parts=parts,
            faults=faults,
            places={name: own.tolist() for name, own in places.items()},
            owners=np.repeat(np.array(list(parts), object), lengths),
            own_rows=np.concatenate([np.arange(length) for length in lengths]),
        )

    def column(self, column: int) -> Array:
        return np.concatenate([part.column(j) for part, (j,) in self._each([column])])

    def is_text(self, column: int) -> bool:
        return 2 * sum(part.is_text(j) for part, (j,) in self._each([column])) > len(self.parts)

    def is_gap(self, row: int, column: int) -> bool:
        name = self.owners[row]
        return self.parts[name].is_gap(self.own_rows[row], self.places[name][column])

    def numbers(self, columns: list[int], decimal: str | None) -> Matrix:
        blocks = [part.numbers(own, decimal) for part, own in self._each(columns)]
        return np.vstack(list(map(as_dense, blocks)))

    def row_name(self, row: int) -> str:
        name = self.owners[row]
        return f"{name}, {self.parts[name].row_name(self.own_rows[row])}"

    def _each(self, columns: list[int]) -> list[tuple[Table, list[int]]]:
        return [(one, [self.places[name][j] for j in columns]) for name, one in self.parts.items()]


def has_recordings(table: Table, settings: Settings) -> bool:
    """Whether its rows are the frames of several, and not samples or one recording to be cut."""
    is_divided = bool(settings.recording) or isinstance(table, JoinedTable)
    return settings.as_ == "sets" and (is_divided or not settings.window)


def recording_columns(table: Table, settings: Settings) -> list[int]:
    """Those that name each row's recording: as stated, none among files, or the one that may."""
    if settings.recording or isinstance(table, JoinedTable):
        return [require_column(name, table.header) for name in settings.recording]
    cells = {j: table.column(j) for j, one in enumerate(table.header) if is_recording_title(one)}
    found = [j for j, own in cells.items() if len(set(own)) <= len(own) / 2 and any(own)]
    if len(found) == 1:
        return found
    options = f", such as {listing(list(map(table.title, found)))}" if found else ""
    raise InputError(
        f"to read {table.path} as sets, give --recording with the column that names each row's "
        f"recording{options}, or --window to cut one recording (in a config, the same keys)"
    )


def recordings_dataset(table: Table, keys: list[int], settings: Settings) -> Dataset:
    """A set for each value of the columns `keys`, or without any for each file."""
    recordings = _rows_by_recording(table, keys)
    roles = column_roles(table, settings)
    features = [j for j in roles.features if j not in keys]
    columns = range(len(table.header))
    clocks = [j for j in columns if TIME_TITLE.fullmatch(table.header[j]) and not table.is_text(j)]
    ignored = ignored_columns(table, settings)
    clocks = [j for j in clocks if j not in (*keys, *ignored)]
    if clocks:
        recordings = _in_order(table, clocks[0], recordings, settings)
    if not settings.coding.titles:
        counters = [j for j in features[:1] if _counts(table, j, recordings, settings)]
        features = [j for j in features if j not in (*clocks, *counters)]
    others = {*roles.features, *roles.others, roles.names} - {*features, *keys}
    roles = roles._replace(
        features=features, names=None, others=[j for j in columns if j in others]
    )
    has_truth_file = settings.truth is not None and roles.truth is None
    frames = table_dataset(table, replace(settings, truth=None), roles, "frame")

    data, faults = as_dense(frames.samples.data), frames.samples.unusable
    unusable = {
        i: faults[row]
        for i, rows in enumerate(recordings.values())
        for row in rows[::-1].tolist()
        if row in faults
    }
    if isinstance(table, JoinedTable) and not keys:
        unusable |= {table.files.index(name): cause for name, cause in table.faults.items()}
    samples = Samples([data[rows] for rows in recordings.values()], "sets", [*recordings], unusable)
    titles = tuple(map(table.title, keys))
    note = f"a set for each {f'value of column {listing(titles)}' if keys else 'file'}"
    note += f", in the order of column {table.title(clocks[0])}" if clocks else ""
    coding = frames.coding._replace(recording=titles)
    dataset = replace(frames, samples=samples, notes=(note, *frames.notes), coding=coding)
    if has_truth_file:
        return read_truth(settings, table.header).label(dataset, named=True)
    if (classes := frames.labels) is None:
        return dataset
    each = [classes[rows] for rows in recordings.values()]
    labels = [mode(own) if len(own) else UNLABELLED for own in each]
    return replace(dataset, labels=np.array(labels), frame_labels=each)


def _rows_by_recording(table: Table, keys: list[int]) -> dict[str, Ints]:
    cells = [table.column(j) for j in keys]
    for j, column in zip(keys, cells, strict=True):
        if not all(column):
            place = table.place(column.tolist().index(""), j)
            raise InputError(f"{table.path}, {place} is empty; name each row's recording")
    rows: dict[str, list[int]] = defaultdict(list)
    if isinstance(table, JoinedTable) and not keys:
        cells = [table.owners]
        rows.update({name: [] for name in table.files})
    for row, parts in enumerate(zip(*cells, strict=True)):
        rows["/".join(parts)].append(row)
    whole = {table.path.name: np.arange(len(table.column(0)))}
    return {name: np.array(own, int) for name, own in rows.items()} or whole


def _in_order(
    table: Table, clock: int, recordings: dict[str, Ints], settings: Settings
) -> dict[str, Ints]:
    """Each recording by its times, if it has them all."""
    times, ordered = as_dense(table.numbers([clock], settings.decimal)).ravel(), {}
    for name, rows in recordings.items():
        own = times[rows]
        if (np.diff(own) < 0).any() and len(set(own)) < len(own):
            raise InputError(
                f"{table.path}: column {table.title(clock)} goes back and repeats itself in "
                f"recording {name}; give --recording with all the columns that tell recordings "
                "apart, or --ignore that column to keep the rows' order"
            )
        ordered[name] = rows[own.argsort(stable=True)] if np.isfinite(own).all() else rows
    return ordered


def _counts(table: Table, column: int, recordings: dict[str, Ints], settings: Settings) -> bool:
    """Whether a column rises in the same steps throughout every recording, as a clock does."""
    values = as_dense(table.numbers([column], settings.decimal)).ravel()
    steps = np.concatenate([np.diff(values[rows]) for rows in recordings.values()])
    return bool(len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0], 0.1, 0))
