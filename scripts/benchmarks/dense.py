"""The dense methods against plain transcriptions of their papers, on 10 subjects of Yale B.

Each side goes from unit vectors to labels, through the same affinity and the same cut.
"""

from functools import partial
from pathlib import Path
from time import process_time

import numpy as np
from benchmarks import dense_baselines as plain
from threadpoolctl import threadpool_limits

from lglrr_cli import BDR, LRR, SSC, AffinityBDR
from lglrr_cli.datasets.yale import YaleB
from lglrr_cli.methods.vectors import as_vectors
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


def measure(data_dir: Path | None) -> list[dict]:
    faces = YaleB(classes=K).open(data_dir)[0](0)
    # The estimators reorder their input, so the baseline must not see it sorted by class either.
    order = np.random.default_rng(0).permutation(len(faces.samples))
    vectors, truth = as_vectors(faces.samples, normalize=True)[order], faces.labels[order]
    rows = []
    with threadpool_limits(1):
        for name, (estimator, baseline) in CASES.items():
            settings = estimator.resolved()
            start = process_time()
            labels = estimator.fit_predict(vectors)
            middle = process_time()
            affinity = make_affinity(baseline(vectors.T).T, settings.affinity, settings.keep_mass)
            plain_labels = normalized_cut(affinity, K, settings.ncut, settings.random_state)
            seconds, plain_seconds = middle - start, process_time() - middle
            rows.append(
                {
                    "case": f"{name}: Yale B, first {K} subjects",
                    "seconds": seconds,
                    "baseline": "plain NumPy transcription",
                    "baseline_seconds": plain_seconds,
                    "ratio": plain_seconds / seconds,
                    "note": f"accuracy {accuracy(truth, labels):.1%}, "
                    f"baseline {accuracy(truth, plain_labels):.1%}",
                }
            )
    return rows
