"""The suite of labelled sets: NPZ files with the arrays X and y, in `suite/` of the data folder."""

from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from lglrr_cli.arrays import Array, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.config.entries import MethodEntry
from lglrr_cli.methods.base.clusterer import Clusterer


def suite_files(data_dir: Path | None, kind: str) -> list[Path]:
    """Those of "vectors" or of "bases", by name."""
    folder = Path(data_dir or "$LGLRR_DATA", "suite", kind)
    if not (files := sorted(folder.glob("*.npz"))):
        raise InputError(f"{folder} has no NPZ files; put one there for each set, with X and y")
    return files


def read_set(path: Path) -> tuple[Array, Ints]:
    """The samples, and their classes numbered from 0."""
    with np.load(path) as file:
        return file["X"].astype(float), np.unique(file["y"], return_inverse=True)[1]


def at_defaults(method: str, k: int) -> Clusterer:
    return MethodEntry.named(method, None, Path()).estimator(int(k), seed=0)


def classes_of_clusters(truth: Ints, labels: Ints) -> Ints:
    """Each cluster's class in the best matching. A last entry, -1, serves the skipped samples."""
    size, is_labelled = max(truth.max(), labels.max()) + 1, labels >= 0
    counts = np.zeros((size, size))
    np.add.at(counts, (labels[is_labelled], truth[is_labelled]), 1)
    return np.append(linear_sum_assignment(counts, maximize=True)[1], -1)
