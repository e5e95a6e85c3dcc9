"""How `LGLRR.fit` grows with the number of sets, on G(10, 784) with C 50 and lambda 1.

The sets are overlapping random draws of 20 MNIST test digits. Each size runs once, in a fresh
process, whose peak memory includes Python and the input.
"""

from pathlib import Path

import numpy as np
from benchmarks.measuring import Row, in_fresh_process, load, peak_megabytes, timed
from scipy.sparse.csgraph import connected_components

from lglrr_cli import LGLRR
from lglrr_cli.datasets.dataset import Dataset
from lglrr_cli.methods.stages import StageCache
from lglrr_cli.spectral.scores import accuracy

SETTINGS = {"n_clusters": 10, "p": 10, "C": 50, "lam": 1}


def measure(data_dir: Path | None) -> list[Row]:
    small, large, largest = (
        in_fresh_process(_fit, data_dir, n, threads)
        for n, threads in ((495, 1), (4950, 1), (20_000, 2))
    )
    return [
        small,
        Row(large.case, large.seconds, "495 sets", small.seconds, large.note),
        largest,
        _blocks_against_exact(data_dir, set_size=20, p=10),
        # Sets of 20 fall into a component for each digit, which hides what cutting one costs.
        _blocks_against_exact(data_dir, set_size=4, p=3),
    ]


def _digits(data_dir: Path | None, n: int, set_size: int = 20) -> Dataset:
    return load("mnist", data_dir, split="test", set_size=set_size, overlapping_sets=n)


def _fit(data_dir: Path | None, n: int, threads: int) -> Row:
    digits = _digits(data_dir, n)
    model, seconds = timed(lambda: LGLRR(**SETTINGS).fit(digits.samples.data), threads)
    note = (
        f"solver {model.solver_}, accuracy {accuracy(digits.labels, model.labels_):.1%}, "
        f"peak {peak_megabytes():,} MB"
    )
    return Row(f"{n:,} sets, {'one thread' if threads == 1 else 'two threads'}", seconds, note=note)


def _blocks_against_exact(data_dir: Path | None, set_size: int, p: int) -> Row:
    cache = StageCache(_digits(data_dir, 2000, set_size).samples)
    exact, blocks = (LGLRR(**SETTINGS | {"p": p}, solver=solver) for solver in ("admm", "blocks"))
    timed(lambda: (exact.fit_stages(cache), blocks.fit_stages(cache)))
    excess = blocks.history_["objective"][-1] / exact.history_["objective"][-1] - 1
    components = connected_components(exact.affinity_matrix_)[1]
    return Row(
        f"blocks, 2,000 sets of {set_size}, p {p}",
        blocks.seconds_,
        "admm",
        exact.seconds_,
        f"objective at most {excess:.3%} higher, {accuracy(exact.labels_, blocks.labels_):.2%} of "
        f"labels agree, largest component {np.bincount(components).max():,}",
    )
