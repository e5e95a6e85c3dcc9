"""The base of the methods that cluster image sets as points of a Grassmann manifold."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from natsort import natsorted

from lglrr_cli.arrays import Array, Floats, Ints
from lglrr_cli.errors import InputError
from lglrr_cli.words import listing
from lglrr_cli.geometry.bases import leading_bases
from lglrr_cli.methods.base.clusterer import Clusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.parameters import allowed
from lglrr_cli.samples import Kind, Samples, row_numbers
from lglrr_cli.tiles import Map

LARGEST_DEFAULT_P = 10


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
    """The dimension of each set's subspace; by default what most sets support, up to 10."""
    input: Literal["sets", "bases"] = "sets"
    """What `fit` is given."""

    def basis_stage(self) -> Stage:
        return Stage("bases", as_bases, ("samples",), {"p": self.p}, tiled=True)

    def basis_memory(self, n_samples: int, sample_size: int) -> int:
        """The bases in float64 and in float32, and the tiles."""
        return 12 * n_samples * (self.p or LARGEST_DEFAULT_P) * sample_size + 200_000_000

    def _as_samples(self, X: Any) -> Samples:
        sets = [np.asarray(one) for one in X]
        layout = "(d, p)" if self.input == "bases" else "(n_frames, ...)"
        if not sets:
            raise InputError("there are no sets to cluster")
        for i, one in enumerate(sets):
            if one.dtype.kind not in "buif":
                raise InputError(f"set {i} holds {one.dtype} values, but should hold real numbers")
            if one.ndim < 2 or one.size == 0 or (self.input == "bases" and one.ndim > 2):
                raise InputError(
                    f"set {i} has shape {one.shape}, but should be {layout}; "
                    "for plain vectors use a vector method, such as EnSC"
                )
            is_basis = self.input == "bases"
            if one.shape[not is_basis :] != sets[0].shape[not is_basis :]:
                raise InputError(
                    f"set {i} has shape {one.shape} and set 0 has {sets[0].shape}; "
                    f"bring all {'bases' if is_basis else 'frames'} to one size"
                )
        return Samples(sets, self.input, row_numbers(len(sets)))

    def _publish(self, outputs: dict[str, Any]) -> None:
        self.p_ = outputs["bases"].shape[2]
        super()._publish(outputs)


def as_bases(samples: Samples, p: int | None, map: Map) -> Floats:
    """A basis for each set, without the pixels that are always zero, which affect no angle."""
    sets: list[Array] = [one.T if samples.kind == "bases" else one for one in samples.data]
    if samples.kind == "bases":
        if p not in (None, len(sets[0])):
            raise InputError(
                f"p={p}, but the bases have {len(sets[0])} columns, in no known order; leave p "
                "out, or cut the bases to p columns yourself"
            )
        p = len(sets[0])
    pixels = np.flatnonzero(np.any([one.any(axis=0) for one in sets], axis=0))
    if (p or 1) >= len(pixels):
        raise InputError(
            f"p={p or 1}, but the frames vary in only {len(pixels)} coordinates, so all sets "
            "would span the same space; lower p or use larger frames"
        )
    # Subspaces of more than half the dimension always share directions.
    bases, ranks = leading_bases(sets, p or min(LARGEST_DEFAULT_P, len(pixels) // 2), pixels, map)
    p = p or _supported_rank(ranks)
    if len(short := np.flatnonzero(ranks < p)):
        described = natsorted(f"{samples.names[i]} (rank {ranks[i]})" for i in short)
        raise LowRankError(
            f"these sets have too few different frames for p={p}: {listing(described, 5)}; "
            f"leave them out, or set p={max(ranks.min(), 1)}",
            tuple(samples.names[i] for i in short),
        )
    return np.ascontiguousarray(bases.mT[:, :p]).mT


def _supported_rank(ranks: Ints) -> int:
    """The rank that all reach but the lowest tenth, or the lowest one among few sets."""
    return max(1, int(np.sort(ranks)[min(max(len(ranks) // 10, 1), len(ranks) - 1)]))
