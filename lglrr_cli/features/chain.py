"""A config's list of features."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import get_tags

from lglrr_cli.arrays import Array
from lglrr_cli.errors import InputError, errors_from, find_name
from lglrr_cli.features.base import Feature
from lglrr_cli.features.colour import Colour
from lglrr_cli.features.columns import ZScore
from lglrr_cli.features.counts import LogCounts, TfIdf
from lglrr_cli.features.embed import Embed
from lglrr_cli.features.frames import Ones, Standardize, Unit
from lglrr_cli.features.image_models import ImageModel
from lglrr_cli.features.lbp import LBP
from lglrr_cli.features.looks import Look
from lglrr_cli.features.pca import PCA
from lglrr_cli.features.pictures import Grey, Resize
from lglrr_cli.features.plugins import PluginFeature, plugin_feature
from lglrr_cli.features.scattering import Scattering
from lglrr_cli.features.sets import Flatten, Mean, Stack, Weighted
from lglrr_cli.parameters import build, parameters, settings_of
from lglrr_cli.samples import Kind, Samples, Shape, dimension
from lglrr_cli.support.cache import cached_array
from lglrr_cli.support.fingerprints import value_digest
from lglrr_cli.support.plugins import plugin_module

FEATURES: dict[str, type[Feature]] = {
    "flatten": Flatten,
    "mean": Mean,
    "stack": Stack,
    "weighted": Weighted,
    "look": Look,
    "pca": PCA,
    "unit": Unit,
    "ones": Ones,
    "standardize": Standardize,
    "zscore": ZScore,
    "log-counts": LogCounts,
    "tfidf": TfIdf,
    "lbp": LBP,
    "scattering": Scattering,
    "grey": Grey,
    "resize": Resize,
    "colour": Colour,
    "embed": Embed,
}
# Fewer pictures take a second or two, which is not worth the disk.
_LEAST_PICTURES_KEPT = 2000


@dataclass(frozen=True)
class Step:
    """A feature's name and all its settings. A plug-in also has its `folder` and a `seed`."""

    name: str
    settings: tuple[tuple[str, Any], ...] = field(hash=False)  # A plug-in's may hold lists.
    folder: Path | None = None
    seed: int = 0

    @classmethod
    def parse(cls, spec: object, folder: Path | None = None) -> Self:
        """From `name`, `{name: first setting}` or `{name: {settings}}`.

        Only with a `folder` may the name be a plug-in's, so a saved model can import nothing.
        """
        spec = {spec: None} if isinstance(spec, str) else spec
        if not isinstance(spec, Mapping) or len(spec) != 1:
            raise InputError(
                f"{spec!r} is not a feature; write one as mean, {{pca: 12}} or "
                "{pca: {components: 12, centre: centred}}"
            )
        ((spelling, given),) = spec.items()
        if folder and str(spelling).partition(":")[2].isidentifier():
            step = cls(spelling, (), folder)
        else:
            step = cls(find_name("feature", str(spelling), FEATURES), ())
        name, declared = step.name, parameters(step.owner)
        if given is not None and not isinstance(given, Mapping):
            if not declared:
                raise InputError(f"the feature {name} has no settings; write just {name}")
            given = {next(iter(declared)): given}
        with errors_from(f"feature {name}"):
            settings = settings_of(build(step.owner, given or {}))
        if step.owner is Embed and folder and (folder / settings["model"]).is_dir():
            settings["model"] = str(folder / settings["model"])
        return replace(step, settings=tuple(settings.items()))

    @property
    def owner(self) -> Any:
        """The feature's class."""
        return plugin_feature(self.name, self.folder) if self.folder else FEATURES[self.name]

    def transformer(self) -> Feature:
        transformer = build(self.owner, dict(self.settings))
        if isinstance(transformer, PluginFeature):
            transformer.seed = self.seed
        return transformer

    def __str__(self) -> str:
        declared, is_ours = parameters(self.owner), not self.folder
        shown = [
            str(value) if is_ours and (place == 0 or isinstance(value, str)) else f"{key}={value}"
            for place, (key, value) in enumerate(self.settings)
            if value != declared[key].default
        ]
        return f"{self.name}({', '.join(shown)})" if shown else self.name


