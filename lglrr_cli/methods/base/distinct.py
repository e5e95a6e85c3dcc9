"""The first stages of every method: the distinct, usable samples in a canonical order.

Twins represent each other perfectly and so cut each other off from their cluster; a zero sample
lies on every subspace. The order depends on the values alone, so that shuffling the input cannot
change a random start, and input sorted by class cannot leak its labels through a tie.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from lglrr_cli.arrays import Array, Ints, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.features.chain import Features, FittedFeatures
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.samples import Kind, Samples


@dataclass(frozen=True)
class Selection:
    """`kept` lists input samples. `position` gives each one's place in it, or -1 if `skipped`."""

    kept: Ints
    position: Ints
    skipped: dict[int, str]

    def spread_labels(self, labels: Ints) -> Ints:
        """A label for each input sample, numbered in order of first appearance."""
        spread = np.where(self.position < 0, -1, labels[self.position])
        found = spread >= 0
        _, first, inverse = np.unique(spread[found], return_index=True, return_inverse=True)
        rank_of_first = first.argsort().argsort()
        spread[found] = rank_of_first[inverse]
        return spread.astype(np.int64)

    def spread_matrix(self, matrix: Matrix, *, twin_columns: bool) -> Matrix:
        """`matrix` in input order. Twins share a row, and with `twin_columns` a column."""
        n, found = len(self.position), np.flatnonzero(self.position >= 0)

        def selector(rows: Ints) -> Matrix:
            entries = np.ones(len(rows)), (rows, self.position[rows])
            return sparse.csr_array(entries, shape=(n, len(self.kept)))

        spread = selector(found) @ matrix @ selector(found if twin_columns else self.kept).T
        return sparse.csr_array(spread) if sparse.issparse(spread) else spread


def input_stages(merge_duplicates: bool, features: Features) -> list[Stage]:
    """From "input" to "samples": the distinct ones, after their features."""
    settings = {"features": features}
    return [
        Stage("selection", select_distinct, ("input",), {"merge_duplicates": merge_duplicates}),
        Stage("features", _fit_features, ("input", "selection"), settings, fitted=_keep_features),
        Stage("samples", _changed_samples, ("features",)),
    ]


def select_distinct(samples: Samples, merge_duplicates: bool) -> Selection:
    signatures = _signatures(samples)
    zeros = [i for i in samples.usable.tolist() if i not in signatures]
    samples = samples.excluding(dict.fromkeys(zeros, "all zeros"))
    if not signatures:
        raise InputError(f"there is nothing to cluster: {samples.describe_unusable(limit=5)}")
    kept: list[int] = []
    position = np.full(len(samples), -1)
    for i in sorted(signatures, key=lambda i: signatures[i]):
        is_twin = (
            merge_duplicates
            and len(kept) > 0
            and signatures[i][0] == signatures[kept[-1]][0]
            and np.array_equal(samples.data[i], samples.data[kept[-1]])
        )
        if not is_twin:
            kept.append(i)
        position[i] = len(kept) - 1
    return Selection(np.array(kept), position, dict(sorted(samples.unusable.items())))


def _fit_features(samples: Samples, selection: Selection, features: Features) -> FittedFeatures:
    return features.fit(samples.take(selection.kept))


def _keep_features(fitted: FittedFeatures) -> dict[str, Any]:
    return {"features_": list(fitted.transformers)}


def _changed_samples(fitted: FittedFeatures) -> Samples:
    return fitted.samples


def _signatures(samples: Samples) -> dict[int, tuple[float, float]]:
    """Two numbers to sort by for each usable sample that is not all zeros, by position.

    The first is a weighted energy, whose order survives a change of scale, of sign or of basis.
    The second tells apart the samples that differ only in those ways.
    """
    frames = {i: _frames(samples.data[i], samples.kind) for i in samples.usable.tolist()}
    longest_side = max((max(sample.shape) for sample in frames.values()), default=0)
    weights = np.random.default_rng(0).uniform(1, 2, longest_side)
    signatures = {}
    for i, sample in frames.items():
        peak = max(float(sample.max()), -float(sample.min()))
        if not np.isfinite(peak):
            place = np.argwhere(~np.isfinite(samples.data[i]))[0].tolist()
            raise InputError(
                f"sample {samples.names[i]} holds NaN or infinity at {place}; "
                "remove the sample or fill the value in"
            )
        if peak > 0:
            length, width = sample.shape
            scaled = np.divide(sample, peak, dtype=np.float64)
            signed = weights[:length] @ scaled @ weights[:width]
            energy = (np.square(scaled, out=scaled) @ weights[:width]).sum()
            signatures[i] = np.log(energy) + 2 * np.log(peak), float(signed)
    return signatures


def _frames(sample: Array, kind: Kind) -> Array:
    if kind == "bases":
        return sample.T
    return sample.reshape(len(sample) if kind == "sets" else 1, -1)
