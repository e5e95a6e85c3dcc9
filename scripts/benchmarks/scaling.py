"""How `LGLRR.fit` grows with the number of sets, on G(10, 784) with C 50 and lambda 1.

The sets are overlapping random draws of 20 MNIST test digits. Each size runs once, in a fresh
process, whose peak memory includes Python and the input.
"""

from dataclasses import replace
from pathlib import Path

from benchmarks.measuring import Row, in_fresh_process, load, peak_megabytes, timed

from lglrr_cli import LGLRR
from lglrr_cli.spectral.scores import accuracy


def measure(data_dir: Path | None) -> list[Row]:
    sizes = (495, 1), (4950, 1), (20_000, 2)
    small, large, largest = (in_fresh_process(_fit, data_dir, *size) for size in sizes)
    return [small, replace(large, baseline="495 sets", baseline_seconds=small.seconds), largest]


def _fit(data_dir: Path | None, n: int, threads: int) -> Row:
    digits = load("mnist", data_dir, split="test", set_size=20, overlapping_sets=n)
    model, seconds = timed(lambda: LGLRR(10, p=10, C=50, lam=1).fit(digits.samples.data), threads)
    note = (
        f"solver {model.solver_}, accuracy {accuracy(digits.labels, model.labels_):.1%}, "
        f"peak {peak_megabytes():,} MB"
    )
    return Row(f"{n:,} sets, {'one thread' if threads == 1 else 'two threads'}", seconds, note=note)
