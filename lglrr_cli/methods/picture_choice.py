"""Which feature `auto` takes of pictures: the one whose clusters beat random data by most."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from lglrr_cli.arrays import Matrix
from lglrr_cli.auto.choice import Choice, choose
from lglrr_cli.auto.verdict import Structure
from lglrr_cli.errors import InputError
from lglrr_cli.features.chain import Features, FittedFeatures
from lglrr_cli.features.image_models import NEEDS_VISION, has_vision
from lglrr_cli.features.pictures import has_colour, is_picture
from lglrr_cli.methods.base.distinct import select_distinct
from lglrr_cli.samples import Kind, Samples, frame_shape
from lglrr_cli.support.tiles import Map

PictureFeatureName = Literal["pixels", "colour", "scattering", "embed"]

_CHEAP = {"pixels": [], "colour": ["colour"]}
_FOR_IMAGES = {**_CHEAP, "scattering": ["grey", "scattering"], "embed": ["embed"]}
# Sets have many frames, so fewer and smaller ones are embedded, and none is scattered.
_EMBEDDED_FRAMES, _EMBEDDED_SIZE = 8, 112
_SAMPLE, _SAMPLE_A_CLUSTER = 600, 20
# How many times fewer links must cross than in noise, for a feature that has to be decisive.
_DECISIVE = 5


class PictureChoice(NamedTuple):
    """The chosen feature, if the samples are pictures, and all transformers with their output.

    `tried` has the strength of each feature's evidence. `missing` says why embed was not tried.
    """

    name: str | None
    fitted: FittedFeatures
    tried: dict[str, float]
    missing: str | None = None

    def explain(self, structure: Structure) -> list[tuple[str, str]]:
        """The lines on what was chosen, and those on what to try."""
        shown = {name: round(max(value, 0)) for name, value in self.tried.items()}
        strengths = ", ".join(f"{name} {value}" for name, value in shown.items())
        strongest = max(shown, key=lambda name: (shown[name], name == self.name), default=None)
        why = "" if strongest == self.name else f", as the lead of {strongest} is not decisive"
        lines = []
        if len(self.tried) > 1:
            lines += [("feature", f"{self.name}{why}"), ("evidence", f"by feature: {strengths}")]
        if self.missing and structure != "clear":
            lines.append(
                ("try", f"a pretrained model, which sees what pictures show; {self.missing}")
            )
        return lines


def choose_feature(
    earlier: FittedFeatures,
    allowed: tuple[PictureFeatureName, ...],
    as_points: Callable[[Samples], Matrix],
    p: int | None,
    n_clusters: int | Literal["auto"],
    seed: int,
    map: Map,
) -> PictureChoice:
    """Compare the features on a sample, and apply the best to all. Embed is the last resort."""
    samples = earlier.samples
    shape = frame_shape(samples.shape, samples.kind)
    if samples.kind not in ("images", "sets") or not is_picture(shape):
        return PictureChoice(None, earlier, {})
    features = _candidates(samples.kind, allowed, p)
    if not features:
        raise InputError("scattering is not tried on sets; give it with --features instead")
    count = max(_SAMPLE, _SAMPLE_A_CLUSTER * (0 if n_clusters == "auto" else n_clusters))
    sample = samples.take(np.sort(np.random.default_rng(seed).permutation(len(samples))[:count]))
    if "colour" in features and len(features) > 1 and not has_colour(sample):
        del features["colour"]
    missing = None
    if "embed" in features and len(features) > 1 and not has_vision():
        del features["embed"]
        missing = NEEDS_VISION

    contest = _Contest(sample, as_points, n_clusters, seed, map)
    if len(features) > 1:
        for name in features:
            if name != "embed":
                contest.enter(name, features[name])
        if "embed" in features and contest.is_open(features, samples):
            try:
                contest.enter("embed", features["embed"])
            except InputError as error:  # The model is not to be had, or is broken.
                missing = str(error)
    first = next(iter(features))
    best = contest.best or first
    fitted = features[best].fit(samples)
    if best != first and samples.kind == "sets" and len(sample) < len(samples):
        try:
            as_points(fitted.samples)
        except InputError:  # A set outside the sample has too low a rank in this feature.
            del contest.choices[best]
            best, fitted = first, features[first].fit(samples)
    transformers = [*earlier.transformers, *fitted.transformers]
    tried = {name: found.evidence.strength for name, found in contest.choices.items()}
    return PictureChoice(best, FittedFeatures(transformers, fitted.samples), tried, missing)


def _candidates(kind: Kind, allowed: tuple[str, ...], p: int | None) -> dict[str, Features]:
    of_sets = {"size": _EMBEDDED_SIZE, "frames": max(_EMBEDDED_FRAMES, p or 0)}
    specs: Mapping[str, object] = (
        {**_CHEAP, "embed": {"embed": of_sets}} if kind == "sets" else _FOR_IMAGES
    )
    return {name: Features.parse(spec) for name, spec in specs.items() if name in allowed}


@dataclass
class _Contest:
    sample: Samples
    as_points: Callable[[Samples], Matrix]
    n_clusters: int | Literal["auto"]
    seed: int
    map: Map
    choices: dict[str, Choice] = field(default_factory=dict)
    best: str | None = None

    def enter(self, name: str, features: Features) -> None:
        sample = self.sample
        if name in ("pixels", "scattering"):  # Duplicates in grey would pass for clusters.
            distinct = select_distinct(sample, "exact", allow_nan=False, sees_colour=False)
            sample = sample.take(distinct.kept)
        if self.n_clusters != "auto" and len(sample) < self.n_clusters:
            return
        changed = features.fit(sample).samples
        try:
            points = self.as_points(changed)
            found = choose(points, np.ones(len(points)), self.n_clusters, self.seed, self.map)
        except InputError:  # In this feature all are alike, or a set has too low a rank.
            return
        self.choices[name], evidence = found, found.evidence
        # Histograms never look Gaussian, and the looks of a video follow light and weather more
        # than what happens in it. So there a modest lead over noise says little.
        must_be_decisive = name == "colour" or self.sample.kind == "sets"
        is_convincing = not must_be_decisive or evidence.lead > _DECISIVE
        if self.best is None or (
            evidence.is_significant
            and is_convincing
            and evidence.strength > self.choices[self.best].evidence.strength
        ):
            self.best = name

    def is_open(self, features: dict[str, Features], samples: Samples) -> bool:
        """Whether a slow feature may help: not for samples that are refused, too few, or clear."""
        if self.best is None or not self.choices[self.best].evidence.figures:
            return False
        if self.choices[self.best].structure == "clear":
            return False
        if len(samples) == len(self.sample):
            return True
        # Clusters are clearer among all samples, and a look at those costs less than embedding.
        whole = replace(self, sample=samples, choices={}, best=None)
        whole.enter(self.best, features[self.best])
        return all(one.structure != "clear" for one in whole.choices.values())
