"""The base of the methods that cluster image sets as points of a Grassmann manifold."""

from dataclasses import dataclass, field
from functools import reduce
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from natsort import natsorted

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.geometry.bases import LARGEST_DEFAULT_P, as_sets, leading_bases
from lglrr_cli.methods.base.clusterer import Clusterer
from lglrr_cli.methods.base.stages import Stage, kept_as
from lglrr_cli.neighbours.search import is_exact
from lglrr_cli.parameters import allowed
from lglrr_cli.prediction.reference import Reference
from lglrr_cli.samples import Kind, Samples, row_numbers
from lglrr_cli.support.tiles import Map
from lglrr_cli.support.words import listing

# p is enough once a set's own subspace misses only this share of what another set's misses.
_NEGLIGIBLE_SHARE = 0.03
_PROBES = 32


class LowRankError(InputError):
    """Some sets span fewer than p dimensions. `names` lists them all."""

    def __init__(self, message: str, names: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.names = names


@dataclass(eq=False, repr=False, kw_only=True)
class SetClusterer(Clusterer):
    """Takes `(n_sets, n_frames, ...)`, a list of sets of any lengths, or `(n_sets, d, p)` bases."""

    accepts: ClassVar[tuple[Kind, ...]] = ("sets", "bases")

    p: Annotated[int | None, allowed(ge=1, grid=(2, 4, 6, 8, 10))] = None
    """The dimension of each set's subspace; by default read from the sets' spectra, up to 10."""
    input: Literal["sets", "bases"] = "sets"
    """What `fit` is given: (n_sets, n_frames, ...) or a list of sets, or (n_sets, d, p) bases."""

    p_: int = field(init=False)
    """The dimension that was used."""
    pixel_mask_: Array = field(init=False)
    """Where some frame is not zero. The bases in `reference_` have these coordinates only."""

    def basis_memory(self, n_samples: int, sample_size: int) -> int:
        """The bases in float64 and in float32, and the tiles."""
        return 12 * n_samples * (self.p or LARGEST_DEFAULT_P) * sample_size + 200_000_000

    def _as_samples(self, X: Any, reset: bool = True) -> Samples:
        return as_set_samples(X, self.input)

    def point_stages(self) -> list[Stage]:
        return basis_stages(self.p)


def as_set_samples(X: Any, kind: Kind) -> Samples:
    """What a caller gave as sets or bases, checked."""
    sets = list(X)
    if kind == "bases":
        for i, basis in enumerate(sets):
            if np.ndim(basis) != 2 or np.shape(basis) != np.shape(sets[0]):
                raise InputError(
                    f"set {i} has shape {np.shape(basis)}, but should be (d, p); "
                    "bring all bases to one size"
                )
    return Samples(as_sets(sets), kind, row_numbers(len(sets)))


def basis_stages(p: int | None) -> list[Stage]:
    """From "samples" to "bases" of p columns, which is by default `default_p`."""
    return [
        Stage("pixels", used_pixels, ("samples",), fitted=kept_as("pixel_mask_")),
        Stage(
            "bases",
            bases_of,
            ("samples", "pixels"),
            {"p": p},
            tiled=True,
            fitted=_keep_bases,
            references=by_overlap,
        ),
    ]


def default_p(sets: list[Array], bases: Floats, ranks: Ints, pixels: Ints | slice) -> int:
    """The fewest columns of `leading_bases` that leave out little beside how the sets differ.

    A basis weighs all its columns alike, so faint ones would drown those that tell sets apart.
    A share of each set's own energy would not do, as a background common to all holds most of it.
    """
    supported = _supported_rank(ranks)
    probes = np.arange(len(sets))[:: 1 + len(sets) // _PROBES]
    if len(probes) < 2:
        return supported
    rows = bases.mT[probes, :supported]
    missed = np.array([_missed_energy(sets[i], rows, pixels) for i in probes])
    is_own = np.eye(len(probes), dtype=bool)
    enough = np.median(missed[is_own], axis=0) < _NEGLIGIBLE_SHARE * missed[~is_own].mean(axis=0)
    return 1 + int(enough.argmax()) if enough.any() else supported


def _missed_energy(one: Array, rows: Floats, pixels: Ints | slice) -> Floats:
    """The share of a set's energy that lies outside the first 1, 2, ... rows of each basis."""
    frames = one.reshape(len(one), -1)[:, pixels].astype(np.float64)
    frames /= np.abs(frames).max()
    held = np.square(rows @ frames.T).sum(axis=2).cumsum(axis=1)
    return 1 - held / np.square(frames).sum()


def _frames_of(samples: Samples) -> list[Array]:
    """Each set's frames. Those of a basis are its columns."""
    return [one.T if samples.kind == "bases" else one for one in samples.data]


def used_pixels(samples: Samples) -> Array:
    """A mask of the pixels that are not always zero. The others affect no angle."""
    masks = (np.asarray(frames.any(axis=0)) for frames in _frames_of(samples))
    return reduce(np.logical_or, masks)


def by_overlap(bases: Floats, labels: Ints) -> list[Reference]:
    return [Reference(bases, labels, "subspace")]


def _keep_bases(bases: Floats) -> dict[str, Any]:
    return {"reference_": bases, "p_": bases.shape[2]}


def bases_of(samples: Samples, pixel_mask: Array, p: int | None, map: Map) -> Floats:
    sets, pixels = _frames_of(samples), np.flatnonzero(pixel_mask)
    if samples.kind == "bases":
        if p not in (None, len(sets[0])):
            raise InputError(
                f"p={p}, but the bases have {len(sets[0])} columns, in no known order; leave p "
                "out, or cut the bases to p columns yourself"
            )
        p = len(sets[0])
    if (p or 1) >= len(pixels):
        raise InputError(
            f"p={p or 1}, but the frames vary in only {len(pixels)} coordinates, so all sets "
            "would span the same space; lower p or use larger frames"
        )
    # Subspaces of more than half the dimension always share directions.
    most = p or min(LARGEST_DEFAULT_P, len(pixels) // 2)
    bases, ranks = leading_bases(sets, most, pixels, map, _storage(sets))
    p = p or default_p(sets, bases, ranks, pixels)
    if len(short := np.flatnonzero(ranks < p)):
        described = natsorted(f"{samples.names[i]} (rank {ranks[i]})" for i in short)
        raise LowRankError(
            f"these sets have too few different frames for p={p}: {listing(described, 5)}; "
            f"leave them out, or set p={max(ranks.min(), 1)}",
            tuple(samples.names[i] for i in short),
        )
    return np.ascontiguousarray(bases.mT[:, :p]).mT


def _storage(sets: list[Array]) -> type:
    """Float32 for the bases of many sets, if their frames are no more precise than that."""
    is_coarse = all(np.can_cast(dtype, np.float32) for dtype in {one.dtype for one in sets})
    return np.float32 if is_coarse and not is_exact(len(sets), of_bases=True) else np.float64


def _supported_rank(ranks: Ints) -> int:
    """The rank that all reach but the lowest tenth, or the lowest one among few sets."""
    return max(1, int(np.sort(ranks)[min(max(len(ranks) // 10, 1), len(ranks) - 1)]))
