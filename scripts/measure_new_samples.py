"""Measures `predict` and the outlier flags on each NPZ file in FOLDER, with the arrays X and y.

Each method is fitted to a random 80% of a set, and assigns the rest through a saved model. Then
3% foreign samples are planted, either in the fit or among the new samples of a clean fit. All
figures are means over the sets, in percent.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from lglrr_cli.arrays import Array
from lglrr_cli.experiment.config.entries import MethodEntry
from lglrr_cli.experiment.results.model_file import Model
from lglrr_cli.samples import Samples, row_numbers
from lglrr_cli.selection.assignment import Assignment


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("methods", nargs=-1, required=True)
def main(folder: Path, methods: tuple[str, ...]) -> None:
    warnings.simplefilter("ignore")
    for method in methods:
        figures = [dict(_measure(method, path)) for path in sorted(folder.glob("*.npz"))]
        click.echo(f"{method}\n{(100 * pd.DataFrame(figures).mean()).round(1).to_string()}\n")


def _measure(method: str, path: Path) -> Iterator[tuple[str, float]]:
    rng, file = np.random.default_rng(0), np.load(path)
    order = rng.permutation(len(file["y"]))
    rows, truth = (
        file["X"][order].astype(float),
        np.unique(file["y"][order], return_inverse=True)[1],
    )
    k, is_new = truth.max() + 1, _is_new(len(rows))
    fitted, new = _fit_and_assign(method, k, rows, is_new)
    # The fit's own matching of clusters to classes also scores the new samples.
    counts = np.zeros((k, k))
    np.add.at(counts, (fitted.labels, truth[~is_new]), 1)
    classes = linear_sum_assignment(counts, maximize=True)[1]
    for part, found, own in (("fit", fitted, ~is_new), ("new", new, is_new)):
        yield f"accuracy, {part}", np.mean(classes[found.labels] == truth[own])
        yield f"clean samples flagged, {part}", found.outliers.mean()

    count, is_last = max(5, round(0.03 * len(rows))), truth == k - 1
    plantings = {
        "noise": (rows, rng.normal(rows.mean(), rows.std(), (count, rows.shape[1])), k),
        "shuffled columns": (rows, rng.permuted(rows, axis=0)[:count], k),
    }
    if k >= 5:
        plantings["another class"] = rows[~is_last], rows[is_last][:count], k - 1
    for name, (clean, foreign, n_clusters) in plantings.items():
        is_new = _is_new(len(clean))
        foreign_new = foreign[: max(1, len(foreign) // 5)]
        for part, added in (("fit", foreign[len(foreign_new) :]), ("new", foreign_new)):
            split = np.r_[is_new, np.full(len(added), part == "new")]
            fitted, new = _fit_and_assign(method, n_clusters, np.r_[clean, added], split)
            flags = (new if part == "new" else fitted).outliers
            hits = flags[-len(added) :].sum()
            yield f"{name}: precision, {part}", hits / flags.sum() if flags.any() else np.nan
            yield f"{name}: recall, {part}", hits / len(added)


def _is_new(count: int) -> Array:
    return np.arange(count) % 5 == 0


def _fit_and_assign(method: str, k: int, rows: Array, is_new: Array) -> tuple[Assignment, ...]:
    fitted = MethodEntry.named(method, None, Path()).estimator(int(k), seed=0).fit(rows[~is_new])
    with TemporaryDirectory() as folder:
        profiles = dict.fromkeys(("names", "typical", "subspaces"), np.zeros(0))
        Model(fitted.predictor_, {}, (), {}, 0, profiles).save(path := Path(folder, "model.h5"))
        predictor = Model.load(path).predictor
    new = Samples(rows[is_new], "vectors", row_numbers(is_new.sum()))
    return predictor.fitted, predictor.assign(new)


if __name__ == "__main__":
    main()
