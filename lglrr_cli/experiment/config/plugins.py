"""Other people's clusterers and loaders, named in a config as `module:name`.

Each is wrapped in a dataclass made from its signature, so that it is validated, swept and cached
like a built-in one.
"""

import hashlib
import inspect
import sys
from dataclasses import MISSING, dataclass, field, make_dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np

from lglrr_cli.arrays import Ints
from lglrr_cli.samples import Dataset
from lglrr_cli.datasets.loader import Draw, Loader
from lglrr_cli.errors import InputError
from lglrr_cli.methods.base.clusterer import Clusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.methods.base.vectors import as_vectors
from lglrr_cli.parameters import allowed, settings_of
from lglrr_cli.samples import Kind, Samples, row_numbers


def is_plugin(name: str) -> bool:
    return ":" in name


@cache
def plugin_method(name: str, folder: Path) -> Any:
    target = _import(name, folder)
    if isinstance(target, type) and issubclass(target, Clusterer):
        return type(target.__name__, (target,), {"version": _source_version(target)})
    if not hasattr(target, "fit_predict"):
        raise InputError(f"{name} is not a clusterer: it has no fit_predict")
    namespace = {
        "accepts": getattr(target, "accepts", Clusterer.accepts),
        "version": _source_version(target),
    }
    return _wrap(target, _PluginClusterer, {"n_clusters", "random_state"}, namespace)


@cache
def plugin_loader(name: str, folder: Path) -> Any:
    return _wrap(_import(name, folder), _PluginLoader, {"seed"}, {})


def _import(name: str, folder: Path) -> Any:
    module, _, attribute = name.partition(":")
    # Last, so that a file beside the config cannot shadow an installed package.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    try:
        target = getattr(import_module(module), attribute)
    except Exception as error:
        raise InputError(
            f"cannot import {name}: {error}; install the module or put it beside the config"
        ) from error
    if not callable(target):
        raise InputError(f"{name} should be a class or a function")
    return target


def _source_version(target: Any) -> int:
    """A number that changes whenever the user edits the file that defines `target`."""
    source = Path(inspect.getfile(target)).read_bytes()
    return int.from_bytes(hashlib.sha256(source).digest()[:7])


def _wrap(target: Any, base: type, supplied: set[str], namespace: dict[str, Any]) -> type:
    arguments = inspect.signature(target).parameters
    # Unset arguments are None here and left out of the call. The prefix keeps an argument such as
    # `memory` from hiding a method of the base.
    fields = [
        (
            f"their_{key}",
            Any,
            field(
                default=MISSING if argument.default is argument.empty else None,
                metadata={"key": key},
            ),
        )
        for key, argument in arguments.items()
        if key not in supplied
        and argument.kind not in (argument.VAR_POSITIONAL, argument.VAR_KEYWORD)
    ]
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
    return {key: value for key, value in offered.items() if key in taken and value is not None}


@dataclass(eq=False, repr=False, kw_only=True)
class _PluginClusterer(Clusterer):
    target: ClassVar[Any]

    def stages(self) -> list[Stage]:
        settings = {"target": self.target, "arguments": _arguments(self)}
        return [Stage("labels", _fit_predict, ("samples",), settings)]

    def memory(self, n_samples: int, sample_size: int) -> int:
        return 8 * n_samples * sample_size


def _fit_predict(samples: Samples, target: Any, arguments: dict[str, Any]) -> Ints:
    if samples.kind in ("vectors", "images"):
        data: Any = as_vectors(samples, normalize=False)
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

    def open(self, data_dir: Path | None) -> list[Draw]:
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
