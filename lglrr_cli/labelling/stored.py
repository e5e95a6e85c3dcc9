"""A labelling in the stored formats: as the results of a run of one cell, and as a model."""

from pathlib import Path
from typing import Any

import numpy as np

from lglrr_cli.arrays import Ints
from lglrr_cli.datasets.files.reading import Files
from lglrr_cli.experiment.config.experiment import in_plain_values
from lglrr_cli.experiment.draws import content_digest
from lglrr_cli.experiment.results import Results, previews
from lglrr_cli.experiment.results.privacy import without_paths
from lglrr_cli.experiment.results.results_file import provenance
from lglrr_cli.experiment.results.tables import cell_table, column_name
from lglrr_cli.labelling.gallery import gallery_arrays
from lglrr_cli.labelling.labels import Labelling
from lglrr_cli.labelling.model_file import Model
from lglrr_cli.labelling.reading import reading_to_keep
from lglrr_cli.labelling.scenes import segments_of, window_times
from lglrr_cli.parameters import parameters
from lglrr_cli.prediction.profiles import by_typicality
from lglrr_cli.spectral.scores import scores


def save_results(labelling: Labelling, path: Path, folder: Path) -> None:
    """`folder` is where the file will lie, and so where the links of its pictures start."""
    config, table = without_paths(_config(labelling), cell_table([_row(labelling)]), Path())
    origin = provenance() | ({"model": labelling.model_name} if labelling.model_name else {})
    cell = _cell_arrays(labelling)
    data = _data_arrays(labelling, previews.pictured_samples(cell), folder)
    results = Results(path, labelling.source.resolve().name, config, origin, 1, table)
    results.save(cell=lambda _: cell, data=lambda _: data)


def as_model(labelling: Labelling, results: Results) -> Model:
    """It takes the method from the stored `results`, where that has no absolute path."""
    assert labelling.predictor
    dataset = labelling.dataset
    return Model(
        labelling.predictor,
        reading=reading_to_keep(labelling.reading, dataset),
        method=results.config["methods"][0],
        seed=labelling.seed,
        profiles={"names": np.array(dataset.samples.names, dtype=object), **_profiles(labelling)},
    )


def _config(labelling: Labelling) -> dict[str, Any]:
    """A config with which `lglrr run` makes the same fit."""
    defaults = [(key, parameter.default) for key, parameter in parameters(Files).items()]
    stated = {
        key: value for key, value in labelling.reading.items() if (key, value) not in defaults
    }
    config = {
        "dataset": {"label": "files", "name": "files", **stated, "sweep": {}},
        "methods": [{**labelling.method, "sweep": {}}],
        "seed": labelling.seed,
    }
    return in_plain_values(config)


def _row(labelling: Labelling) -> dict[str, Any]:
    truth, digest = labelling.dataset.labels, content_digest(labelling.dataset)
    return {
        **labelling.measures,
        **{column_name(key): value for key, value in labelling.parameters.items()},
        **{f"dataset.{key}": value for key, value in labelling.reading.items()},
        **({} if truth is None else scores(truth, labelling.labels)),
        "dataset": "files",
        "method": labelling.method["label"],
        "repeat": 0,
        "seed": labelling.seed,
        "n_samples": len(labelling.labels),
        "status": "ok",
        "n_clusters_": labelling.n_clusters,
        "structure_": labelling.structure,
        "warning": labelling.warning,
        "cell": digest,
        "data": digest,
    }


def _cell_arrays(labelling: Labelling) -> dict[str, Any]:
    arrays = labelling.diagnostics | {"labels": labelling.labels}
    if labelling.explanation:
        topics, lines = np.array(labelling.explanation, dtype=object).T
        arrays["explanation"] = {"topics": topics, "lines": lines}
    if assignment := labelling.assignment:
        arrays |= {key: getattr(assignment, key) for key in ("confidence", "misfits", "outliers")}
        arrays |= _profiles(labelling)
    if labelling.dataset.timeline:
        arrays["segments"] = segments_of(labelling)
    return arrays


def _profiles(labelling: Labelling) -> dict[str, Any]:
    """Each cluster's members, the most typical first, and after a fit its subspace."""
    assert labelling.assignment
    typical = by_typicality(labelling.assignment, labelling.n_clusters)
    profiles: dict[str, Any] = {"typical": {str(i): members for i, members in enumerate(typical)}}
    if not labelling.model_name:
        bases = enumerate(labelling.subspaces)
        profiles["subspaces"] = {str(i): basis.astype(np.float32) for i, basis in bases}
    return profiles


def _data_arrays(labelling: Labelling, pictured: Ints, folder: Path) -> dict[str, Any]:
    dataset, labels = labelling.dataset, labelling.labels
    arrays = previews.data_arrays(dataset, pictured)
    arrays |= gallery_arrays(dataset.samples, pictured, folder)
    arrays |= previews.trace_arrays(dataset.samples, pictured)
    arrays |= previews.column_arrays(dataset, labels, labelling.n_clusters)
    if labelling.predictor:
        is_new = bool(labelling.model_name)
        arrays |= previews.map_arrays(dataset.samples, labels, labelling.predictor, is_new)
    if dataset.timeline:
        unit, times = window_times(dataset)
        arrays[unit] = times
    return arrays
