"""A config's list of features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from lglrr_cli.errors import InputError, errors_from, find_name
from lglrr_cli.features.base import Feature
from lglrr_cli.features.colour import Colour
from lglrr_cli.features.columns import ZScore
from lglrr_cli.features.embed import Embed
from lglrr_cli.features.frames import Ones, Standardize, Unit
from lglrr_cli.features.lbp import LBP
from lglrr_cli.features.pca import PCA
from lglrr_cli.features.pictures import Grey, Resize
from lglrr_cli.features.scattering import Scattering
from lglrr_cli.features.sets import Flatten, Mean
from lglrr_cli.parameters import build, parameters, settings_of
from lglrr_cli.samples import Kind, Samples, Shape, dimension

FEATURES: dict[str, type[Feature]] = {
    "flatten": Flatten,
    "mean": Mean,
    "pca": PCA,
    "unit": Unit,
    "ones": Ones,
    "standardize": Standardize,
    "zscore": ZScore,
    "lbp": LBP,
    "scattering": Scattering,
    "grey": Grey,
    "resize": Resize,
    "colour": Colour,
    "embed": Embed,
}


@dataclass(frozen=True)
class Step:
    """A feature's name and all its settings."""

    name: str
    settings: tuple[tuple[str, Any], ...]

    @classmethod
    def parse(cls, spec: object) -> Self:
        """From `name`, `{name: first setting}` or `{name: {settings}}`."""
        spec = {spec: None} if isinstance(spec, str) else spec
        if not isinstance(spec, Mapping) or len(spec) != 1:
            raise InputError(
                f"{spec!r} is not a feature; write one as mean, {{pca: 12}} or "
                "{pca: {components: 12, centre: centred}}"
            )
        ((spelling, given),) = spec.items()
        name = find_name("feature", str(spelling), FEATURES)
        declared = parameters(FEATURES[name])
        if given is not None and not isinstance(given, Mapping):
            if not declared:
                raise InputError(f"the feature {name} has no settings; write just {name}")
            given = {next(iter(declared)): given}
        with errors_from(f"feature {name}"):
            return cls(name, tuple(settings_of(build(FEATURES[name], given or {})).items()))

    def transformer(self) -> Feature:
        return build(FEATURES[self.name], dict(self.settings))

    def __str__(self) -> str:
        declared = parameters(FEATURES[self.name])
        shown = [
            str(value) if place == 0 or isinstance(value, str) else f"{key}={value}"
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
    def parse(cls, specs: object) -> Self:
        """From a config's list. A single feature needs no list."""
        if specs is None:
            return cls()
        if isinstance(specs, cls):
            return specs
        return cls(tuple(map(Step.parse, specs if isinstance(specs, list | tuple) else [specs])))

    @property
    def specs(self) -> list[dict[str, dict[str, Any]]]:
        """The list that `parse` reads, with every default stated."""
        return [{step.name: dict(step.settings)} for step in self.steps]

    def kind_after(self, kind: Kind) -> Kind:
        for step in self.steps:
            kind = FEATURES[step.name].kind_after(kind)
        return kind

    def dimension_after(self, sample_shape: Shape, kind: Kind) -> int:
        """At most the `dimension` that a sample of this shape ends with."""
        for step in self.steps:
            before, kind = kind, FEATURES[step.name].kind_after(kind)
            sample_shape = step.transformer().shape_after(sample_shape, before)
        return dimension(sample_shape, kind)

    def fit(self, samples: Samples) -> FittedFeatures:
        """The transformers, fitted in turn to `samples`, which are all usable, and their output."""
        transformers = [step.transformer() for step in self.steps]
        for transformer in transformers:
            samples = transformer.fit_samples(samples).transform_samples(samples)
        return FittedFeatures(transformers, samples)

    def __add__(self, later: Self) -> Self:
        return type(self)(self.steps + later.steps)

    def __bool__(self) -> bool:
        return bool(self.steps)

    def __str__(self) -> str:
        return ", ".join(map(str, self.steps))

    def __repr__(self) -> str:
        return f"Features.parse({self.specs})"
