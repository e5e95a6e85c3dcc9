"""An experiment's config: finding it, reading it, and changing it by key."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator

from lglrr_cli.errors import InputError, errors_from, unknown
from lglrr_cli.experiment.config.bundled import find_config
from lglrr_cli.experiment.config.entries import DEFAULT_METHOD, DataEntry, Entry, MethodEntry
from lglrr_cli.experiment.config.yaml_text import parse_assignment, parse_values, read_yaml
from lglrr_cli.features import Features
from lglrr_cli.parameters import allowed, build, parameters, settings_of
from lglrr_cli.words import listing

# These mean different things in different methods, so one value cannot serve several.
_METHOD_SPECIFIC = ("lambda", "gamma", "alpha")
# Every method has these, so the top level may set them for all.
_SHARED = ("n_clusters", "merge_duplicates")
# One seed serves the draw and the method.
_SYNONYMS = {"dataset": "dataset.name", "dataset.seed": "seed"}
_SECTIONS = ("dataset", "methods", "sweep", "paper", *_SHARED)
_ONE_OR_MORE = BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
# From an entry and the name of one of its keys to the changed entry.
_Change = Callable[[Any, str], Any]


@dataclass(frozen=True)
class Options:
    """The top-level settings."""

    repeats: Annotated[int, allowed(ge=1)] = 1
    """Runs of each setting, each with the next seed."""
    seed: Annotated[int, allowed(ge=0, lt=2**32)] = 0
    """The seed of the first repeat."""
    timeout: Annotated[float | None, allowed(gt=0)] = None
    """The most seconds that a cell may take."""
    save: Annotated[tuple[Literal["coef", "affinity"], ...], _ONE_OR_MORE] = ()
    """The full matrices to keep."""


@dataclass(frozen=True)
class Config:
    name: str
    dataset: DataEntry
    methods: tuple[MethodEntry, ...]
    options: Options = Options()
    swept_seeds: tuple[int, ...] = ()
    paper: Any = None  # What `lglrr reproduce` expects; it reads and checks this itself.
    awaiting_method: tuple[tuple[str, _Change], ...] = ()

    def with_assignments(self, assignments: Iterable[str]) -> Self:
        """With each `KEY=VALUE` of `--set`."""
        config = self
        for key, value in map(parse_assignment, assignments):
            with errors_from(f"--set {key}"):
                config = config.with_setting(key, value)
        return config

    def with_setting(self, key: str, value: Any) -> Self:
        """With one value for `key`, in place of any sweep over it."""
        key = _SYNONYMS.get(key, key)
        if key in parameters(Options):
            options = build(Options, settings_of(self.options) | {key: value})
            swept_seeds = () if key == "seed" else self.swept_seeds
            return replace(self, options=options, swept_seeds=swept_seeds)
        if key == "dataset.name":
            renamed = DataEntry.named(str(value), self.dataset.folder)
            return self if renamed.name == self.dataset.name else replace(self, dataset=renamed)
        return self._changing(key, lambda entry, name: entry.with_setting(name, value))

    def with_sweep(self, key: str, values: object = None) -> Self:
        key = _SYNONYMS.get(key, key)
        if key == "seed":
            seeds = map(parameters(Options)["seed"].check, parse_values(values))
            return replace(self, swept_seeds=tuple(dict.fromkeys(seeds)))
        if key in (*parameters(Options), "dataset.name"):
            raise InputError(f"{key} cannot be swept; run the config once for each value")
        return self._changing(key, lambda entry, name: entry.with_sweep(name, values))

    @property
    def needs_method(self) -> bool:
        return self.methods[0].name == DEFAULT_METHOD

    def with_method(self, name: str) -> Self:
        """With this method in place of the default one, and the settings that waited for it."""
        entry = replace(self.methods[0], name=name, label=name)
        config = replace(self, methods=(entry,), awaiting_method=())
        for key, change in self.awaiting_method:
            # The user never named this method, so a message must say where it came from.
            place = key if name == "auto" else f"{key} is not a setting of auto, so goes to {name}"
            with errors_from(place):
                config = config._changing(key, change)
        return config

    @property
    def repeats(self) -> list[tuple[int, int]]:
        """The number and seed of each repeat. A seed that two of them share runs once."""
        firsts = self.swept_seeds or (self.options.seed,)
        seeds = dict.fromkeys(first + i for first in firsts for i in range(self.options.repeats))
        return list(enumerate(seeds))

    @property
    def cell_count(self) -> int:
        """The number of cells, for a suite that of each member."""
        repeats = self.options.repeats * max(len(self.swept_seeds), 1)
        return repeats * self.dataset.point_count * sum(m.point_count for m in self.methods)

    def as_document(self) -> dict[str, Any]:
        """This config in plain values, which read back as the same config."""

        def keys_of(entry: Entry) -> dict[str, Any]:
            return {"name": entry.name, **entry.settings, "sweep": entry.sweep}

        def plain(value: object) -> object:
            return value.specs if isinstance(value, Features) else str(value)

        document = {
            "dataset": keys_of(self.dataset),
            "methods": [{"label": method.label, **keys_of(method)} for method in self.methods],
            "sweep": {"seed": self.swept_seeds} if self.swept_seeds else {},
            **settings_of(self.options),
        }
        return json.loads(json.dumps(document, default=plain))

    def _changing(self, key: str, change: _Change) -> Self:
        owner, _, name = key.rpartition(".")
        name = name.replace("-", "_")
        is_of_method = any(name in method.keys for method in self.methods)
        if owner == "dataset" or (not owner and not is_of_method and name in self.dataset.keys):
            return replace(self, dataset=change(self.dataset, name))
        if self.needs_method and (owner or not is_of_method):
            return replace(self, awaiting_method=(*self.awaiting_method, (key, change)))
        labels = self._labels_for(owner, name)
        methods = (change(m, name) if m.label in labels else m for m in self.methods)
        return replace(self, methods=tuple(methods))

    def _labels_for(self, owner: str, name: str) -> list[str]:
        labels = [method.label for method in self.methods]
        if owner:
            if not (matching := [label for label in labels if label.lower() == owner.lower()]):
                raise unknown("method entry", owner, [*labels, "dataset"])
            return matching
        having = [method.label for method in self.methods if name in method.keys]
        if not having:
            keys = [key for method in self.methods for key in method.keys]
            keys += [*parameters(Options), *self.dataset.keys]
            raise unknown("key", name, keys)
        if name in _METHOD_SPECIFIC and len(having) > 1:
            raise InputError(
                f"{name} means different things in different methods; name the entry: "
                + listing([f"{label}.{name}" for label in having])
            )
        return having


def load_config(path_or_name: str) -> Config:
    name, path = find_config(path_or_name)
    with errors_from(path_or_name):
        return make_config(name, read_yaml(path), path.resolve().parent)


def make_config(name: str, content: Any, folder: Path) -> Config:
    """The checked config for the content of a YAML file. Its paths start from `folder`."""
    document = _mapping(content, "the config")
    for key in document:
        if key not in (*_SECTIONS, *parameters(Options)):
            raise unknown("key", key, [*_SECTIONS, *parameters(Options)])
    if not document.get("dataset"):
        raise InputError("the key 'dataset' is required")
    dataset = _named(document["dataset"], "dataset")
    if "seed" in dataset:
        if "seed" in document:
            raise InputError("the seed is given at the top level and in dataset; keep one")
        document["seed"] = dataset.pop("seed")
    shared = {key: document[key] for key in _SHARED if key in document}
    methods = _method_entries(document.get("methods") or DEFAULT_METHOD, folder, shared)
    config = Config(
        name,
        _filled(DataEntry.named(dataset.pop("name"), folder), dataset),
        methods,
        build(Options, {key: document[key] for key in parameters(Options) if key in document}),
        paper=document.get("paper"),
    )
    for key, values in _mapping(document.get("sweep") or {}, "sweep").items():
        config = config.with_sweep(key, values)
    # An entry's own sweep is the more specific, so it wins.
    swept = zip(config.methods, methods, strict=True)
    return replace(
        config, methods=tuple(replace(new, sweep=new.sweep | own.sweep) for new, own in swept)
    )


def _method_entries(listed: Any, folder: Path, shared: dict[str, Any]) -> tuple[MethodEntry, ...]:
    entries: dict[str, MethodEntry] = {}
    for item in listed if isinstance(listed, list) else [listed]:
        given = _named(item, "a method")
        label = str(given.pop("label", None) or "")
        entry = MethodEntry.named(given.pop("name"), label, folder)
        if entry.label.lower() in (*entries, "dataset"):
            raise InputError(f"the label '{entry.label}' is taken; give the entry its own `label`")
        entries[entry.label.lower()] = _filled(entry, shared | given)
    return tuple(entries.values())


def _filled(entry: Entry, given: dict[str, Any]) -> Any:
    sweep = _mapping(given.pop("sweep", None) or {}, f"{entry.label}: sweep")
    for key, value in given.items():
        entry = entry.with_setting(key, value)
    for key, values in sweep.items():
        entry = entry.with_sweep(key, values)
    return entry


def _named(item: Any, what: str) -> dict[str, Any]:
    given = {"name": item} if isinstance(item, str) else _mapping(item, what)
    if not isinstance(given.get("name"), str):
        found = [f"{key}: {value}" for key, value in given.items() if value is not None]
        raise InputError(f"{what} needs a `name`, and has only {{{listing(found)}}}")
    return given


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        found = "empty" if value is None else repr(value)[:60]
        raise InputError(f"{what} should be `key: value` pairs, but is {found}")
    return {str(key): item for key, item in value.items()}
