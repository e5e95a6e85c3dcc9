"""Views: several matrices that describe the same samples, joined into one."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays.axes import Choose, are_bases
from lglrr_cli.io.arrays.vectors import Vectors
from lglrr_cli.io.settings import Settings
from lglrr_cli.samples import Dataset, Samples, as_csr, row_numbers
from lglrr_cli.support.words import dimensions, listing

# More arrays than this are samples, unless something says otherwise.
_MOST_VIEWS = 8


def views_axis(items: list[Any], key: str, vectors: Vectors, choose: Choose) -> int | None:
    """The axis of the samples in each of `items` if they are views; None if each is a sample."""
    settings, first = vectors.settings, items[0].shape
    shared = []
    if settings.as_ in (None, "vectors") and all(len(item.shape) == 2 for item in items):
        shared = [a for a in (0, 1) if {item.shape[a] for item in items} == {first[a]}]
    if settings.axis is not None:
        if not -2 <= settings.axis < 2 or settings.axis % 2 not in shared:
            raise InputError(
                f"axis joins matrices that share its length into vectors, but '{key}' holds "
                f"{_shapes(items)}; leave it out, or give another"
            )
        return settings.axis % 2
    is_last = settings.model_axis if settings.transpose is None else settings.transpose
    shared.sort(reverse=bool(is_last))
    if settings.model_shape:
        return shared[0] if shared and settings.model_scales else None
    if not shared or all(1 in item.shape for item in items):
        return None
    fitting = vectors.fitting([len(items), *(first[axis] for axis in shared)])
    if len(items) in fitting:
        return None
    told = [axis for axis in shared if first[axis] in fitting]
    if told or (settings.as_ and len(shared) == 1):
        return (told or shared)[0]
    if len(items) > _MOST_VIEWS or vectors.names(len(items)):
        return None
    if not any(map(sparse.issparse, items)) and are_bases(items):
        return None
    n, count = first[shared[0]], len(items)
    readings = {"vectors": f"{n} samples in {count} views", "sets": f"{count} sets"}
    if len(shared) == 2:
        readings["images"] = f"{count} images"
    counts = dict.fromkeys(readings, count) | {"vectors": n}
    kind = settings.as_ or choose(readings, f"'{key}' ({_shapes(items)})", counts)
    return shared[0] if kind == "vectors" else None


def from_views(items: list[Matrix], key: str, axis: int, settings: Settings) -> Dataset:
    """The views side by side, each divided by its spread, so that its units do not count."""
    views = [item.T if axis else item for item in items]
    scales = settings.model_scales
    if len(scales) != len(views):
        scales = tuple(map(_spread, views))
    scaled = [view.astype(np.float64) / scale for view, scale in zip(views, scales, strict=True)]
    if any(map(sparse.issparse, views)):
        joined = as_csr(sparse.hstack(list(map(sparse.csr_array, scaled))))
    else:
        joined = np.hstack(scaled)
    note = (
        f"from '{key}', {len(views)} views ({_shapes(items)}) joined and scaled alike, "
        f"a sample a {'column' if axis else 'row'}"
    )
    samples = Samples(joined, "vectors", row_numbers(joined.shape[0]))
    dataset = Dataset(samples, notes=(note,), sources=(settings.path,))
    return replace(dataset, learned={"model_axis": -axis, "model_scales": scales})


def _shapes(items: list[Any]) -> str:
    return listing([dimensions(item.shape) for item in items], 4)


def _spread(view: Matrix) -> float:
    """The root mean square distance of the finite rows from their mean, or 1 if there is none."""
    view = as_csr(view) if sparse.issparse(view) else view.astype(np.float64)
    rows = view[np.flatnonzero(np.isfinite(view.sum(axis=1)))]
    if not rows.shape[0] or not (peak := float(abs(rows).max())):
        return 1.0
    rows = rows / peak  # Keeps the squares in range.
    if sparse.issparse(rows):
        variance = (rows**2).sum() / rows.shape[0] - (rows.mean(axis=0) ** 2).sum()
    else:
        variance = (rows - rows[0]).var(axis=0).sum()
    return peak * float(np.sqrt(variance)) if variance > 0 else peak
