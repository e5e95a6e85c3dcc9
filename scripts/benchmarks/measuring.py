"""Clocks, peak memory and the rows that benchmarks give. Memory is read from Linux's /proc."""

import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from threadpoolctl import threadpool_limits

from lglrr_cli.datasets import loader_class
from lglrr_cli.samples import Dataset


@dataclass(frozen=True)
class Row:
    case: str
    seconds: float
    baseline: str = ""
    baseline_seconds: float | None = None
    note: str = ""

    def as_text(self) -> dict[str, str]:
        theirs, ratio = self.baseline_seconds, ""
        if theirs:
            is_faster = self.seconds < theirs
            factor = max(theirs / self.seconds, self.seconds / theirs)
            ratio = (
                f"{factor:.{2 if factor < 10 else 0}f} times as {'fast' if is_faster else 'long'}"
            )
        return {
            "case": self.case,
            "seconds": f"{self.seconds:.2f}",
            "baseline": self.baseline,
            "its seconds": f"{theirs:.2f}" if theirs else "",
            "ratio": ratio,
            "note": self.note,
        }


def load(name: str, data_dir: Path | None, **settings: Any) -> Dataset:
    return loader_class(name)(**settings).open(data_dir)[0](0)


def timed(work: Callable[[], Any], threads: int = 1, repeats: int = 1) -> tuple[Any, float]:
    """The result of `work`, and the median of its wall times."""
    times = []
    with threadpool_limits(threads):
        for _ in range(repeats):
            start = perf_counter()
            result = work()
            times.append(perf_counter() - start)
    return result, median(times)


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """So that `peak_megabytes` covers this call alone, with Python and its imports."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def peak_megabytes() -> int:
    kibibytes = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    return round(int(kibibytes) * 1024 / 1e6)
