"""The first stage of every method: the distinct, non-zero samples in a canonical order.

Twins represent each other perfectly and so cut each other off from their cluster; a zero sample
lies on every subspace. The order depends on the values alone, so that shuffling the input cannot
change a random start, and input sorted by class cannot leak its labels through a tie.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Floats, Ints, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.samples import Samples, Transform


@dataclass(frozen=True)
class Selection:
    """`kept` lists input samples; `position` gives each input sample's place in it, or -1."""

    kept: Ints
    position: Ints

    def spread_labels(self, labels: Ints) -> Ints:
        """A label for each input sample, numbered in order of first appearance."""
        spread = np.where(self.position < 0, -1, labels[self.position])
        found = spread >= 0
        _, first, inverse = np.unique(spread[found], return_index=True, return_inverse=True)
        spread[found] = first.argsort().argsort()[inverse]
        return spread.astype(np.int64)

    def spread_matrix(self, matrix: Matrix, *, twin_columns: bool) -> Matrix:
        """`matrix` in input order. Twins share a row, and with `twin_columns` a column."""
        n, found = len(self.position), np.flatnonzero(self.position >= 0)

        def selector(rows: Ints) -> Matrix:
            entries = np.ones(len(rows)), (rows, self.position[rows])
            return sparse.csr_array(entries, shape=(n, len(self.kept)))

        spread = selector(found) @ matrix @ selector(found if twin_columns else self.kept).T
        return sparse.csr_array(spread) if sparse.issparse(spread) else spread


def select_distinct(samples: Samples, merge_duplicates: bool) -> Selection:
    signatures = _signatures(samples)
    kept: list[int] = []
    position = np.full(len(samples), -1)
    for i in np.lexsort(signatures.T[::-1]):
        if signatures[i, 0] == -np.inf:
            continue
        is_twin = (
            merge_duplicates
            and len(kept) > 0
            and signatures[i, 0] == signatures[kept[-1], 0]
            and np.array_equal(samples.data[i], samples.data[kept[-1]])
        )
        if not is_twin:
            kept.append(i)
        position[i] = len(kept) - 1
    if not kept:
        raise InputError("every sample is all zeros, so there is nothing to cluster")
    return Selection(np.array(kept), position)


def keep_selected(samples: Samples, selection: Selection, features: Transform | None) -> Samples:
    kept = samples.take(selection.kept)
    return features(kept) if features else kept


def _signatures(samples: Samples) -> Floats:
    """Two numbers a sample to sort by; the first is minus infinity for a zero sample.

    The first is a weighted energy, whose order survives a change of scale, of sign or of basis.
    The second tells apart the samples that differ only in those ways.
    """
    frames = [_frames(sample, samples.kind) for sample in samples.data]
    longest, width = max(map(len, frames)), frames[0].shape[1]
    weights = np.random.default_rng(0).uniform(1, 2, max(longest, width))
    signatures = np.empty((len(samples), 2))
    for i, sample in enumerate(frames):
        peak = max(float(sample.max()), -float(sample.min()))
        if not np.isfinite(peak):
            place = np.argwhere(~np.isfinite(samples.data[i]))[0].tolist()
            raise InputError(
                f"sample {samples.names[i]} holds NaN or infinity at {place}; "
                "remove the sample or fill the value in"
            )
        if peak == 0:
            signatures[i] = -np.inf
            continue
        scaled = np.divide(sample, peak, dtype=np.float64)
        signed = weights[: len(sample)] @ scaled @ weights[:width]
        energy = (np.square(scaled, out=scaled) @ weights[:width]).sum()
        signatures[i] = np.log(energy) + 2 * np.log(peak), signed
    return signatures


def _frames(sample: Array, kind: str) -> Array:
    if kind == "bases":
        return sample.T
    return sample.reshape(len(sample) if kind == "sets" else 1, -1)
