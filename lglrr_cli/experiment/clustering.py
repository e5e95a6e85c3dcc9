"""`lglrr cluster` as an experiment of one cell, whose labels are also written as CSV."""

import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from lglrr_cli.errors import InputError
from lglrr_cli.experiment.config.document import Config
from lglrr_cli.experiment.execution.fitting import compute
from lglrr_cli.experiment.plan import make_plan
from lglrr_cli.experiment.results import Results
from lglrr_cli.experiment.results.outputs import OutputFolder
from lglrr_cli.experiment.results.previews import data_arrays
from lglrr_cli.experiment.results.tables import write_csv
from lglrr_cli.methods.base.stages import StageCache


def cluster_to_csv(config: Config, out: Path, tell: Callable[[str], object]) -> Results:
    """Write a label for each sample to `out`, and the stored result beside it."""
    if config.options.repeats > 1 or config.options.timeout:
        raise InputError("cluster makes one fit of your files; for more, write a config and run it")
    _require_replaceable(out)
    plan = make_plan(config, None, tell)
    [cell] = plan.cells
    dataset = cell.draw.load()
    if out.exists() and any(path.exists() and out.samefile(path) for path in dataset.sources):
        raise InputError(f"{out} is one of the inputs; name another file with --out")
    cell.require_room()

    # In this process: a child would cost a second and a copy of the data, and protect nothing.
    outcome = compute(cell.job, StageCache(dataset.samples), dataset.labels)
    if not outcome.is_ok:
        raise InputError(f"{cell.method.label}: {outcome.facts['error']}")

    labels, stored = outcome.arrays["labels"], out.with_suffix(".results.h5")
    _require_replaceable(out)  # Again, as the fit may have taken hours.
    with OutputFolder(out.parent).replacing() as staging:
        results = plan.results({cell.job.key: outcome.facts}, staging / stored.name)
        shown = data_arrays(dataset, labels)
        results.save(cell=lambda key: outcome.arrays, data=lambda digest: shown)
        table = pd.DataFrame({"sample": dataset.samples.names, "cluster": labels})
        write_csv(table, staging / out.name)
    return Results.load(stored)


def _require_replaceable(out: Path) -> None:
    """Refuse unless `out` can be written, and is new or an earlier result as it was written."""
    if out.suffix.lower() not in (".csv", ".txt"):
        raise InputError(f"the labels are written as CSV, so {out} should end in .csv")
    above = next(parent for parent in out.absolute().parents if parent.exists())
    if not above.is_dir() or not os.access(above, os.W_OK):
        raise InputError(f"cannot write into {above}; name another place with --out")
    if out.exists() and (fault := _why_it_stays(out)):
        raise InputError(f"{out} {fault}; name another file with --out")


def _why_it_stays(out: Path) -> str | None:
    folder = OutputFolder(out.parent)
    if not out.is_file():
        return "exists and is no regular file"
    if out.name in folder.written() and not folder.is_unchanged(out.name):
        return "has been changed since lglrr wrote it"
    # Labels of which there is no record, such as version 0.1's, are kept when they are replaced.
    with out.open("rb") as file:
        header = file.readline(100)
    return None if header in (b"", b"sample,cluster\n") else "exists and is no earlier result"
