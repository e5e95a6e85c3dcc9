"""Computing one cell."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from lglrr_cli.arrays import Array, Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.config.entries import MethodEntry
from lglrr_cli.experiment.results.previews import affinity_preview
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.spectral.scores import scores
from lglrr_cli.tiles import Map


@dataclass(frozen=True)
class Job:
    """What a worker needs, besides the data, to compute a cell."""

    method: MethodEntry
    n_classes: int | None
    seed: int
    save: tuple[str, ...]
    timeout: float | None
    threads: int = 1
    scheduler: str | None = None  # Where its tiles go, if not to threads.


@dataclass(frozen=True)
class Outcome:
    """`facts` go into the cell's row of the table, and `arrays` under their names into HDF5."""

    facts: dict[str, Any]
    arrays: dict[str, Matrix] = field(default_factory=dict)

    @property
    def is_ok(self) -> bool:
        return self.facts["status"] == "ok"


def failure(cause: str) -> Outcome:
    return Outcome({"status": "failed", "error": " ".join(cause.split())})


def compute(job: Job, cache: StageCache, truth: Array | None, map: Map | None = None) -> Outcome:
    """Fit and score. Whatever the method raises is the cell's failure, not the run's."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            estimator = job.method.estimator(job.n_classes, job.seed)
            estimator.fit_stages(cache, job.method.features or None, map)
        return _describe(estimator, truth, job.save, [str(w.message) for w in caught])
    except InputError as error:
        return failure(str(error))
    except MemoryError as error:
        return failure(f"out of memory. {error}")
    except (Exception, SystemExit) as error:
        return failure(f"{type(error).__name__}: {error}")


def _describe(fitted: Any, truth: Array | None, save: tuple[str, ...], notes: list[str]) -> Outcome:
    facts = {
        "status": "ok",
        **({} if truth is None else scores(truth, fitted.labels_)),
        "seconds": fitted.seconds_,
        "converged": bool(fitted.converged_),
        "n_iter_": fitted.n_iter_,
        "solver_": None if fitted.solver_ == "none" else fitted.solver_,
        "dual_gap_": fitted.dual_gap_,
        "n_clusters_": fitted.n_clusters,
        "p_": getattr(fitted, "p_", None),
        "C_": getattr(fitted, "C_", None),
        "lambda_": getattr(fitted, "lam_", None),
        "warning": "; ".join(dict.fromkeys(notes)) or None,
    }
    history = {name: np.asarray(values) for name, values in fitted.history_.items()}
    arrays = {"labels": fitted.labels_, "history": history}
    matrices: dict[str, Matrix] = {
        "coef": getattr(fitted, "coef_", None),
        "affinity": getattr(fitted, "affinity_matrix_", None),
    }
    if matrices["affinity"] is not None:
        facts["blocks_"] = int(connected_components(matrices["affinity"] > 0, directed=False)[0])
        classes = fitted.labels_ if truth is None else truth
        arrays["affinity_preview"] = affinity_preview(matrices["affinity"], classes)
    arrays |= {name: matrices[name] for name in save if matrices[name] is not None}
    return Outcome(facts, arrays)
