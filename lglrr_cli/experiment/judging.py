"""The columns that need no true labels, `criterion` and `agreement`, from the stored labels."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score
from tqdm import tqdm

from lglrr_cli.arrays import Ints, Matrix
from lglrr_cli.auto.criterion import Criterion
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.draws import DataDraw
from lglrr_cli.experiment.plan import Cell
from lglrr_cli.experiment.results.cells import CellStore, Outcome
from lglrr_cli.methods.auto import AutoCluster
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.samples import PAIRWISE
from lglrr_cli.support.fingerprints import library_digest, source_digest, value_digest
from lglrr_cli.support.tiles import Map, thread_map


def judge(cells: Sequence[Cell], store: CellStore) -> dict[Cell, dict[str, Any]]:
    """The `criterion` of these finished cells, and where the data has no labels `agreement`."""
    columns: dict[Cell, dict[str, Any]] = {}
    modules = sorted({module for cell in cells for module in cell.draw.features.plugin_modules})
    code = source_digest(*modules) + library_digest(*modules) if cells else ""
    # Repeats may differ in the method's seed alone, and then share their graphs.
    groups = _grouped(cells, lambda cell: (cell.draw.digest, cell.draw.features))
    for group in tqdm(groups, "criterion", unit="draw", leave=False, disable=None, delay=1):
        labels = {cell: store.arrays(cell.job.key)["labels"] for cell in group}
        criteria = _criteria(labels, store, code)
        columns |= {cell: {"criterion": criteria[cell]} for cell in group}
        for rivals in _grouped(group, lambda cell: cell.draw):
            if not rivals[0].draw.has_labels:
                for cell, agreement in _agreements(rivals, labels, criteria).items():
                    columns[cell]["agreement"] = agreement
    return columns


def _criteria(labels: dict[Cell, Ints], store: CellStore, code: str) -> dict[Cell, float | None]:
    """For cells on one draw. They are kept beside the cells, by the labels that they judge."""
    draw = next(iter(labels)).draw
    features = draw.features
    key = f"criteria-{value_digest(code, draw.digest, features.specs, features.model_digests)}"
    known = store.facts(key) or {}
    counts = {cell: _cluster_count(cell, own) for cell, own in labels.items()}
    names = {cell: value_digest(counts[cell], own.tolist()) for cell, own in labels.items()}
    if missing := {name: cell for cell, name in names.items() if name not in known}:
        with thread_map() as map:
            criterion_for = cache(partial(_criterion, StageCache(draw.load().samples), draw, map))
            known |= {
                name: criterion_for(counts[cell])(labels[cell]) for name, cell in missing.items()
            }
        store.save(key, Outcome(known))
    return {cell: known[name] for cell, name in names.items()}


def _cluster_count(cell: Cell, labels: Ints) -> int:
    """The number that was asked for, or else the number found."""
    asked = cell.estimator.n_clusters
    return asked if isinstance(asked, int) else int(labels.max()) + 1


def _criterion(
    stages: StageCache, draw: DataDraw, map: Map, k: int
) -> Callable[[Ints], float | None]:
    """From the labels of all samples to their criterion, or to None if `auto` has no graphs."""
    if draw.kind in PAIRWISE and 1 < k < draw.n_samples:
        return Criterion.of_matrix(stages.source, k)
    with suppress(InputError):
        points, kept = _points(stages, draw, k, map)
        if 1 < k < len(kept):
            criterion = Criterion.of(points, k, map)
            return lambda labels: criterion(labels[kept])
    return lambda labels: None


def _points(stages: StageCache, draw: DataDraw, k: int, map: Map) -> tuple[Matrix, Ints]:
    """The distinct samples as `auto` sees them, and their positions."""
    method, distinct = AutoCluster(k).merging_copies(stages, draw.features)
    # No embedding: it takes longer than the cells, and the table would depend on an extra.
    looking = AutoCluster(picture_features=("pixels", "colour"))
    chain = [*method.input_stages(draw.features), *looking.point_stages()]
    return stages.output(chain, map).values, distinct.kept


def _agreements(
    cells: list[Cell], labels: dict[Cell, Ints], criteria: dict[Cell, float | None]
) -> dict[Cell, float]:
    """Each cell's mean ARI with the other methods, each at its best setting by the criterion."""
    best = [
        max(own, key=lambda cell: criteria[cell] or -np.inf)
        for own in _grouped(cells, lambda cell: cell.method.label)
    ]
    agreements = {}
    for cell in cells:
        if others := [labels[one] for one in best if one.method.label != cell.method.label]:
            scores = [adjusted_rand_score(labels[cell], other) for other in others]
            agreements[cell] = float(np.mean(scores))
    return agreements


def _grouped(cells: Sequence[Cell], by: Callable[[Cell], Hashable]) -> list[list[Cell]]:
    groups: dict[Hashable, list[Cell]] = {}
    for cell in cells:
        groups.setdefault(by(cell), []).append(cell)
    return list(groups.values())
