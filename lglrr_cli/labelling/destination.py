"""Where `cluster` and `assign` write: labels, the stored result, a model and sorted copies."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lglrr_cli.errors import InputError
from lglrr_cli.experiment.results import Results, previews
from lglrr_cli.experiment.results.outputs import OutputFolder, require_writable
from lglrr_cli.experiment.results.tables import write_csv
from lglrr_cli.labelling.gallery import gallery_arrays
from lglrr_cli.labelling.model_file import Model, is_model
from lglrr_cli.labelling.scenes import time_arrays
from lglrr_cli.labelling.sorting import check_sorting, sort_files
from lglrr_cli.prediction.assignment import Assignment
from lglrr_cli.prediction.profiles import by_typicality
from lglrr_cli.samples import Dataset

# Those of an empty file, and of labels without windows and with them.
_HEADERS = (
    b"",
    b"sample,cluster,confidence,outlier\n",
    b"sample,cluster,confidence,outlier,start,end\n",
)
_SEGMENT_COLUMNS = ["video", "cluster", "start", "end", "start_frame", "end_frame", "windows"]
_SEGMENT_HEADERS = (f"{','.join(_SEGMENT_COLUMNS)}\n".encode(),)


def assignment_arrays(assignment: Assignment, n_clusters: int) -> dict[str, Any]:
    """What the stored result holds of each sample."""
    typical = by_typicality(assignment, n_clusters)
    return {
        "labels": assignment.labels,
        "confidence": assignment.confidence,
        "misfits": assignment.misfits,
        "outliers": assignment.outliers,
        "typical": {str(cluster): members for cluster, members in enumerate(typical)},
    }


@dataclass(frozen=True)
class Destination:
    labels: Path
    model: Path | None = None
    sorting: Path | None = None

    @property
    def results(self) -> Path:
        return self.labels.with_suffix(".results.h5")

    @property
    def segments(self) -> Path:
        return self.labels.with_suffix(".segments.csv")

    def check(self) -> None:
        """Refuse unless each file can be written, and is new or an earlier one as it was."""
        if self.labels.suffix.lower() not in (".csv", ".txt"):
            raise InputError(f"the labels are written as CSV, so {self.labels} should end in .csv")
        require_writable(self.labels, "--out")
        _require_replaceable(self.labels, _HEADERS)
        if is_model(self.results):
            raise InputError(f"{self.results} is a model; name another file with --out")
        if self.model:
            require_writable(self.model, "--save-model")
            if fault := self._why_no_model(self.model):
                raise InputError(f"{self.model} {fault}; name another file with --save-model")

    def check_against(self, dataset: Dataset, source: Path) -> None:
        """Refuse what would harm `dataset`, which was read from `source`, or does not suit it."""
        for output in filter(Path.exists, (self.labels, self.results, self.segments)):
            if any(path.exists() and output.samefile(path) for path in dataset.sources):
                raise InputError(f"{output} is one of the inputs; name another file with --out")
        if dataset.timeline:
            _require_replaceable(self.segments, _SEGMENT_HEADERS)
        if self.sorting:
            check_sorting(self.sorting, dataset, source)

    def write(
        self,
        results: Results,
        cell: dict[str, Any],
        dataset: Dataset,
        source: Path,
        model: Model | None,
    ) -> Results:
        """Write it all, with the arrays `cell`. Only a plug-in's labels come without a `model`."""
        labels = cell["labels"]
        times: dict[str, Any] = {}
        if dataset.timeline:
            times, segments = time_arrays(dataset, labels)
            cell = cell | {"segments": segments}
        pictured = previews.pictured_samples(cell)
        data = previews.data_arrays(dataset, pictured) | times
        data |= gallery_arrays(dataset.samples, pictured, self.labels.parent)
        data |= previews.column_arrays(dataset, labels, int(results.table["n_clusters_"].iloc[0]))
        is_new = "model" in results.provenance
        if model:
            data |= previews.map_arrays(dataset.samples, labels, model.predictor, is_new)
        outliers = cell.get("outliers", np.zeros(len(labels), bool))
        table = pd.DataFrame({"sample": dataset.samples.names, "cluster": labels})
        table["confidence"] = cell["confidence"].round(3) if model else None
        table["outlier"] = outliers if model else None
        for spans in times.values():
            table[["start", "end"]] = spans

        self.check()  # Again, as the fit may have taken hours.
        # Labels for other samples are no newer version of those that they replace.
        is_other = is_new and self.labels.exists()
        folder = OutputFolder(self.labels.parent)
        # Earlier segments would contradict these labels.
        outdated = folder.unchanged([self.segments.name])
        with folder.replacing(outdated, archive_unchanged=is_other) as staging:
            staged = replace(results, path=staging / self.results.name)
            staged.save(cell=lambda key: cell, data=lambda digest: data)
            write_csv(table, staging / self.labels.name)
            if times:
                write_csv(pd.DataFrame(segments)[_SEGMENT_COLUMNS], staging / self.segments.name)
        if is_other:
            warnings.warn(f"the earlier {self.labels.name} is kept in history/", stacklevel=2)
        if self.model and model:
            with OutputFolder(self.model.parent).replacing() as staging:
                model.save(staging / self.model.name, self.model.parent)
        if self.sorting:
            sort_files(self.sorting, dataset, source, labels, outliers)
        return Results.load(self.results)

    def _why_no_model(self, path: Path) -> str | None:
        page = self.labels.with_suffix(".html")
        others = (self.labels, self.results, self.segments, page, self.sorting)
        if path.resolve() in [other.resolve() for other in others if other]:
            return "is taken by another output"
        if path.exists() and not (
            is_model(path) and OutputFolder(path.parent).unchanged([path.name])
        ):
            return "exists, and is no model as lglrr wrote it there"
        return None


def _require_replaceable(out: Path, headers: tuple[bytes, ...]) -> None:
    if out.exists() and (fault := _why_table_stays(out, headers)):
        raise InputError(f"{out} {fault}; name another file with --out")


def _why_table_stays(out: Path, headers: tuple[bytes, ...]) -> str | None:
    folder = OutputFolder(out.parent)
    if not out.is_file():
        return "exists and is no regular file"
    if out.name in folder.written() and not folder.is_unchanged(out.name):
        return "has been changed since lglrr wrote it"
    # Labels of which there is no record, such as a copy, are kept when they are replaced.
    with out.open("rb") as file:
        header = file.readline(100)
    return None if header in headers else "exists and is no earlier result"
