"""Clustering a user's own files: read, choose a method, fit, score, write."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import isqrt
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from lglrr_cli.arrays import Ints
from lglrr_cli.samples import Dataset
from lglrr_cli.datasets.files import Files, warn_of_skipped
from lglrr_cli.datasets.files.reading import Reading
from lglrr_cli.io.settings import Purpose
from lglrr_cli.errors import InputError
from lglrr_cli.words import listing
from lglrr_cli.experiment.config.entries import find_method
from lglrr_cli.experiment.files import write_csv
from lglrr_cli.experiment.own_output import DEFAULT_OUT, check_writable, protect, protect_own_labels
from lglrr_cli.features import Features
from lglrr_cli.methods.base.clusterer import Clusterer
from lglrr_cli.memory import require_memory
from lglrr_cli.methods.base.sets import LowRankError
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.parameters import build
from lglrr_cli.samples import Kind, Samples
from lglrr_cli.spectral.eigengap import Eigengap, find_eigengap
from lglrr_cli.spectral.scores import scores
from lglrr_cli.tiles import thread_map

# DSSC leads on raw pixels, and EnSC in few dimensions, where subspaces intersect.
_MOST_DIMENSIONS_FOR_ENSC = 500


@dataclass(frozen=True)
class Request:
    """What to do with the samples. `n_clusters` is None for the eigengap's choice."""

    n_clusters: int | None
    method: str | None
    parameters: Mapping[str, Any]
    features: Features
    seed: int = 0


@dataclass(frozen=True)
class Clustering:
    """`scores` is empty without true classes, and `eigengap` None when k was given."""

    dataset: Dataset
    method: str
    estimator: Clusterer
    labels: Ints
    scores: dict[str, float]
    eigengap: Eigengap | None
    out: Path


def cluster_files(
    files: Files, request: Request, out: Path | None, tell: Callable[[str], object]
) -> Clustering:
    """Write a label for each sample to `out`. `tell` hears how the input was read, early."""
    protect([files.path], out or DEFAULT_OUT)
    if out is None or out.resolve().is_relative_to(files.path.expanduser().resolve()):
        protect_own_labels(out := out or DEFAULT_OUT)
    check_writable(out)
    kinds = get_args(Kind)
    if request.method:
        kinds = _estimator(request.method, request)[1].accepts
    takes = [kind for kind in get_args(Kind) if _kind_after(request.features, kind) in kinds]
    reading = files.read(Purpose(tuple(takes), request.n_clusters))
    protect(reading.sources, out)
    for note in reading.dataset().notes:
        tell(note)

    method, estimator = _estimator_for(reading, request)
    with warnings.catch_warnings():
        # Skipped samples are zeros too, and are reported below with their true cause.
        warnings.filterwarnings("ignore", "all-zero samples")
        estimator, eigengap = _fit_usable(estimator, reading, request, files.skip_bad)
    dataset, labels = reading.dataset(), estimator.labels_
    for i in (labels < 0).nonzero()[0].tolist():
        reading.faults.setdefault(i, "all zeros")
    warn_of_skipped(reading)
    write_csv(pd.DataFrame({"sample": reading.names, "cluster": labels}), out)
    found = {} if dataset.labels is None else scores(dataset.labels, labels)
    return Clustering(dataset, method, estimator, labels, found, eigengap, out)


def _kind_after(features: Features, kind: Kind) -> Kind | None:
    try:
        return features.kind_after(kind)
    except InputError:
        return None


