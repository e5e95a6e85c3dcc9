"""`lglrr assign`: reading new files as a model's were read, and labelling them."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

from lglrr_cli.experiment.draws import content_digest
from lglrr_cli.experiment.results import Results
from lglrr_cli.experiment.results.privacy import without_paths
from lglrr_cli.experiment.results.results_file import provenance
from lglrr_cli.experiment.results.tables import cell_table
from lglrr_cli.labelling.destination import Destination, assignment_arrays
from lglrr_cli.labelling.model_file import Model
from lglrr_cli.labelling.reading import read_for
from lglrr_cli.labelling.scenes import assigned_in_scenes, with_grain
from lglrr_cli.spectral.scores import scores


def assign_files(
    model_path: Path, given: dict[str, Any], destination: Destination, tell: Callable[[str], object]
) -> Results:
    """Label the files that the settings `given` name, and write what `destination` asks for."""
    model, source = Model.load(model_path), given["path"]
    destination.check()
    dataset, settings = read_for(model, given)
    for note in dataset.notes:
        tell(note)
    destination.check_against(dataset, source)

    start = perf_counter()
    dataset = with_grain(dataset)
    assignment = assigned_in_scenes(model.predictor.assign(dataset.samples), dataset)
    skipped = dataset.samples.excluding(assignment.skipped).describe_unusable()
    digest, n_clusters = content_digest(dataset), int(model.predictor.labels.max()) + 1
    row = {
        "dataset": "files",
        "method": model.method["label"],
        "repeat": 0,
        "seed": model.seed,
        "n_samples": len(dataset.samples),
        "status": "ok",
        **({} if dataset.labels is None else scores(dataset.labels, assignment.labels)),
        "seconds": perf_counter() - start,
        "converged": True,
        "n_clusters_": n_clusters,
        "warning": f"skipped, with the label -1: {skipped}" if skipped else None,
        "cell": digest,
        "data": digest,
    }
    files = {"name": "files", **settings, "path": str(source), "sweep": {}}
    config = {"dataset": files, "methods": [model.method], "seed": model.seed}
    config, table = without_paths(config, cell_table([row]), Path())
    origin = provenance() | {"model": model_path.name}
    results = Results(destination.results, source.resolve().name, config, origin, 1, table)
    return destination.write(
        results, assignment_arrays(assignment, n_clusters), dataset, source, model
    )