class FittedFeatures(NamedTuple):
    transformers: list[Feature]
    samples: Samples


@dataclass(frozen=True)
class Features:
    """Features to apply in order. They hold settings only, and never change their input."""

    steps: tuple[Step, ...] = ()

    @classmethod
    def parse(cls, specs: object, folder: Path | None = None) -> Self:
        """From a config's list, with plug-ins from `folder`. A single feature needs no list."""
        if specs is None:
            return cls()
        if isinstance(specs, cls):
            return specs
        listed = specs if isinstance(specs, list | tuple) else [specs]
        return cls(tuple(Step.parse(spec, folder) for spec in listed))

    @property
    def plugin_modules(self) -> list[str]:
        return [module for step in self.steps if (module := plugin_module(step.name))]

    @property
    def keep_sparse(self) -> bool:
        """Whether sparse samples need no dense copy for these."""
        transformers = (step.transformer() for step in self.steps)
        return all(
            one.takes().sparse if isinstance(one, PluginFeature) else one.keeps_sparse
            for one in transformers
        )

    @property
    def model_digests(self) -> list[str]:
        """Hashes of the pretrained models' weights, which are fetched if need be."""
        models = [dict(step.settings)["model"] for step in self.steps if step.owner is Embed]
        return [ImageModel.find(model).digest for model in models]

    def seeded(self, seed: int) -> Self:
        """With this seed for the plug-ins. The built-in features need none."""
        return type(self)(tuple(replace(s, seed=seed) if s.folder else s for s in self.steps))

    @property
    def specs(self) -> list[dict[str, dict[str, Any]]]:
        """The list that `parse` reads, with every default stated."""
        return [{step.name: dict(step.settings)} for step in self.steps]

    def kind_after(self, kind: Kind) -> Kind:
        for step in self.steps:
            kind = step.owner.kind_after(kind)
        return kind

    def dimension_after(self, sample_shape: Shape, kind: Kind) -> int:
        """At most the `dimension` that a sample of this shape ends with."""
        for step in self.steps:
            before, kind = kind, step.owner.kind_after(kind)
            sample_shape = step.transformer().shape_after(sample_shape, before)
        return dimension(sample_shape, kind)

    def fit(self, samples: Samples) -> FittedFeatures:
        """The transformers, fitted in turn to `samples`, which are all usable, and their output."""
        transformers = [step.transformer() for step in self.steps]
        for transformer in transformers:
            if not get_tags(transformer).input_tags.allow_nan:
                samples = samples.filled()
            samples = _fitted_output(transformer, samples)
        return FittedFeatures(transformers, samples)

    def __add__(self, later: Self) -> Self:
        return type(self)(self.steps + later.steps)

    def __bool__(self) -> bool:
        return bool(self.steps)

    def __str__(self) -> str:
        return ", ".join(map(str, self.steps))

    def __repr__(self) -> str:
        seeding = [f".seeded({step.seed})" for step in self.steps if step.folder]
        return "".join([f"Features.parse({self.specs})", *seeding[:1]])


def _fitted_output(transformer: Feature, samples: Samples) -> Samples:
    """Fit and transform. A costly feature of many pictures is kept on disk, by their content."""
    is_sets = samples.kind == "sets"
    lengths = [len(one) for one in samples.data] if is_sets else [len(samples)]
    if not transformer.is_costly or sum(lengths) < _LEAST_PICTURES_KEPT:
        return transformer.fit_transform_samples(samples)
    transformer.fit_samples(samples)

    def compute() -> Array:
        data = transformer.apply(samples)
        return np.concatenate(data) if is_sets else np.asarray(data)

    key = [type(transformer).__name__, settings_of(transformer), value_digest(*samples.arrays())]
    rows = cached_array([], key, compute, folder="features")
    data = np.split(rows, np.cumsum(lengths)[:-1]) if is_sets else rows
    return replace(samples, data=data, kind=transformer.kind_after(samples.kind), originals=None)