def _estimator(method: str, request: Request) -> tuple[str, Clusterer]:
    name, owner, fixed = find_method(method)
    decided = {"n_clusters": "-k", "random_state": "--seed", "input": "--as"}
    given = {}
    for key, value in request.parameters.items():
        entry, _, parameter = key.rpartition(".")
        if entry and find_method(entry)[0] != name:
            raise InputError(f"{key} is for another method than {name}; give --method {entry}")
        given[parameter] = value
    for key in given.keys() & {*decided, *fixed}:
        raise InputError(f"{key} is decided by {decided.get(key, f'the name {name}')}, not --set")
    shared = {"n_clusters": request.n_clusters or 2, "random_state": request.seed}
    try:
        estimator: Clusterer = build(owner, {**given, **fixed, **shared})
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if request.n_clusters is None and not _suits_eigengap(estimator):
        raise InputError(f"{name} builds on the number of clusters; give -k a number")
    return name, estimator


def _suits_eigengap(estimator: Clusterer) -> bool:
    """Whether there is an affinity, and it does not merely mirror the k that it was given."""
    stages = estimator.chain()
    using_k = {stage.name for stage in stages if "n_clusters" in stage.parameters}
    # In these, k at most sets the size of a neighbourhood.
    harmless = {"ranking", "affinity", "labels"}
    return using_k <= harmless and any(stage.name == "affinity" for stage in stages)


def _estimator_for(reading: Reading, request: Request) -> tuple[str, Clusterer]:
    kind = request.features.kind_after(reading.kind)
    size = request.features.dimension_after(min(reading.data, key=len).shape, reading.kind)
    default = _default_method(kind, size, request.n_clusters)
    name, estimator = _estimator(request.method or default, request)
    if kind not in estimator.accepts:
        cures = {"sets": ", or add --features mean or flatten", "bases": ""}
        raise InputError(
            f"{name} clusters {' or '.join(estimator.accepts)}, and these are {kind}; use a "
            f"method such as {default}{cures.get(kind, ', or make sets with --window')}"
        )
    n = len(reading.names)
    if estimator.n_clusters > n:
        cure = "cut videos into sets with --window" if kind == "sets" else "check how it was read"
        raise InputError(
            f"{estimator.n_clusters} clusters need more samples than {n}; lower -k, or {cure}"
        )
    require_memory(estimator.resolved().memory(n, size), name, kind)
    return name, estimator


def _default_method(kind: Kind, dimension: int, n_clusters: int | None) -> str:
    if kind in ("sets", "bases"):
        return "lglrr"
    # DSSC's default affinity depends on the number of clusters, so it is no guide to that number.
    return "dssc" if n_clusters and dimension > _MOST_DIMENSIONS_FOR_ENSC else "ensc"


def _fit_usable(
    estimator: Clusterer, reading: Reading, request: Request, skip_bad: bool
) -> tuple[Clusterer, Eigengap | None]:
    """Fit. With `skip_bad`, sets of too low a rank join the faults of `reading`."""
    while True:
        try:
            return _fit(estimator, reading.dataset().samples, request)
        except LowRankError as error:
            names = set(error.names)
            short = [i for i, name in enumerate(reading.names) if name in names]
            if len(reading.names) - len(reading.faults) - len(short) < estimator.n_clusters:
                raise
            if not skip_bad:
                raise InputError(f"{error}, or give --skip-bad to label them -1") from None
            reading.faults |= dict.fromkeys(short, "too few different frames: rank below p")


def _fit(
    estimator: Clusterer, samples: Samples, request: Request
) -> tuple[Clusterer, Eigengap | None]:
    cache, eigengap = StageCache(samples), None
    if request.n_clusters is None:
        # Default neighbourhoods are sized by k, so the search needs a guess that favours none.
        stages = replace(estimator, n_clusters=isqrt(len(samples))).chain(request.features)
        with thread_map() as threads:
            outputs, _ = cache.run([stage for stage in stages if stage.name != "labels"], threads)
        eigengap = find_eigengap(outputs["affinity"], request.seed)
        estimator = replace(estimator, n_clusters=eigengap.n_clusters)
        if not eigengap.is_clear:
            rivals = listing(eigengap.candidates[:3].tolist())
            warnings.warn(f"no eigengap stands out; compare -k {rivals}", stacklevel=2)
    return estimator.fit_stages(cache, request.features), eigengap
