"""How right `auto` is without labels, how far its verdict can be trusted, and what it costs.

A method gets the samples and, unless it is to find it, the number of classes. It never gets the
labels. All settings are the defaults, with seed 0, and accuracies are in percent. These sets
shaped the design of `auto`, so expect less on others.
"""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchmarks.measuring import (
    Row,
    Table,
    in_fresh_process,
    in_two_processes,
    peak_megabytes,
    timed,
)
from benchmarks.new_samples import OUTLIERS, new_samples_table
from benchmarks.suite import at_defaults, classes_of_clusters, read_set, suite_files
from sklearn.cluster import KMeans, SpectralClustering

from lglrr_cli import AutoCluster
from lglrr_cli.spectral.scores import accuracy

# Dimensions and samples.
NOISE_SHAPES = ((2, 300), (3, 100), (10, 60), (30, 300), (100, 100), (1000, 150))
NOISE_SEEDS = range(1000, 1020)
NOISE_K = 3


def measure(data_dir: Path | None) -> list[Table]:
    return [
        _vectors_table(data_dir),
        _noise_table(),
        new_samples_table(data_dir, ["auto"], OUTLIERS),
        _cost_table(data_dir),
    ]


def _vectors_table(data_dir: Path | None) -> Table:
    table = pd.DataFrame(in_two_processes(_on_vectors, suite_files(data_dir, "vectors")))
    hard, easy = table[table["auto"] < 90], table[table["auto"] > 90]
    is_k_right = table["k"] == table["k found"]
    text = (
        "The baselines are scikit-learn's `KMeans` with 10 starts and its `SpectralClustering` "
        "with 10 nearest neighbours, on the data as it is. The surer half has the samples of "
        "highest confidence, with ties broken at random. Seconds are those of `auto` with k "
        "stated, on one thread.\n\n"
        f'- `n_clusters="auto"` finds the true k on {is_k_right.sum()} of {len(table)} sets.\n'
        f"- Of the {len(easy)} sets above 90%, {(easy['verdict'] == 'none').sum()} are called "
        "none.\n"
        f"- On the {len(hard)} sets below 90%, the surer half scores "
        f"{hard['surer half'].mean():.1f} and the whole {hard['auto'].mean():.1f}."
    )
    return Table("Vectors", text, _with_mean(table))


def _on_vectors(path: Path) -> dict[str, Any]:
    rows, truth = read_set(path)
    k = int(truth.max()) + 1
    model, seconds = timed(lambda: AutoCluster(k).fit(rows))
    is_right = classes_of_clusters(truth, model.labels_)[model.labels_] == truth
    ties = np.random.default_rng(0).random(len(rows))
    surer_half = np.lexsort((ties, -model.confidence_))[: len(rows) // 2]
    spectral = SpectralClustering(k, affinity="nearest_neighbors", random_state=0)
    return {
        "set": path.stem,
        "auto": 100 * is_right.mean(),
        "k-means": 100 * accuracy(truth, KMeans(k, n_init=10, random_state=0).fit_predict(rows)),
        "spectral": 100 * accuracy(truth, spectral.fit_predict(rows)),
        "verdict": model.structure_,
        "k": k,
        "k found": AutoCluster("auto").fit(rows).n_clusters_,
        "surer half": 100 * is_right[surer_half].mean(),
        "seconds": seconds,
    }


def _with_mean(table: pd.DataFrame) -> pd.DataFrame:
    means = {"set": "mean", **table.select_dtypes(float).mean()}
    return pd.concat([table.astype(object), pd.DataFrame([means])])


def _noise_table() -> Table:
    draws = pd.DataFrame(in_two_processes(_on_noise, list(product(NOISE_SHAPES, NOISE_SEEDS))))
    text = (
        f"Standard Gaussian noise. Of {len(NOISE_SEEDS)} draws, with seeds from {NOISE_SEEDS[0]}, "
        "these many get the right answer."
    )
    return Table("Noise", text, draws.groupby(["dimensions", "samples"], as_index=False).sum())


def _on_noise(work: tuple[tuple[int, int], int]) -> dict[str, int]:
    (dimensions, n), seed = work
    noise = np.random.default_rng(seed).standard_normal((n, dimensions))
    return {
        "dimensions": dimensions,
        "samples": n,
        f"verdict none with k = {NOISE_K}": AutoCluster(NOISE_K).fit(noise).structure_ == "none",
        "k auto gives 1": AutoCluster("auto").fit(noise).n_clusters_ == 1,
    }


def _cost_table(data_dir: Path | None) -> Table:
    path = Path(suite_files(data_dir, "vectors")[0].parent, "yale-b.npz")
    rows = []
    for threads in (1, 2):
        seconds, megabytes = in_fresh_process(_cost, "auto", path, threads)
        baseline, _ = in_fresh_process(_cost, "dssc", path, threads)
        case = f"yale-b, {'one thread' if threads == 1 else 'two threads'}"
        rows.append(Row(case, seconds, "dssc", baseline, f"peak {megabytes:,} MB"))
    text = (
        "Whole fits with k stated, the verdict included. Each runs alone in a fresh process, "
        "whose peak memory includes Python and the input."
    )
    return Table("Cost", text, pd.DataFrame(row.as_text() for row in rows))


def _cost(method: str, path: Path, threads: int) -> tuple[float, int]:
    rows, truth = read_set(path)
    model = at_defaults(method, truth.max() + 1)
    return timed(lambda: model.fit(rows), threads)[1], peak_megabytes()
