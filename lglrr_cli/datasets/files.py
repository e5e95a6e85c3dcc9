"""The data set `files`: whatever the user points at."""

import warnings
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from lglrr_cli.datasets.dataset import Draw, Loader
from lglrr_cli.io.array_files import ARRAY_SUFFIXES
from lglrr_cli.datasets.files.cutting import cut_windows, reduce_arrays
from lglrr_cli.io.folders import read_folder
from lglrr_cli.datasets.files.media import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from lglrr_cli.datasets.files.reading import Reading
from lglrr_cli.io.settings import Purpose, Settings
from lglrr_cli.io.tables import TABLE_SUFFIXES, read_table
from lglrr_cli.errors import UnreadableError
from lglrr_cli.io.array_variables import read_arrays
from lglrr_cli.errors import InputError
from lglrr_cli.words import listing
from lglrr_cli.features import Features
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Samples

_CURES = {
    "unpack it and name the folder": (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar"),
    "save the sheet as CSV": (".xlsx", ".xls", ".xlsm", ".ods", ".numbers"),
    "a pickle could run code, so save the arrays as NPY or NPZ": (".pkl", ".pickle", ".pt"),
}
_MOST_NAMED = 100


@dataclass(frozen=True, kw_only=True)
class Files(Settings, Loader):
    """Your own folder of images or videos, array file or table."""

    features: Any = None
    """Features for all methods, before each method's own."""

    def open(self, data_dir: Path | None) -> list[Draw]:
        features = Features.parse(self.features)
        reading = self.read(Purpose())
        warn_of_skipped(reading)
        dataset = reading.dataset()
        if features:
            dataset = replace(dataset, samples=_transformed(dataset.samples, features))
        return [lambda seed: dataset]

    def status(self, data_dir: Path | None) -> str:
        return "present" if self.path.expanduser().exists() else "missing"

    def read(self, purpose: Purpose) -> Reading:
        """The samples. Faulty ones are refused, all at once, unless `skip_bad` is set."""
        if self.truth is None:
            self.refuse("truth_column", because="no truth file is named")
        try:
            reading = _read_path(replace(self, path=self.path.expanduser()), purpose)
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
        if self.window:
            reading = cut_windows(reading, self.window, self.frame_slice)
        elif reading.kind != "sets":
            self.refuse("frames", because=f"{reading.kind} have no frames")
        if self.as_ == "vectors" and reading.kind == "images":
            reading.data, reading.kind = (
                np.reshape(reading.data, (len(reading.names), -1)),
                "vectors",
            )
        _find_unusable(reading)
        if len(reading.faults) == len(reading.names):
            raise InputError(f"no sample in {self.path} is usable: {_faults(reading, 5)}")
        if reading.faults and not self.skip_bad:
            raise InputError(
                f"cannot use {_faults(reading)}\nmend or remove these, or give --skip-bad "
                "(in a config, skip_bad) to label them -1"
            )
        return reading


def warn_of_skipped(reading: Reading) -> None:
    if reading.faults:
        warnings.warn(f"skipped, with the label -1: {_faults(reading)}", stacklevel=2)


def _transformed(samples: Samples, features: Features) -> Samples:
    """Zero samples take no part, and stay zero so that they keep the label -1."""
    usable = np.flatnonzero([sample.any() for sample in samples.data])
    if not len(usable):
        raise InputError("every sample is all zeros, so features cannot be computed")
    changed = features(samples.take(usable))
    data = [np.zeros_like(changed.data[0])] * len(samples)
    for position, sample in zip(usable, changed.data, strict=True):
        data[position] = sample
    return Samples(data if changed.kind == "sets" else np.stack(data), changed.kind, samples.names)


def _read_path(settings: Settings, purpose: Purpose) -> Reading:
    path, suffix = settings.path, settings.path.suffix.lower()
    if not path.exists():
        beside = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        nearest = get_close_matches(path.name, beside, n=1)
        cure = f"did you mean {path.parent / nearest[0]}?" if nearest else "check the path"
        raise InputError(f"{path} does not exist; {cure}")
    if path.is_dir() or suffix in IMAGE_SUFFIXES + VIDEO_SUFFIXES:
        return read_folder(settings, purpose)
    if not path.is_file():
        raise UnreadableError(path, "no regular file")
    if suffix in ARRAY_SUFFIXES:
        reading = read_arrays(settings, purpose)
    elif suffix in TABLE_SUFFIXES:
        reading = read_table(settings)
    else:
        other = "name a folder, a video, or a CSV, TSV, NPY, NPZ, MAT or HDF5 file"
        cure = next((cure for cure, suffixes in _CURES.items() if suffix in suffixes), other)
        raise InputError(f"cannot read a file such as {path.name}; {cure}")
    reading.sources.append(path)
    return reduce_arrays(reading, settings)


def _find_unusable(reading: Reading) -> None:
    for i, sample in enumerate(reading.data):
        if not len(sample):
            reading.faults.setdefault(i, "it has none of the frames asked for")
            reading.data[i] = np.zeros((1, *sample.shape[1:]), sample.dtype)
        elif sample.dtype.kind == "f" and not np.isfinite(sample).all():
            place = np.argwhere(~np.isfinite(sample))[0].tolist()
            reading.faults.setdefault(i, f"NaN or infinity at {place}")


def _faults(reading: Reading, limit: int = _MOST_NAMED) -> str:
    """The faulty samples, those with one cause together."""
    by_cause: dict[str, list[str]] = {}
    for i, cause in sorted(reading.faults.items()):
        name = reading.names[i]
        by_cause.setdefault(cause, []).append(f"sample {name}" if name.isdecimal() else name)
    return listing([f"{listing(names, limit)} ({why})" for why, names in by_cause.items()], limit)
