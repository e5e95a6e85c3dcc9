"""EnSC and SSC-OMP against loops of scikit-learn's solvers, and DSSC on two whole data sets.

Times are CPU seconds on one thread. The peak memory is read from /proc, so this needs Linux.
"""

import json
import re
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet, orthogonal_mp
from threadpoolctl import threadpool_limits

from lglrr_cli.arrays import Floats, Matrix
from lglrr_cli.datasets import loader_class
from lglrr_cli.datasets.dataset import Dataset
from lglrr_cli.methods.dssc import DSSC
from lglrr_cli.methods.ensc import EnSC
from lglrr_cli.methods.ssc_omp import SSCOMP
from lglrr_cli.methods.vectors import as_vectors
from lglrr_cli.solvers.atoms import as_atoms
from lglrr_cli.solvers.elastic_net import solve_elastic_net
from lglrr_cli.solvers.omp import solve_omp
from lglrr_cli.spectral.scores import accuracy

N_DIGITS = 2000
GAMMA, TAU, N_NONZERO = 50, 0.9, 10
# Data set: its settings, and DSSC's, which were chosen with its labels.
DSSC_RUNS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "coil-100": ({}, {"lam": 10, "eta": 0.001}),
    "yale-b": ({"size": (48, 42)}, {"lam": 0.5, "eta": 0.1}),
}


def measure(data_dir: Path | None) -> list[dict[str, Any]]:
    digits = _load("mnist", data_dir, split="test").samples.take(np.arange(N_DIGITS))
    X = as_vectors(digits, normalize=True)
    with threadpool_limits(1):
        rows = [_ensc_row(X), _omp_row(X)]
    for name in DSSC_RUNS:
        command = [sys.executable, __file__, name, str(data_dir or "")]
        rows.append(json.loads(subprocess.check_output(command)))
    return rows


def _ensc_row(X: Floats) -> dict[str, Any]:
    weights = GAMMA * TAU / np.abs(X @ X.T - np.eye(len(X))).max(axis=1)

    def objective(C: Matrix) -> float:
        penalty = TAU * abs(C).sum() + (1 - TAU) / 2 * (C * C).sum()
        return penalty + weights @ np.square(X - C @ X).sum(axis=1) / 2

    return _compare(
        f"ensc (gamma {GAMMA}, tau {TAU})",
        lambda: solve_elastic_net(as_atoms(X), GAMMA, TAU, EnSC.tol, EnSC.max_iter).coef,
        "scikit-learn's ElasticNet for each sample, with one precomputed Gram matrix",
        lambda: _elastic_net_loop(X, weights),
        objective,
    )


def _omp_row(X: Floats) -> dict[str, Any]:
    return _compare(
        f"ssc-omp ({N_NONZERO} atoms)",
        lambda: solve_omp(as_atoms(X), N_NONZERO, SSCOMP.tol).coef,
        "scikit-learn's orthogonal_mp for each sample",
        lambda: _omp_loop(X),
        lambda C: np.square(X - C @ X).sum(),
    )


def _elastic_net_loop(X: Floats, weights: Floats) -> Matrix:
    """Each sample is zeroed in place and put back, so that nothing is copied or checked."""
    dictionary, gram, coef = X.T.copy(order="F"), X @ X.T, np.zeros((len(X), len(X)))
    model = ElasticNet(l1_ratio=TAU, fit_intercept=False, precompute=gram, copy_X=False)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for i, sample in enumerate(X):
            own = gram[i].copy()
            dictionary[:, i] = gram[i] = gram[:, i] = 0
            model.alpha = 1 / (weights[i] * len(sample))
            coef[i] = model.fit(dictionary, sample, check_input=False).coef_
            dictionary[:, i], gram[i], gram[:, i] = sample, own, own
    return sparse.csr_array(coef)


def _omp_loop(X: Floats) -> Matrix:
    dictionary, coef = X.T.copy(order="F"), np.zeros((len(X), len(X)))
    for i, sample in enumerate(X):
        dictionary[:, i] = 0
        coef[i] = orthogonal_mp(dictionary, sample, n_nonzero_coefs=N_NONZERO)
        dictionary[:, i] = sample
    return sparse.csr_array(coef)


def _compare(
    method: str,
    ours: Callable[[], Matrix],
    baseline: str,
    theirs: Callable[[], Matrix],
    objective: Callable[[Matrix], float],
) -> dict[str, Any]:
    (coef, seconds), (other, baseline_seconds) = _timed(ours), _timed(theirs)
    return {
        "case": f"{method}, coefficients of {N_DIGITS:,} MNIST digits",
        "seconds": seconds,
        "baseline": baseline,
        "baseline_seconds": baseline_seconds,
        "ratio": baseline_seconds / seconds,
        "note": f"objective {objective(coef):.10g}, baseline's {objective(other):.10g}",
    }


def _dssc_row(name: str, data_dir: Path | None) -> dict[str, Any]:
    """To be called in a fresh process, whose peak then includes Python and loading the data."""
    loading, settings = DSSC_RUNS[name]
    dataset = _load(name, data_dir, **loading)
    pixels, truth = np.reshape(dataset.samples.data, (len(dataset.samples), -1)), dataset.labels
    model = DSSC(len(np.unique(truth)), merge_duplicates=False, **settings)
    with threadpool_limits(1):
        labels, seconds = _timed(lambda: model.fit_predict(pixels))
    peak = 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    score = accuracy(truth, labels)
    return {
        "case": f"dssc (lambda {model.lam}, eta {model.eta}), all {len(pixels):,} images of {name}",
        "seconds": seconds,
        "baseline": None,
        "baseline_seconds": None,
        "ratio": None,
        "accuracy": score,
        "peak_bytes": peak,
        "note": f"accuracy {score:.1%} (tuned on labels), peak memory {peak / 1e6:.0f} MB",
    }


def _load(name: str, data_dir: Path | None, **settings: Any) -> Dataset:
    return loader_class(name)(**settings).open(data_dir)[0](0)


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


if __name__ == "__main__":
    print(json.dumps(_dssc_row(sys.argv[1], Path(sys.argv[2]) if sys.argv[2] else None)))
