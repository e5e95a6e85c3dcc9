"""From a config to its cells, each checked and keyed before any of them runs."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.samples import Dataset
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.config.document import Config
from lglrr_cli.experiment.config.entries import SET_BY_RUNNER, DataEntry, MethodEntry, errors_from, find_method
from lglrr_cli.experiment.config.yaml_text import MOST_CELLS
from lglrr_cli.methods.base.clusterer import Clusterer
from lglrr_cli.parameters import settings_of
from lglrr_cli.samples import Kind


@dataclass(frozen=True)
class DataDraw:
    """One draw of the data. `load` makes it again, so that only the draws in use fill memory."""

    load: Callable[[], Dataset]
    digest: str
    name: str
    settings: dict[str, Any]
    repeat: int
    seed: int
    part: str
    group: str
    notes: tuple[str, ...]
    kind: Kind
    n_samples: int
    sample_shape: tuple[int, ...]  # Of the shortest set, to which `flatten` cuts them all.
    n_classes: int | None


@dataclass(frozen=True)
class Cell:
    """One draw, one method and one setting. Cells with the same `key` have the same result."""

    key: str
    draw: DataDraw
    method: MethodEntry
    estimator: Clusterer
    memory: int

    @property
    def settings(self) -> dict[str, Any]:
        """The method's settings as tables show them."""
        hidden = {*SET_BY_RUNNER, *({"n_clusters"} - set(self.method.settings))}
        own = {k: v for k, v in settings_of(self.estimator).items() if k not in hidden}
        return {"features": str(self.method.features) or None, **own}


def plan_cells(config: Config, data_dir: Path | None) -> list[Cell]:
    _require_few_cells(config.cell_count)
    methods = [point for entry in config.methods for point in entry.points()]
    for entry in config.methods:
        with errors_from(entry.label):
            _check_settings(entry)
    cells: dict[tuple[Any, ...], Cell] = {}
    for dataset in config.dataset.points():
        for draw in _draws(config, dataset, data_dir):
            for method in methods:
                with errors_from(method.label):
                    cell = _cell(draw, method, config.options.save)
                # Points that differ only in a setting without effect are one cell.
                cells[cell.key, method.label, draw.part, repr(draw.settings)] = cell
    return list(cells.values())


def _check_settings(entry: MethodEntry) -> None:
    """Refuse settings that contradict each other, before the data is read."""
    resolved = [settings_of(point.estimator(n_classes=1, seed=0)) for point in entry.points()]
    for key, values in entry.sweep.items():
        if len(values) > 1 and all(settings.get(key, "") is None for settings in resolved):
            raise InputError(f"{key} has no effect with its other settings, so it cannot be swept")


def _require_few_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise InputError(
            f"this run has {count:,} cells and the limit is {MOST_CELLS:,}; "
            "sweep fewer values or lower repeats"
        )


def _draws(config: Config, entry: DataEntry, data_dir: Path | None) -> Iterator[DataDraw]:
    loader = entry.loader()
    members = loader.open(data_dir)
    _require_few_cells(config.cell_count * len(members))
    for member in members:
        for repeat, seed in config.repeats:
            dataset = member(seed)
            yield DataDraw(
                load=partial(member, seed),
                digest=content_digest(dataset),
                name=entry.name,
                settings=settings_of(loader),
                repeat=repeat,
                seed=seed,
                part=dataset.part,
                group=dataset.group,
                notes=dataset.notes,
                kind=dataset.samples.kind,
                n_samples=len(dataset.samples),
                sample_shape=min((one.shape for one in dataset.samples.data), default=()),
                n_classes=None if dataset.labels is None else len(np.unique(dataset.labels)),
            )


def _cell(draw: DataDraw, method: MethodEntry, save: tuple[str, ...]) -> Cell:
    _require_suitable_kind(draw, method)
    estimator = method.estimator(draw.n_classes, draw.seed)
    estimator.check_sample_count(draw.n_samples)
    identity = {
        "method": method.name,
        "version": estimator.version,
        "settings": settings_of(estimator),
        "features": method.features.specs,
        "data": draw.digest,
        "save": sorted(set(save)),
    }
    key = hashlib.sha256(json.dumps(identity, sort_keys=True, default=repr).encode())
    size = method.features.dimension_after(draw.sample_shape, draw.kind)
    return Cell(
        key.hexdigest()[:24], draw, method, estimator, estimator.memory(draw.n_samples, size)
    )


def _require_suitable_kind(draw: DataDraw, method: MethodEntry) -> None:
    kind = method.features.kind_after(draw.kind)
    accepts = find_method(method.name, method.folder)[1].accepts
    if kind in accepts:
        return
    if "as" in draw.settings:
        cures = ["say how to read them with dataset.as"]
    else:
        cures = ["cut them into sets with dataset.set_size"] * (kind == "images")
    if kind == "sets":
        cures.append("give the entry `features: [flatten]` or `features: [mean]`")
    cure = ", or ".join([*cures, f"use a method for {kind}"])
    raise InputError(f"it clusters {accepts[0]}, and the data are {kind}; {cure}")


def content_digest(dataset: Dataset) -> str:
    """A hash of the samples' values, shapes and names, and of the true labels."""
    digest = hashlib.sha256(ascii((dataset.samples.kind, dataset.samples.names)).encode())
    for sample in dataset.samples.data:
        digest.update(f"{sample.dtype.str}{sample.shape}".encode())
        digest.update(np.ascontiguousarray(sample).data)
    digest.update(repr(None if dataset.labels is None else dataset.labels.tolist()).encode())
    return digest.hexdigest()[:24]
