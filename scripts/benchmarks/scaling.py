"""How `LGLRR.fit` grows with the number of sets, on G(10, 784) with C 50 and lambda 1.

A set is 20 of MNIST's 60,000 training digits, drawn at random: each from the set's own class with
probability 0.35, and otherwise from all classes. Each fit runs once, on two threads and in a
fresh process, whose peak memory includes Python and the input.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from benchmarks.measuring import Row, in_fresh_process, load, peak_megabytes, timed

from lglrr_cli import LGLRR
from lglrr_cli.arrays import Array, Ints
from lglrr_cli.methods.base.neighbours import Search
from lglrr_cli.spectral.scores import accuracy

K, FRAMES, OWN_SHARE = 10, 20, 0.35


def measure(data_dir: Path | None) -> list[Row]:
    def fit(n: int, search: Search = "auto") -> Row:
        return in_fresh_process(_fit, data_dir, n, search)

    def against(row: Row, baseline: Row) -> list[Row]:
        return [baseline, replace(row, baseline=baseline.case, baseline_seconds=baseline.seconds)]

    return [
        *against(fit(5000, "approximate"), fit(5000, "exact")),
        *against(fit(20_000), fit(20_000, "exact")),
        *against(fit(100_000), fit(10_000)),
    ]


def hard_sets(data_dir: Path | None, n: int) -> tuple[Array, Ints]:
    digits = load("mnist", data_dir, split="train")
    rng, truth = np.random.default_rng(0), np.arange(n) % K
    index = rng.integers(len(digits.labels), size=(n, FRAMES))
    is_own = rng.random(index.shape) < OWN_SHARE
    for digit in range(K):
        places = is_own & (truth == digit)[:, None]
        index[places] = rng.choice(np.flatnonzero(digits.labels == digit), places.sum())
    return np.asarray(digits.samples.data)[index], truth


def _fit(data_dir: Path | None, n: int, search: Search) -> Row:
    sets, truth = hard_sets(data_dir, n)
    model, seconds = timed(lambda: LGLRR(K, p=10, C=50, lam=1, search=search).fit(sets), threads=2)
    note = (
        f"accuracy {accuracy(truth, model.labels_):.1%}, recall {model.recall_:.1%}, "
        f"solver {model.solver_}, peak {peak_megabytes():,} MB"
    )
    return Row(f"{n:,} sets, {model.search_}", seconds, note=note)
