"""The setting that `tune: no-labels` picks, beside each method's default and its best setting."""

from contextlib import suppress
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from benchmarks.measuring import Table, in_two_processes
from benchmarks.suite import read_set, suite_files

from lglrr_cli.auto.criterion import Criterion
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.config.entries import MethodEntry
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.samples import Samples, row_numbers
from lglrr_cli.spectral.scores import accuracy

FOR_VECTORS, FOR_BASES = ("lsr", "dssc", "ssc-omp", "knn"), ("glrr-f", "grassmann-knn")
MOST_SAMPLES = 500


def measure(data_dir: Path | None) -> list[Table]:
    files = [*suite_files(data_dir, "vectors"), *suite_files(data_dir, "bases")]
    table = pd.DataFrame(in_two_processes(_figures, files), [path.stem for path in files])
    table.loc["mean"] = table.mean()
    text = (
        f"On at most {MOST_SAMPLES} random samples of each set, one seed. The grids are of "
        f"{', '.join(FOR_VECTORS)} for vectors and {', '.join(FOR_BASES)} for bases. "
        "The first three columns are means over the methods; the next two choose the method as "
        "well. The seconds are the criterion's CPU time for all settings."
    )
    return [Table("Accuracy in percent", text, table.rename_axis("set").reset_index())]


def _figures(path: Path) -> dict[str, float]:
    points, truth = read_set(path)
    chosen = np.random.default_rng(0).permutation(len(points))[:MOST_SAMPLES]
    points, truth, are_bases = points[chosen], truth[chosen], points.ndim == 3
    cache = StageCache(
        Samples(points, "bases" if are_bases else "vectors", row_numbers(len(truth)))
    )
    k, rows, defaults = len(set(truth)), [], []
    for name in FOR_BASES if are_bases else FOR_VECTORS:
        entry = MethodEntry.named(name, None, Path())
        defaults.append(accuracy(truth, entry.estimator(k, 0).fit_stages(cache).labels_))
        for point in entry.with_grid().points():
            with suppress(InputError):  # As in a run, a setting that fails is not chosen.
                labels = point.estimator(k, 0).fit_stages(cache).labels_
                rows.append({"method": name, "labels": labels, "score": accuracy(truth, labels)})
    cells, start = pd.DataFrame(rows), process_time()
    cells["criterion"] = cells["labels"].map(Criterion.of(points, k, map))
    seconds, scores = process_time() - start, 100 * cells["score"]
    return {
        "default": 100 * np.mean(defaults),
        "by criterion": scores[cells.groupby("method")["criterion"].idxmax()].mean(),
        "by labels": scores.groupby(cells["method"]).max().mean(),
        "any, by criterion": scores[cells["criterion"].idxmax()],
        "any, by labels": scores.max(),
        "seconds": seconds,
    }
