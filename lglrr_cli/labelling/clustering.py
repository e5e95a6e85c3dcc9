"""`lglrr cluster` as an experiment of one cell, whose labels are also written as CSV."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from lglrr_cli.datasets.corruption import Corruption
from lglrr_cli.errors import InputError
from lglrr_cli.experiment.config.experiment import Config
from lglrr_cli.experiment.execution.fitting import fit_and_score
from lglrr_cli.experiment.plan import Cell, read_and_plan
from lglrr_cli.experiment.results import Results
from lglrr_cli.labelling.destination import Destination, assignment_arrays
from lglrr_cli.labelling.model_file import Model
from lglrr_cli.labelling.reading import reading_to_keep
from lglrr_cli.labelling.scenes import in_scenes, with_grain
from lglrr_cli.methods.base.sets import SetClusterer
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.samples import PAIRWISE
from lglrr_cli.support.plugins import plugin_module


def cluster_files(
    config: Config, destination: Destination, tell: Callable[[str], object]
) -> Results:
    """Fit, and write all that `destination` asks for. `tell` hears how the data was read."""
    if config.options.repeats > 1 or config.options.timeout:
        raise InputError("cluster makes one fit of your files; for more, write a config and run it")
    if config.dataset.corruption() != Corruption():
        raise InputError("cluster takes your files as they are; to corrupt them, write a config")
    source = config.dataset.settings.get("path", Path())
    destination.check()
    if destination.model:
        _require_own_features(config)
    plan = read_and_plan(config, None, tell)
    [cell] = plan.cells
    dataset = with_grain(cell.draw.load())
    destination.check_against(dataset, source)
    if destination.model:
        _require_predicting(cell)
    cell.require_room()

    # In this process: a child would cost a second and a copy of the data, and protect nothing.
    outcome, fitted = fit_and_score(cell.job, StageCache(dataset.samples), dataset.labels)
    if fitted is None:
        lines = [outcome.facts[key] for key in ("error", "traceback") if outcome.facts[key]]
        raise InputError(f"{cell.method.label}: " + "\n".join(lines))
    outcome = in_scenes(outcome, fitted, dataset)

    results = plan.results({cell.job.key: outcome.facts}, destination.results)
    arrays, predictor, model = outcome.arrays, getattr(fitted, "predictor_", None), None
    if predictor:
        subspaces = enumerate(getattr(fitted, "subspaces_", ()))
        profiles = assignment_arrays(predictor.fitted, fitted.n_clusters_)
        profiles["subspaces"] = {str(i): basis.astype(np.float32) for i, basis in subspaces}
        arrays = arrays | profiles
        model = Model(
            predictor,
            reading=reading_to_keep(cell.draw.settings, dataset),
            columns=dataset.columns,
            method=results.config["methods"][0],
            seed=cell.draw.seed,
            profiles={
                "names": np.array(dataset.samples.names, dtype=object),
                **{key: profiles[key] for key in ("typical", "subspaces")},
            },
        )
    elif destination.model:
        raise InputError(f"{cell.method.label} left nothing to predict from; drop --save-model")
    return destination.write(results, arrays, dataset, source, model)


def _require_own_features(config: Config) -> None:
    for entry in (*config.datasets, *config.methods):
        if names := [step.name for step in entry.features.steps if plugin_module(step.name)]:
            raise InputError(
                f"a saved model holds no code, so it cannot keep the feature {names[0]}; "
                "drop --save-model, or use built-in features"
            )


def _require_predicting(cell: Cell) -> None:
    if cell.draw.kind in PAIRWISE:
        raise InputError(f"{cell.draw.kind} say nothing of new samples; drop --save-model")
    gets_sets = cell.job.features.kind_after(cell.draw.kind) in ("sets", "bases")
    is_unknown = plugin_module(cell.method.name) and not isinstance(cell.estimator, SetClusterer)
    if gets_sets and is_unknown:
        raise InputError(
            f"how {cell.method.label} compares sets is not known, so it cannot label new ones; "
            "drop --save-model, or use a built-in method"
        )
