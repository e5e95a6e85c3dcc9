"""The feature `scattering` against Kymatio, on 1,024 MNIST digits padded to 32 x 32.

Both have 3 scales and 8 angles, work in float32 on one thread, and have their filters ready. The
seconds are CPU time, the best of three. Kymatio gets the fastest of three batch sizes, and its
torch frontend is timed where torch is installed.
"""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from time import process_time
from timeit import repeat

import numpy as np
from benchmarks.measuring import Row, load
from kymatio.scattering2d.frontend.numpy_frontend import ScatteringNumPy2D
from threadpoolctl import threadpool_limits

from lglrr_cli.features import Scattering

Transform = Callable[[np.ndarray], np.ndarray]


def measure(data_dir: Path | None) -> list[Row]:
    digits = load("mnist", data_dir, split="test").samples.data[:1024]
    pictures = np.pad(digits, ((0, 0), (2, 2), (2, 2))).astype(np.float32)
    ours = Scattering(normalize=False).transform
    rows = []
    for name, theirs in _frontends().items():
        expected = theirs(pictures[:64]).reshape(64, -1)
        error = np.linalg.norm(ours(pictures[:64]) - expected) / np.linalg.norm(expected)
        seconds = _seconds(Scattering().transform, pictures, len(pictures))
        best = min(_seconds(theirs, pictures, batch) for batch in (16, 64, 256))
        rows.append(Row("1,024 pictures", seconds, name, best, f"they differ by {error:.0e}"))
    return rows


def _frontends() -> dict[str, Transform]:
    frontends = {"Kymatio with NumPy": ScatteringNumPy2D(3, (32, 32))}
    if find_spec("torch"):
        import torch
        from kymatio.scattering2d.frontend.torch_frontend import ScatteringTorch2D

        torch.set_num_threads(1)
        module = ScatteringTorch2D(3, (32, 32))
        frontends["Kymatio with torch"] = lambda batch: module(torch.from_numpy(batch)).numpy()
    return frontends


def _seconds(transform: Transform, pictures: np.ndarray, batch: int) -> float:
    work = partial(map, transform, np.split(pictures, len(pictures) // batch))
    with threadpool_limits(1):
        return min(repeat(lambda: list(work()), timer=process_time, repeat=3, number=1))
