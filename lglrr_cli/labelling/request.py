"""What `cluster` is asked to do: its options, checked before any file is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, get_args

from lglrr_cli.datasets.files.reading import Files
from lglrr_cli.datasets.loader import Purpose
from lglrr_cli.errors import InputError, errors_from, unknown
from lglrr_cli.experiment.config.entries import MethodEntry
from lglrr_cli.experiment.config.experiment import Options
from lglrr_cli.experiment.config.yaml_text import parse_assignment
from lglrr_cli.features import Features
from lglrr_cli.parameters import build, parameters
from lglrr_cli.samples import PAIRWISE, Kind

_OWNERS_OF_READING = ("dataset", "files")
_OWN_OPTIONS = {"n_clusters": "-k", "path": "PATH"}


@dataclass(frozen=True)
class Request:
    files: Files
    method: MethodEntry
    seed: int
    is_method_named: bool

    @classmethod
    def parse(
        cls,
        reading: dict[str, Any],
        method_name: str | None,
        settings: dict[str, Any],
        seed: int,
        assignments: Sequence[str],
    ) -> Self:
        """From the settings of the files and of the method, and each `KEY=VALUE` of `--set`."""
        changes = dict(map(parse_assignment, assignments))
        kinds = [
            reading.get("as"),
            *(changes[key] for key in changes if key.split(".")[-1] == "as"),
        ]
        default = "precomputed" if kinds[-1] in PAIRWISE else "auto"
        method = MethodEntry.named(method_name or default, None, Path())
        for name, value in settings.items():
            method = method.with_setting(name, value)
        for key, value in changes.items():
            owner, _, name = key.rpartition(".")
            owner, name = owner.lower(), name.replace("-", "_")
            with errors_from(f"--set {key}"):
                if name in _OWN_OPTIONS:
                    raise InputError(f"{name} is decided by {_OWN_OPTIONS[name]}, not --set")
                if key in ("seed", "dataset.seed"):
                    seed = value
                elif owner in ("", method.label.lower()) and name in method.keys:
                    method = method.with_setting(name, value)
                elif owner in ("", *_OWNERS_OF_READING) and name in parameters(Files):
                    reading = reading | {name: value}
                else:
                    raise _unknown_key(owner, name, method)
        seed = parameters(Options)["seed"].check(seed)
        return cls(build(Files, reading), method, seed, bool(method_name))

    @property
    def features(self) -> Features:
        return Features.parse(self.files.features, Path()) + self.method.features

    @property
    def n_clusters(self) -> int | None:
        """None if it is to be found."""
        count = self.method.settings["n_clusters"]
        return None if count == "auto" else count

    @property
    def purpose(self) -> Purpose:
        """What settles a reading that the files leave open. The default method rules out none."""
        accepts = self.method.accepts if self.is_method_named else get_args(Kind)
        kinds = tuple(kind for kind in get_args(Kind) if self._kind_after(kind) in accepts)
        allows_nan = self.method.allows_nan(self.features)
        return Purpose(kinds or get_args(Kind), self.n_clusters, allows_nan)

    def _kind_after(self, kind: Kind) -> Kind | None:
        try:
            return self.features.kind_after(kind)
        except InputError:
            return None


def _unknown_key(owner: str, name: str, method: MethodEntry) -> InputError:
    if name in parameters(Options) or "corrupt" in (owner.rpartition(".")[2], name):
        return InputError("cluster makes one fit of your files as they are; this needs a config")
    if owner in _OWNERS_OF_READING:
        return unknown("setting", name, parameters(Files))
    if owner not in ("", method.label.lower()):
        return InputError(f"the method is {method.label}; give --method {owner}")
    error = unknown("setting", name, [*method.keys, *parameters(Files)])
    return InputError(f"{error}\nThe method is {method.label}; --method names another")
