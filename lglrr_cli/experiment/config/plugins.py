"""Other people's methods and loaders, named in a config as `module:name`."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from lglrr_cli.crashes import refusing_crashes
from lglrr_cli.datasets.loader import ANY_PURPOSE, Draw, Loader, Purpose
from lglrr_cli.errors import InputError
from lglrr_cli.methods.plugins import as_estimator
from lglrr_cli.plugins import arguments_for, import_plugin, named_arguments, wrap
from lglrr_cli.samples import Dataset, Kind, Samples, row_numbers


@cache
def plugin_method(name: str, folder: Path) -> Any:
    return as_estimator(import_plugin(name, folder))


@cache
def plugin_loader(name: str, folder: Path) -> Any:
    return wrap(import_plugin(name, folder), _PluginLoader, ["seed"])


@dataclass(frozen=True, kw_only=True)
class _PluginLoader(Loader):
    target: ClassVar[Any]

    as_: Kind = "vectors"
    """What the function's samples are."""

    def open(self, data_dir: Path | None, purpose: Purpose = ANY_PURPOSE) -> list[Draw]:
        if "seed" in named_arguments(self.target):
            return [self._load]
        dataset = self._load(0)
        return [lambda _: dataset]

    def _load(self, seed: int) -> Dataset:
        name = self.target.__name__
        with refusing_crashes(f"the loader {name}", [self.target.__module__]):
            loaded = self.target(**arguments_for(self, seed=seed))
        data, labels = loaded if isinstance(loaded, tuple) else (loaded, None)
        data = [np.asarray(one) for one in data] if self.as_ == "sets" else np.asarray(data)
        axes = {"vectors": (1,), "images": (2,), "sets": (2, 3), "bases": (2,)}[self.as_]
        if len(data) == 0 or np.ndim(data[0]) not in axes:
            raise InputError(f"the loader {name} gave no {self.as_}; say what it gives with `as`")
        if labels is not None and len(labels := np.ravel(labels)) != len(data):
            raise InputError(f"the loader {name} gave {len(labels)} labels for {len(data)} samples")
        return Dataset(Samples(data, self.as_, row_numbers(len(data))), labels)
