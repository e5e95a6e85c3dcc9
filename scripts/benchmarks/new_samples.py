"""`predict` and the outlier flags of three named methods, on the suite's sets of vectors.

All figures are means over the sets, in percent.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from benchmarks.measuring import Table, in_fresh_process, in_two_processes
from benchmarks.suite import at_defaults, classes_of_clusters, read_set, suite_files

from lglrr_cli.arrays import Array, Ints
from lglrr_cli.labelling.model_file import Model, Reading
from lglrr_cli.prediction.assignment import Assignment, Predictor
from lglrr_cli.samples import Samples, row_numbers

OUTLIERS = ("Gaussian noise", "shuffled columns")
PLANTINGS = (*OUTLIERS, "another class")


def measure(data_dir: Path | None) -> list[Table]:
    return [new_samples_table(data_dir, ("dssc", "knn", "kmeans"), PLANTINGS)]


def new_samples_table(
    data_dir: Path | None, methods: Sequence[str], plantings: Sequence[str]
) -> Table:
    files, means = suite_files(data_dir, "vectors"), {}
    for method in methods:
        figures = in_two_processes(partial(_figures, method, plantings), files)
        means[method] = 100 * pd.DataFrame(figures).mean()
    return Table(
        "New samples and outliers",
        f"Means in percent over {len(files)} sets. The method is fitted to a random 80% of a set, "
        "and a fresh process labels the rest from the saved model; each fifth is held out in turn. "
        "Then, for one split, about 3% foreign samples are planted, in the fit or among the new "
        "samples of a clean fit. Precision leaves out the sets in which nothing is flagged.",
        pd.DataFrame(means).rename_axis("figure").reset_index(),
    )


def _figures(method: str, plantings: Sequence[str], path: Path) -> dict[str, float]:
    rng, (rows, truth) = np.random.default_rng(0), read_set(path)
    order = rng.permutation(len(rows))
    rows, truth, k = rows[order], truth[order], truth.max() + 1
    predictor = _fit(method, k, rows[~_is_new(rows)])
    folds = [dict(_on_clean_samples(predictor, rows, truth))]
    for shift in range(1, 5):  # One fifth of a small set is too few samples to judge by.
        others, classes = np.roll(rows, shift, axis=0), np.roll(truth, shift)
        other_fit = _fit(method, k, others[~_is_new(others)])
        folds.append(dict(_on_clean_samples(other_fit, others, classes)))
    figures = pd.DataFrame(folds).mean().to_dict()

    count, is_last = max(5, round(0.03 * len(rows))), truth == k - 1
    outliers = (
        rng.normal(rows.mean(), rows.std(), (count, rows.shape[1])),
        rng.permuted(rows, axis=0)[:count],
    )
    for name, foreign in zip(OUTLIERS, outliers, strict=True):
        if name in plantings:
            figures |= _on_planted(name, method, predictor, rows, foreign)
    if "another class" in plantings and k >= 5:
        rest = rows[~is_last]
        predictor = _fit(method, k - 1, rest[~_is_new(rest)])
        figures |= _on_planted("another class", method, predictor, rest, rows[is_last][:count])
    return figures


def _on_clean_samples(predictor: Predictor, rows: Array, truth: Ints) -> Iterator[tuple]:
    is_new, fitted = _is_new(rows), predictor.fitted
    with TemporaryDirectory() as folder:
        profiles = dict.fromkeys(("names", "typical", "subspaces"), np.zeros(0))
        Model(predictor, Reading(), {}, 0, profiles).save(path := Path(folder, "model.h5"))
        new = in_fresh_process(_assign_from_file, path, rows[is_new])
    # The fit's own matching of clusters to classes also scores the new samples.
    classes = classes_of_clusters(truth[~is_new], fitted.labels)
    of_fit = np.mean(classes[fitted.labels] == truth[~is_new])
    of_new = np.mean(classes[new.labels] == truth[is_new])
    yield "accuracy, fit", of_fit
    yield "accuracy, new", of_new
    yield "points lost", of_fit - of_new
    yield "clean samples flagged, fit", fitted.outliers.mean()
    yield "clean samples flagged, new", new.outliers.mean()


def _on_planted(
    name: str, method: str, clean_fit: Predictor, rows: Array, foreign: Array
) -> Iterator[tuple[str, float]]:
    is_new, k = _is_new(rows), clean_fit.labels.max() + 1
    among_new, in_fit = np.split(foreign, [max(1, len(foreign) // 5)])
    fitted = _fit(method, k, np.r_[rows[~is_new], in_fit]).fitted
    new = _assign(clean_fit, np.r_[rows[is_new], among_new])
    for part, found, added in (("fit", fitted, in_fit), ("new", new, among_new)):
        flags = found.outliers
        hits = flags[-len(added) :].sum()
        yield f"{name}: precision, {part}", hits / flags.sum() if flags.any() else np.nan
        yield f"{name}: recall, {part}", hits / len(added)


def _is_new(rows: Array) -> Array:
    return np.arange(len(rows)) % 5 == 0


def _fit(method: str, k: int, rows: Array) -> Predictor:
    return at_defaults(method, k).fit(rows).predictor_


def _assign(predictor: Predictor, rows: Array) -> Assignment:
    return predictor.assign(Samples(rows, "vectors", row_numbers(len(rows))))


def _assign_from_file(path: Path, rows: Array) -> Assignment:
    return _assign(Model.load(path).predictor, rows)
