"""Other people's clusterers and loaders, named in a config as `module:name`.

Each is wrapped in a dataclass made from its signature, so that it is validated, swept and cached
like a built-in one.
"""

import inspect
import sys
from dataclasses import MISSING, dataclass, field, make_dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np

from lglrr_cli.arrays import Ints
from lglrr_cli.datasets.loader import ANY_PURPOSE, Draw, Loader, Purpose
from lglrr_cli.errors import InputError
from lglrr_cli.fingerprints import refresh_bytecode
from lglrr_cli.methods.base.clusterer import Clusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.parameters import UNSET, allowed, settings_of
from lglrr_cli.samples import Dataset, Kind, Samples, row_numbers


def plugin_module(name: str) -> str | None:
    """The module in `module:name`, or None for a name of our own."""
    return name.partition(":")[0] if ":" in name else None


@cache
def plugin_method(name: str, folder: Path) -> Any:
    target = _import(name, folder)
    if isinstance(target, type) and issubclass(target, Clusterer):
        return target
    if not hasattr(target, "fit_predict"):
        raise InputError(f"{name} is not a clusterer: it has no fit_predict")
    namespace = {"accepts": getattr(target, "accepts", Clusterer.accepts)}
    return _wrap(target, _PluginClusterer, {"n_clusters", "random_state"}, namespace)


@cache
def plugin_loader(name: str, folder: Path) -> Any:
    return _wrap(_import(name, folder), _PluginLoader, {"seed"}, {})


def _import(name: str, folder: Path) -> Any:
    module, _, attribute = name.partition(":")
    # Last, so that a file beside the config cannot shadow an installed package.
    if (place := str(folder.absolute())) not in sys.path:
        sys.path.append(place)
    refresh_bytecode(module)
    try:
        target = getattr(import_module(module), attribute)
    except Exception as error:
        raise InputError(
            f"cannot import {name}: {error}; install the module or put it beside the config"
        ) from error
    if not callable(target):
        raise InputError(f"{name} should be a class or a function")
    return target


def _wrap(target: Any, base: type, supplied: set[str], namespace: dict[str, Any]) -> type:
    fields = []
    for key, argument in inspect.signature(target).parameters.items():
        is_named = argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
        if is_named and key not in supplied:
            default = MISSING if argument.default is argument.empty else UNSET
            # The prefix keeps an argument such as `memory` from hiding a method of the base.
            fields.append((f"their_{key}", Any, field(default=default, metadata={"key": key})))
    return make_dataclass(
        target.__name__,
        fields,
        bases=(base,),
        namespace={**namespace, "target": staticmethod(target)},
        eq=False,
        repr=False,
        kw_only=True,
        frozen=issubclass(base, Loader),
    )


def _arguments(wrapper: Any, **supplied: Any) -> dict[str, Any]:
    taken = inspect.signature(wrapper.target).parameters
    offered = settings_of(wrapper) | supplied
    return {key: value for key, value in offered.items() if key in taken}


@dataclass(eq=False, repr=False, kw_only=True)
class _PluginClusterer(Clusterer):
    target: ClassVar[Any]

    n_clusters: Annotated[int | None, allowed(ge=1)] = None  # type: ignore[assignment]
    """The number of clusters. Some methods take null, and then another way to stop."""

    def expected_clusters(self, n_samples: int) -> int:
        return self.n_clusters or 1

    def stages(self) -> list[Stage]:
        settings = {"target": self.target, "arguments": _arguments(self)}
        return [Stage("labels", _fit_predict, ("samples",), settings)]

    def memory(self, n_samples: int, sample_size: int) -> int:
        return 8 * n_samples * sample_size


def _fit_predict(samples: Samples, target: Any, arguments: dict[str, Any]) -> Ints:
    if samples.kind in ("vectors", "images"):
        data: Any = np.array(samples.dense().data, dtype=np.float64).reshape(len(samples), -1)
    else:
        data = [one.copy() for one in samples.data]
    labels = np.asarray(target(**arguments).fit_predict(data))
    if labels.shape != (len(samples),):
        raise InputError(f"fit_predict gave shape {labels.shape} for {len(samples)} samples")
    return labels


@dataclass(frozen=True, kw_only=True)
class _PluginLoader(Loader):
    target: ClassVar[Any]

    as_: Kind = "vectors"
    """What the function's samples are."""

    def open(self, data_dir: Path | None, purpose: Purpose = ANY_PURPOSE) -> list[Draw]:
        if "seed" in inspect.signature(self.target).parameters:
            return [self._load]
        dataset = self._load(0)
        return [lambda _: dataset]

    def _load(self, seed: int) -> Dataset:
        name = self.target.__name__
        try:
            loaded = self.target(**_arguments(self, seed=seed))
        except Exception as error:
            raise InputError(f"the loader {name} raised {error!r}") from error
        data, labels = loaded if isinstance(loaded, tuple) else (loaded, None)
        data = [np.asarray(one) for one in data] if self.as_ == "sets" else np.asarray(data)
        axes = {"vectors": (1,), "images": (2,), "sets": (2, 3), "bases": (2,)}[self.as_]
        if len(data) == 0 or np.ndim(data[0]) not in axes:
            raise InputError(f"the loader {name} gave no {self.as_}; say what it gives with `as`")
        if labels is not None and len(labels := np.ravel(labels)) != len(data):
            raise InputError(f"the loader {name} gave {len(labels)} labels for {len(data)} samples")
        return Dataset(Samples(data, self.as_, row_numbers(len(data))), labels)
