"""Reading new files as a model's own were read."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from lglrr_cli.datasets.files.reading import Files
from lglrr_cli.datasets.loader import Purpose
from lglrr_cli.errors import InputError
from lglrr_cli.io.arrays.files import ARRAY_SUFFIXES
from lglrr_cli.io.tables.files import TABLE_SUFFIXES
from lglrr_cli.io.text import format_suffix
from lglrr_cli.labelling.model_file import Model
from lglrr_cli.parameters import build
from lglrr_cli.samples import Dataset, frame_shape
from lglrr_cli.support.words import dimensions

_OF_SAMPLES = ("as", "size", "crop", "aspect", "frames", "window")
_OF_TABLES = ("truth", "ignore", "transpose", "axis", "key", "header", "decimal", "encoding")
_OF_ARRAYS = ("truth", "ignore", "transpose", "axis", "key")


def reading_to_keep(settings: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    """The settings of `files` that bring new files into the form of `dataset`. None is a path."""
    kept = {key: settings.get(key) for key in (*_OF_SAMPLES, *_OF_TABLES, *_OF_ARRAYS)}
    samples = dataset.samples
    shape = frame_shape(samples.shape, samples.kind)
    if not kept["window"]:  # With one, the files may hold another kind than the samples are.
        kept["as"] = "pixels" if dataset.grid else samples.kind
    if samples.kind != "bases" and len(shape) == 2:
        kept["size"], kept["aspect"] = shape, dataset.aspect
    if any(source.name == Path(str(kept["truth"])).name for source in dataset.sources):
        kept["truth"] = None  # That file has the classes of these samples only.
    return {key: value for key, value in kept.items() if value not in (None, ())} | {
        **dataset.learned
    }


def read_for(model: Model, given: dict[str, Any]) -> tuple[Dataset, dict[str, Any]]:
    """The samples and their settings, by the first reading that gives what the model takes."""
    errors = []
    for reading in _readings(model, given):
        try:
            with warnings.catch_warnings(record=True) as caught:
                dataset = _read_as(model, reading | given)
        except InputError as error:
            errors.append(("truth" in reading, error))
            continue
        for warning in caught:
            warnings.warn(warning.message, stacklevel=2)
        return dataset, reading | given
    # That new files lack the true classes is no fault, so another error says more.
    raise min(errors, key=lambda failure: failure[0])[1]


def _readings(model: Model, given: dict[str, Any]) -> list[dict[str, Any]]:
    """The model's own reading, then without what new files may lack, such as true classes."""
    path = given["path"]
    suffix = "" if path.is_dir() else format_suffix(path)
    own = _OF_TABLES if suffix in TABLE_SUFFIXES else _OF_ARRAYS if suffix in ARRAY_SUFFIXES else ()
    full = {k: v for k, v in model.reading.items() if k in (*_OF_SAMPLES, *own) and k not in given}
    if {"axis", "transpose"} & set(given):
        full = {key: value for key, value in full.items() if key not in ("axis", "transpose")}
    # Without a numbered column of classes, the numbers of the ignored ones would mean others.
    is_numbered = str(full.get("truth")).lstrip("-").isdecimal()
    lacking = [(), ("truth", "ignore")] if is_numbered else [(), ("truth",), ("truth", "ignore")]
    if model.titles:
        # Columns are then found by title, and may stand anywhere.
        lacking = [("truth", "ignore")] if is_numbered else [("ignore",), ("truth", "ignore")]
    readings = []
    for keys in [*lacking, *((*keys, "key") for keys in lacking)]:
        reading = {key: value for key, value in full.items() if key not in keys}
        if reading not in readings:
            readings.append(reading)
    return readings


def _read_as(model: Model, settings: dict[str, Any]) -> Dataset:
    kind, shape = model.predictor.kind, model.predictor.shape
    files = replace(build(Files, settings), model_columns=model.titles, model_shape=shape)
    scales = tuple(model.reading.get("model_scales", ()))
    files = replace(files, model_axis=model.reading.get("model_axis"), model_scales=scales)
    [draw] = files.open(None, Purpose((kind,)))
    dataset = draw(0)
    samples = dataset.samples
    if (samples.kind, frame_shape(samples.shape, samples.kind)) != (kind, shape):
        cure = "--ignore leaves columns out, and " if kind == "vectors" else ""
        raise InputError(
            f"{files.path} holds {samples.describe()}, but the model takes {kind} of "
            f"{dimensions(shape)} numbers; {cure}--transpose takes samples from the last axis"
        )
    if len(scales) != len(dataset.learned.get("model_scales", ())):
        raise InputError(
            f"the model joins {len(scales)} views, but {files.path} does not hold as many; "
            "save the new samples as the model's were"
        )
    if model.titles and dataset.columns != model.titles:
        return dataset.noting("the columns have no titles, and are taken in the model's order")
    return dataset
