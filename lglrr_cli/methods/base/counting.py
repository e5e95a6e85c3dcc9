"""The number of clusters and the verdict for a named method, which `auto` finds."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lglrr_cli.auto.choice import Choice, choose
from lglrr_cli.features import Features
from lglrr_cli.methods.base.distinct import WEIGHTS
from lglrr_cli.methods.base.stages import Stage, StageCache
from lglrr_cli.support.tiles import Map

if TYPE_CHECKING:
    from lglrr_cli.methods.base.clusterer import Clusterer


def count_clusters(method: "Clusterer", cache: StageCache, features: Features, map: Map) -> Choice:
    if method.allows_nan():  # `auto` does not.
        cache = StageCache(replace(cache.source, has_missing=True).filled())
    stages = [*method.input_stages(features), WEIGHTS, *method.point_stages()]
    settings = {"n_clusters": "auto", "seed": method.random_state}
    stages.append(Stage("choice", choose, (stages[-1].name, "weights"), settings, tiled=True))
    return cache.output(stages, map)
