"""Views: several matrices that describe the same samples, joined into one."""

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.io.samples.axes import Option
from lglrr_cli.io.samples.vectors import Vectors
from lglrr_cli.io.settings import Settings
from lglrr_cli.samples import Dataset, Kind, Samples, are_bases, row_numbers
from lglrr_cli.support.words import dimensions, listing

# More arrays than this are samples, unless something says otherwise.
_MOST_VIEWS = 8


def view_axes(items: list[Matrix], settings: Settings) -> list[int]:
    """The axes along which `items` could be views of the same samples, the likelier first."""
    shared = []
    if settings.as_ in (None, "vectors") and all(item.ndim == 2 for item in items):
        shared = [a for a in (0, 1) if len({item.shape[a] for item in items}) == 1]
    if settings.axis is None:
        return sorted(shared, reverse=bool(settings.transpose))
    if not -2 <= settings.axis < 2 or settings.axis % 2 not in shared:
        raise InputError(
            f"axis joins matrices that share its length into vectors, but {settings.path} holds "
            f"{shapes_of(items)}; leave it out, or give another"
        )
    return [settings.axis % 2]


def view_options(items: list[Matrix], vectors: Vectors) -> list[Option]:
    """The ways to read `items` if they may be views, and none if each is surely a sample."""
    settings, first, count = vectors.settings, items[0].shape, len(items)
    axes = view_axes(items, settings)
    views = [Option("vectors", f"{first[a]} samples in {count} views", a, first[a]) for a in axes]
    if settings.axis is not None:
        return views
    if not views or all(1 in item.shape for item in items):
        return []
    fitting = vectors.fitting([count, *(first[axis] for axis in axes)])
    if count in fitting:
        return []
    told = [option for option in views if option.count in fitting]
    if told or (settings.as_ and len(views) == 1):
        return (told or views)[:1]
    if count > _MOST_VIEWS or vectors.names(count):
        return []
    if not any(map(sparse.issparse, items)) and are_bases(items):
        return []
    if settings.as_:
        return views[:1]
    kinds: list[Kind] = ["sets", "images"] if len(views) == 2 else ["sets"]
    return [views[0], *(Option(kind, f"{count} {kind}", count=count) for kind in kinds)]


def from_views(items: list[Matrix], what: str, axis: int, scales: tuple[float, ...]) -> Dataset:
    """The views side by side, divided by `scales` or their spreads, so that units do not count."""
    views = [item.T if axis else item for item in items]
    scales = scales or tuple(map(_spread, views))
    scaled = [view.astype(np.float64) / scale for view, scale in zip(views, scales, strict=True)]
    if any(map(sparse.issparse, views)):
        joined = sparse.hstack(list(map(sparse.csr_array, scaled)), "csr")
    else:
        joined = np.hstack(scaled)
    note = f"from {what}, views joined and scaled alike, a sample a {'column' if axis else 'row'}"
    samples = Samples(joined, "vectors", row_numbers(joined.shape[0]))
    return Dataset(samples, notes=(note,), axis=-axis, view_scales=scales)


def shapes_of(items: list[Matrix]) -> str:
    return listing([dimensions(item.shape) for item in items], 4)


def _spread(view: Matrix) -> float:
    """The root mean square distance of the finite rows from their mean, or 1 if there is none."""
    view = view.astype(np.float64)
    rows = view[np.flatnonzero(np.isfinite(view.sum(axis=1)))]
    if not rows.shape[0] or not (peak := float(abs(rows).max())):
        return 1.0
    rows = rows / peak  # Keeps the squares in range.
    if sparse.issparse(rows):
        variance = (rows**2).sum() / rows.shape[0] - (rows.mean(axis=0) ** 2).sum()
    else:
        variance = (rows - rows[0]).var(axis=0).sum()
    return peak * float(np.sqrt(variance)) if variance > 0 else peak
