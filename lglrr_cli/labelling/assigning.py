"""`lglrr assign`: new files into the clusters of a saved model."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

from lglrr_cli.datasets.files.windows import with_grained_windows
from lglrr_cli.labelling.destination import Destination
from lglrr_cli.labelling.labels import Labelling
from lglrr_cli.labelling.model_file import Model
from lglrr_cli.labelling.reading import read_for
from lglrr_cli.labelling.scenes import assigned_in_scenes


def assign_files(
    model_path: Path, given: dict[str, Any], destination: Destination, tell: Callable[[str], object]
) -> Labelling:
    """For the files that the settings `given` name. The rest is as in `cluster_files`."""
    model, source = Model.load(model_path), given["path"]
    destination.check()
    dataset, reading = read_for(model, given)
    for note in dataset.notes:
        tell(note)
    destination.check_against(dataset, source)

    start = perf_counter()
    dataset = with_grained_windows(dataset)
    assignment = model.predictor.assign(dataset.samples)
    if reading.get("segment", True):
        assignment = assigned_in_scenes(assignment, dataset)
    skipped = dataset.samples.excluding(assignment.skipped).describe_unusable()
    return Labelling(
        dataset=dataset,
        labels=assignment.labels,
        n_clusters=int(model.predictor.labels.max()) + 1,
        predictor=model.predictor,
        confidence=assignment.confidence,
        misfits=assignment.misfits,
        warning=f"skipped, with the label -1: {skipped}" if skipped else None,
        source=source,
        reading=reading,
        method=model.method,
        seed=model.seed,
        model_name=model_path.name,
        measures={"seconds": perf_counter() - start, "converged": True},
    )
