"""The dense methods against plain NumPy transcriptions, on the first 10 subjects of Yale B.

Each side goes from unit vectors to labels, through the same affinity and the same cut. One
thread, one run each. The LRR baseline stops at residuals of 1e-8, as its authors do, and ours at a
duality gap of 1e-4. Affinity-BDR's accuracies differ because ours takes the mean over tied
eigenvectors, where the baseline takes those that rounding gives it.
"""

from functools import partial
from pathlib import Path

import numpy as np
from benchmarks import dense_baselines as plain
from benchmarks.measuring import Row, load, timed

from lglrr_cli import BDR, LRR, SSC, AffinityBDR
from lglrr_cli.arrays import Floats, Ints
from lglrr_cli.methods.base.vectors import as_vectors
from lglrr_cli.spectral.affinities import make_affinity
from lglrr_cli.spectral.ncut import normalized_cut
from lglrr_cli.spectral.scores import accuracy

K = 10
CASES = {
    "bdr": (BDR(K, lam=50, gamma=1, keep_mass=0.4), lambda X: plain.bdr(X, K, 50, 1)[0]),
    "affinity-bdr": (AffinityBDR(K, gamma=1), partial(plain.affinity_bdr, k=K, gamma=1)),
    "ssc, noise model": (SSC(K, alpha=20, keep_mass=0.7), partial(plain.ssc_noise, alpha=20)),
    "ssc, outlier model": (SSC(K, model="outlier", alpha=20), partial(plain.ssc_outlier, alpha=20)),
    "lrr": (LRR(K, lam=1), partial(plain.lrr, lam=1)),
}


def measure(data_dir: Path | None) -> list[Row]:
    faces = load("yale-b", data_dir, classes=K)
    # The estimators reorder their input, so the baseline must not see it sorted by class either.
    order = np.random.default_rng(0).permutation(len(faces.samples))
    vectors, truth = as_vectors(faces.samples, normalize=True)[order], faces.labels[order]
    return [_compare(name, vectors, truth) for name in CASES]


def _compare(name: str, vectors: Floats, truth: Ints) -> Row:
    estimator, baseline = CASES[name]
    settings = estimator.resolved()

    def plainly() -> Ints:
        affinity = make_affinity(baseline(vectors.T).T, settings.affinity, settings.keep_mass)
        return normalized_cut(affinity, K, settings.ncut, settings.random_state)

    labels, seconds = timed(lambda: estimator.fit_predict(vectors))
    plain_labels, plain_seconds = timed(plainly)
    note = f"accuracy {accuracy(truth, labels):.1%}, baseline {accuracy(truth, plain_labels):.1%}"
    return Row(name, seconds, "plain NumPy transcription", plain_seconds, note)
