"""The data sets and the methods of a config, each with its settings and its sweep."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Self, get_args

from lglrr_cli.datasets import DATASETS, loader_class
from lglrr_cli.datasets.loader import Loader
from lglrr_cli.errors import InputError, errors_from, find_name, unknown
from lglrr_cli.experiment.config.plugins import plugin_loader, plugin_method
from lglrr_cli.experiment.config.yaml_text import parse_steps, parse_values
from lglrr_cli.features import Features
from lglrr_cli.methods import METHODS, estimator_class
from lglrr_cli.methods.base.clusterer import ClusterCount, Clusterer
from lglrr_cli.parameters import Parameter, build, parameters, settings_of
from lglrr_cli.plugins import plugin_module
from lglrr_cli.samples import Kind

# The runner knows these from the data and from the repeat.
SET_BY_RUNNER = ("input", "random_state")
# Stands for the method that suits the data, until the data has been read.
DEFAULT_METHOD = "the default method"


def find_method(name: str, folder: Path = Path()) -> tuple[str, Any, dict[str, Any]]:
    """A method's proper name, its estimator class, and the settings that the name fixes."""
    if name == DEFAULT_METHOD:
        return name, Clusterer, {}
    if plugin_module(name):
        return name, plugin_method(name, folder), {}
    name = find_name("method", name, METHODS)
    estimator, fixed = METHODS[name]
    return name, estimator_class(estimator), fixed


@dataclass(frozen=True)
class Entry(ABC):
    """`folder` holds the config. A key is in `settings` or in `sweep`, never in both."""

    name: str
    label: str
    folder: Path
    settings: dict[str, Any] = field(default_factory=dict)
    sweep: dict[str, list[Any]] = field(default_factory=dict)

    @property
    @abstractmethod
    def parameters(self) -> dict[str, Parameter]: ...

    @property
    def keys(self) -> list[str]:
        return list(self.parameters)

    def check(self, key: str, value: Any) -> Any:
        if key not in self.parameters:
            raise unknown("setting", key, self.keys)
        return self.parameters[key].check(value)

    @property
    def features(self) -> Features:
        features = self.settings.get("features")
        return features if isinstance(features, Features) else Features()

    def with_setting(self, key: str, value: Any) -> Self:
        with errors_from(self.label):
            settings = self.settings | {key: self.check(key, value)}
        return replace(self, settings=settings, sweep=_without(self.sweep, key))

    def with_sweep(self, key: str, values: object) -> Self:
        """With `key` swept over `values`, or if None over the config's grid or else its own."""
        with errors_from(self.label):
            if values is None:
                if key not in self.keys:
                    raise unknown("setting", key, self.keys)
                own = list(self.parameters[key].grid) if key in self.parameters else []
                if not (values := self.sweep.get(key) or own):
                    raise InputError(f"{key} has no grid of its own; give its values")
            checked = [self.check(key, value) for value in parse_values(values)]
        distinct = list({repr(value): value for value in checked}.values())
        return replace(
            self, settings=_without(self.settings, key), sweep=self.sweep | {key: distinct}
        )

    @property
    def point_count(self) -> int:
        return prod(map(len, self.sweep.values()))

    def points(self) -> Iterator[Self]:
        """One entry without a sweep for each point of the grid."""
        for values in product(*self.sweep.values()):
            point = dict(zip(self.sweep, values, strict=True))
            yield replace(self, settings=self.settings | point, sweep={})


@dataclass(frozen=True)
class MethodEntry(Entry):
    @classmethod
    def named(cls, name: str, label: str | None, folder: Path) -> Self:
        name = find_method(name, folder)[0]
        return cls(name, label or name.rpartition(":")[2], folder)

    @property
    def parameters(self) -> dict[str, Parameter]:
        _, estimator, fixed = find_method(self.name, self.folder)
        return _without(parameters(estimator), *fixed, *SET_BY_RUNNER)

    @property
    def keys(self) -> list[str]:
        return [*self.parameters, "features"]

    @property
    def accepts(self) -> tuple[Kind, ...]:
        """The kinds of samples that the method takes, once the features have made them."""
        if self.name == DEFAULT_METHOD:
            return get_args(Kind)
        return find_method(self.name, self.folder)[1].accepts

    def check(self, key: str, value: Any) -> Any:
        return _features(value, self.folder) if key == "features" else super().check(key, value)

    def plugin_modules(self, features: Features) -> list[str]:
        """The modules of other people's code that the method runs, with these features."""
        return [*filter(None, [plugin_module(self.name)]), *features.plugin_modules]

    def estimator(self, n_classes: ClusterCount | None, seed: int) -> Clusterer:
        _, estimator, fixed = find_method(self.name, self.folder)
        if n_classes is None and "n_clusters" not in self.settings:
            raise InputError("the data has no labels, so n_clusters is required: a number, or auto")
        given = {"n_clusters": n_classes, "random_state": seed, **fixed, **self.settings}
        built: Clusterer = build(estimator, _without(given, "features"))
        return built.resolved()


@dataclass(frozen=True)
class _AnyData:
    """What every data set takes, besides the settings of its loader."""

    features: Any = None
    n_clusters: ClusterCount | None = None


@dataclass(frozen=True)
class DataEntry(Entry):
    @classmethod
    def named(cls, name: str, label: str | None, folder: Path) -> Self:
        name = name if plugin_module(name) else find_name("data set", name, DATASETS)
        return cls(name, label or name, folder)

    @property
    def parameters(self) -> dict[str, Parameter]:
        return parameters(_AnyData) | self._of_loader

    @property
    def n_clusters(self) -> ClusterCount | None:
        """A plug-in loader's argument of this name is its own, as is one named features."""
        return None if "n_clusters" in self._of_loader else self.settings.get("n_clusters")

    def check(self, key: str, value: Any) -> Any:
        if key == "features" and not (plugin_module(self.name) and key in self._of_loader):
            return _features(value, self.folder)
        checked = super().check(key, value)
        # A truth is a column, a key or a file, so it is a path only if that file exists.
        if key == "truth" and isinstance(checked, str) and (self.folder / checked).is_file():
            return str(self.folder / checked)
        if isinstance(checked, Path):
            with suppress(RuntimeError):  # After the ~ stands no user's name.
                checked = checked.expanduser()
            return self.folder / checked
        return checked

    def loader(self) -> Loader:
        with errors_from(self.label):
            own = {key: value for key, value in self.settings.items() if key in self._of_loader}
            return build(self._loader_class(), own)

    def resolved_settings(self) -> dict[str, Any]:
        """The settings, with the loader's defaults."""
        return self.settings | settings_of(self.loader())

    @property
    def _of_loader(self) -> dict[str, Parameter]:
        return parameters(self._loader_class())

    def _loader_class(self) -> Any:
        if plugin_module(self.name):
            return plugin_loader(self.name, self.folder)
        return loader_class(self.name)


def _features(value: Any, folder: Path) -> Features:
    return Features.parse(parse_steps(value) if isinstance(value, str) else value, folder)


def _without(mapping: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if key not in keys}
