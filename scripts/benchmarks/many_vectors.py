"""`local-lsr` and `auto` on all 70,000 MNIST digits, and `local-lsr` on up to a million vectors.

The seconds are wall time for the whole of `fit`, on one thread unless stated. Each peak is that of
a fresh process, with Python and the input.
"""

from dataclasses import replace
from pathlib import Path

from benchmarks.measuring import Row, in_fresh_process, load, peak_megabytes, timed

from lglrr_cli import DSSC, AutoCluster, LocalLSR
from lglrr_cli.arrays import Ints
from lglrr_cli.features import Features
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.spectral.scores import accuracy

# Those of the config mnist-70000, which were chosen with the labels.
FEATURES = ["scattering", {"pca": {"components": 200, "centre": "centred", "whiten": 0.5}}]
SUBSPACES = {"classes": 10, "dimension": 8, "ambient": 64, "noise": 1.5}


def measure(data_dir: Path | None) -> list[Row]:
    small, large = (in_fresh_process(_subspaces, n) for n in (100_000, 1_000_000))
    return [
        *in_fresh_process(_digits, data_dir),
        in_fresh_process(_auto, data_dir),
        small,
        replace(large, baseline="100,000 vectors", baseline_seconds=small.seconds),
    ]


def _digits(data_dir: Path | None) -> list[Row]:
    digits = load("mnist", data_dir, split="all")
    # As a run makes them, so that `auto` finds the scattering features on disk.
    stages = LocalLSR(10).chain(Features.parse(FEATURES))[:3]
    made, _ = StageCache(digits.samples).run(stages, map)
    X = made["samples"].data[made["selection"].position]
    labels, theirs = timed(lambda: DSSC(10).fit_predict(X))
    baseline = f"dssc, accuracy {accuracy(digits.labels, labels):.2%}"

    def row(seed: int) -> Row:
        model, seconds = timed(lambda: LocalLSR(10, random_state=seed).fit(X))
        case = f"local-lsr, seed {seed}, the digits' 200 half-whitened scattering features"
        return Row(case, seconds, baseline, theirs, _scores(digits.labels, model))

    return [row(seed) for seed in range(3)]


def _auto(data_dir: Path | None) -> Row:
    digits = load("mnist", data_dir, split="all")
    model, seconds = timed(lambda: AutoCluster(10, input="images").fit(digits.samples.data), 2)
    note = f"{_scores(digits.labels, model)}, chose {model.picture_feature_}"
    case = "auto, two threads, the digits as pictures, with their scattering features on disk"
    return Row(case, seconds, note=f"{note}, peak {peak_megabytes():,} MB")


def _subspaces(n: int) -> Row:
    points = load("subspaces", None, per_class=n // SUBSPACES["classes"], **SUBSPACES)
    model, seconds = timed(lambda: LocalLSR(10).fit(points.samples.data))
    case = f"local-lsr, {n:,} vectors on 10 subspaces of 8 in 64 dimensions, with noise 1.5"
    return Row(case, seconds, note=f"{_scores(points.labels, model)}, peak {peak_megabytes():,} MB")


def _scores(truth: Ints, model: LocalLSR | AutoCluster) -> str:
    return f"accuracy {accuracy(truth, model.labels_):.2%}, recall {model.recall_:.0%}"
