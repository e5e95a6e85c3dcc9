"""The samples that files and data sets give, features change and methods cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Ints, Matrix
from lglrr_cli.originals import Original
from lglrr_cli.support.memory import require_memory
from lglrr_cli.support.words import counted, dimensions, listing

Kind = Literal["vectors", "images", "sets", "bases", "affinities", "distances"]
# The kinds whose data is a square matrix, with a row and a column for each sample.
PAIRWISE: tuple[Kind, ...] = ("affinities", "distances")
_SINGULAR = {"vectors": "vector", "images": "image", "bases": "basis"}
Shape = tuple[int, ...]
# The true class of a sample that has none, as a pixel of 0 in a class map.
UNLABELLED = ""
# Bases that went through float32 or four decimals are still bases.
_ORTHONORMAL_TOLERANCE = 2e-3


def row_numbers(count: int) -> list[str]:
    """Names for samples that have none."""
    return [str(i) for i in range(count)]


def has_class(truth: Array) -> Array:
    """Which samples have a true class."""
    return np.asarray(truth) != UNLABELLED


def frame_shape(sample_shape: Shape, kind: Kind) -> Shape:
    """The shape that all samples share: for sets, which differ in length, that of a frame."""
    return sample_shape[1:] if kind == "sets" else sample_shape


def dimension(sample_shape: Shape, kind: Kind) -> int:
    """How many numbers make a vector, an image, a set's frame or a basis's column."""
    return sample_shape[0] if kind == "bases" else prod(frame_shape(sample_shape, kind))


def as_csr(matrix: Matrix) -> Matrix:
    """A copy of any sparse matrix as a CSR array in which equal rows are stored alike."""
    rows = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    if max(rows.nnz, *rows.shape) < 2**31:  # scikit-learn takes no wider indices.
        rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return rows


def as_dense(data: Any) -> Any:
    """`data` itself, or if it is sparse a dense copy, for which there must be room."""
    if not sparse.issparse(data):
        return data
    what = f"a dense copy of the sparse data ({dimensions(data.shape)})"
    advice = ", or dssc, ensc, knn or kmeans without features, which keep it sparse"
    require_memory(what, 8 * prod(data.shape), advice=advice)
    return data.toarray()


def are_bases(slices: Array | list[Array]) -> bool:
    """Whether most of the first slices are orthonormal; a few may be faulty."""

    def is_basis(matrix: Array) -> bool:
        tall = np.asarray(matrix if matrix.shape[0] > matrix.shape[1] else matrix.T, np.float64)
        with np.errstate(all="ignore"):
            lengths = np.einsum("ij,ij->j", tall, tall)
            if not np.allclose(lengths, 1, atol=_ORTHONORMAL_TOLERANCE):
                return False
        return np.allclose(tall.T @ tall, np.eye(len(lengths)), atol=_ORTHONORMAL_TOLERANCE)

    return bool(np.mean([is_basis(matrix) for matrix in slices[:9]]) > 0.5)


@dataclass(frozen=True)
class Samples:
    """Named samples of one kind, along the first axis of `data`, which may be a list.

    | vectors | (n, d), which may be a CSR array from `as_csr` |
    | images  | (n, height, width), in colour with 3 at the end |
    | sets    | (n, frames, ...) of vectors or of images     |
    | bases   | (n, d, p)                                    |
    | affinities, distances | (n, n), from `as_pairwise`     |

    `unusable` gives the cause for each sample that cannot be clustered, by position. Such a sample
    keeps its place and its name, and its data is never looked at.

    `originals` has each sample's real pictures, one a frame, where `data` is a reduction of them.
    Whatever changes `data` in another way drops them.

    With `has_missing`, a NaN stands for a missing entry. Without, it is a fault.
    """

    data: Array | list[Any]
    kind: Kind
    names: list[str]
    unusable: Mapping[int, str] = field(default_factory=dict)
    originals: Sequence[Sequence[Original]] | None = None
    has_missing: bool = False

    def __len__(self) -> int:
        return len(self.data) if isinstance(self.data, list) else self.data.shape[0]

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.data))

    @property
    def nbytes(self) -> int:
        """The memory that the usable samples take."""
        return sum(array.nbytes for array in self.arrays())

    @property
    def usable(self) -> Ints:
        return np.delete(np.arange(len(self)), list(self.unusable))

    @property
    def shape(self) -> Shape:
        """The shape of a sample; among sets, that of the shortest."""
        if isinstance(self.data, list):
            return min(self.data[i].shape for i in self.usable)
        return self.data.shape[1:]

    def take(self, index: Ints) -> Self:
        """The samples at `index`. Sets and bases, which are large, become a list of views."""
        as_list = isinstance(self.data, list) or self.kind in ("sets", "bases")
        data: Matrix = [self.data[i] for i in index] if as_list else self.data[index]
        return replace(
            self,
            data=data[:, index] if self.kind in PAIRWISE else data,
            names=[self.names[i] for i in index],
            unusable={new: self.unusable[i] for new, i in enumerate(index) if i in self.unusable},
            originals=self.originals and [self.originals[i] for i in index],
        )

    def arrays(self) -> list[Array]:
        """Dense arrays that hold all usable data: one a sample, or the parts of a CSR array."""
        data: Matrix = self.data
        if self.is_sparse:
            return [np.array(data.shape), data.indptr, data.indices, data.data]
        return [data[i] for i in self.usable]

    def dense(self) -> Self:
        """The same samples, with sparse data made dense if there is room."""
        return replace(self, data=as_dense(self.data))

    def filled(self) -> Self:
        """With each missing entry at the mean of its column or pixel, or 0 if all are missing."""
        if not (self.has_missing and any(np.isnan(array).any() for array in self.arrays())):
            return replace(self, has_missing=False)
        data, shape = as_dense(self.data), frame_shape(self.shape, self.kind)
        sums, counts = np.zeros(shape), np.zeros(shape)
        for i in self.usable:
            frames = data[i].reshape(-1, *shape)
            sums += np.nansum(frames, axis=0)
            counts += np.sum(~np.isnan(frames), axis=0)
        means = sums / np.maximum(counts, 1)
        filled = [np.where(np.isnan(one), means, one).astype(one.dtype) for one in data]
        data = filled if isinstance(data, list) else np.stack(filled)
        return replace(self, data=data, has_missing=False)

    def excluding(self, causes: Mapping[int, str]) -> Self:
        """With more samples marked unusable. One that is so already keeps its cause."""
        return replace(self, unusable={**causes, **self.unusable})

    def describe(self) -> str:
        """Such as "254 sets of 42 to 52 frames, each of 24 x 24 pixels"."""
        if self.kind in PAIRWISE:
            return f"the {self.kind} between {counted(len(self), 'sample')}"
        shape = frame_shape(self.shape, self.kind)
        size = dimensions(shape)
        if self.kind != "bases":
            size += " pixels" if len(shape) > 1 else " numbers"
        if self.kind != "sets":
            noun = self.kind if len(self) != 1 else _SINGULAR[self.kind]
            return f"{len(self):,} {'sparse ' if self.is_sparse else ''}{noun} of {size}"
        lengths = [len(self.data[i]) for i in self.usable]
        frames = " to ".join(map(str, sorted({min(lengths), max(lengths)})))
        return f"{counted(len(self), 'set')} of {frames} frames, each of {size}"

    def describe_unusable(self, limit: int = 100) -> str:
        """Their names, with those of one cause together."""
        by_cause: dict[str, list[str]] = {}
        for i, cause in sorted(self.unusable.items()):
            name = self.names[i]
            by_cause.setdefault(cause, []).append(f"sample {name}" if name.isdecimal() else name)
        groups = [f"{listing(names, limit)} ({cause})" for cause, names in by_cause.items()]
        return listing(groups, limit)


class Timeline(NamedTuple):
    """For each window: the name of its video, and its first frame and the one after its last."""

    videos: Array
    frames: Ints


class Coding(NamedTuple):
    """How a table or matrix became numbers, so that another can be read alike.

    `titles` are those of the features. `categories` pairs a column with its values, `means` fill
    the gaps of each feature, `weights` multiply them if any needs it, and `recording` has the
    columns that name a row's recording.
    """

    titles: tuple[str, ...] = ()
    categories: tuple[tuple[str, tuple[str, ...]], ...] = ()
    means: tuple[float, ...] = ()
    weights: tuple[float, ...] = ()
    recording: tuple[str, ...] = ()


NO_CODING = Coding()


@dataclass(frozen=True)
class Dataset:
    """Samples with their true classes, if known, as numbers or text.

    `notes` tell the user how the files in `sources` were read. A member of a suite, such as one
    sequence of Hopkins 155, has its name in `part`, and in `group` the subset that it belongs to.

    `columns` has the title, or else the number, of each column that was used of a table. `files`
    has those of each sample of a folder, by their path below it. `grid` is the height and width
    of the picture whose pixels the samples are, row by row.

    `aspect` is the width over the height of what was kept of each picture, before it was resized.
    `axis` is the one that an array was read along, and `view_scales` what joined views were
    divided by. `frame_labels` has each set's classes, where its frames have their own.
    """

    samples: Samples
    labels: Array | None = None
    part: str = ""
    group: str = ""
    notes: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()
    columns: tuple[str | int, ...] = ()
    files: tuple[Mapping[Path, Path], ...] = ()
    aspect: float | None = None
    grid: tuple[int, int] | None = None
    timeline: Timeline | None = None
    axis: int | None = None
    view_scales: tuple[float, ...] = ()
    coding: Coding = NO_CODING
    frame_labels: Sequence[Array] = ()

    @property
    def n_classes(self) -> int | None:
        return None if self.labels is None else len(np.unique(self.labels[has_class(self.labels)]))

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def with_samples(self, **changes: Any) -> Self:
        return replace(self, samples=replace(self.samples, **changes))
