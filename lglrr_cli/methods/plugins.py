"""Other people's methods as estimators with stages, like the built-in ones."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self, get_args

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import Tags

from lglrr_cli.arrays import Floats, Ints, Matrix
from lglrr_cli.errors import InputError, unknown
from lglrr_cli.features.sets import is_stacked
from lglrr_cli.geometry.bases import as_sets
from lglrr_cli.methods.base.clusterer import ClusterCount, Clusterer
from lglrr_cli.methods.base.graph import SelfExpressiveClusterer
from lglrr_cli.methods.base.stages import Stage
from lglrr_cli.methods.base.vectors import VectorClusterer, as_vectors
from lglrr_cli.pairwise import as_pairwise, keeping_zeros
from lglrr_cli.parameters import parameters
from lglrr_cli.samples import PAIRWISE, Kind, Samples, as_csr, row_numbers
from lglrr_cli.solvers.solution import Solution
from lglrr_cli.support.plugins import (
    Takes,
    arguments_for,
    global_seed,
    named_arguments,
    takes,
    wrap,
)
from lglrr_cli.support.words import dimensions

_SUPPLIED = ("n_clusters", "random_state")
# In a config, these mean something else in a method's entry.
_ENTRY_KEYS = ("name", "label", "sweep", "paired", "features", "input")


@cache
def as_estimator(method: Any) -> Any:
    """The estimator class for a class that has `fit_predict(X)`, or else `coefficients(X)`.

    Its parameters are those of the class's constructor and those that built-in methods share:
    `as_estimator(Mine)(n_clusters=3, lam=0.1, affinity="angular").fit(X)`.
    """
    if not isinstance(method, type):
        raise InputError(f"{method!r:.60} is no class; give the class, not a function or instance")
    if issubclass(method, Clusterer):
        return method
    accepts = getattr(method, "accepts", Clusterer.accepts)
    accepts = (accepts,) if isinstance(accepts, str) else tuple(accepts)
    for kind in set(accepts) - set(get_args(Kind)):
        raise unknown(f"kind in {method.__name__}.accepts", kind, get_args(Kind))
    if "vectors" in accepts and "images" not in accepts:  # Those come as vectors too.
        accepts = (*accepts, "images")
    base: Any
    if hasattr(method, "fit_predict"):
        base = _LabelPlugin
    elif callable(getattr(method, "coefficients", None)):
        base = _VectorPlugin if set(accepts) <= {"vectors", "images"} else _CoefficientPlugin
    else:
        raise InputError(
            f"{method.__name__} is not a method: give it coefficients(X) or fit_predict(X)"
        )
    ours = {*parameters(base), *_ENTRY_KEYS}
    for key, argument in named_arguments(method).items():
        # A whole clusterer may be a library's, which the user cannot edit.
        keeps_default = base is _LabelPlugin and argument.default is not argument.empty
        if key in ours and key not in _SUPPLIED and not keeps_default:
            raise InputError(
                f"{method.__name__} has a parameter '{key}', which is also a setting of lglrr's "
                f"own; rename it, for example to own_{key}"
            )
    return wrap(method, base, ours, accepts=accepts)


class _Result(NamedTuple):
    """What a plug-in returned, and the fitted attributes that it set."""

    value: Any
    fitted: dict[str, Any]


@dataclass(eq=False, repr=False, kw_only=True)
class Plugin(Clusterer):
    """Calls `target`, the plug-in's class."""

    target: ClassVar[Any]

    def call_settings(self) -> dict[str, Any]:
        return {"target": self.target, "arguments": self._arguments(), "seed": self.random_state}

    def data_stage(self) -> Stage:
        return Stage("data", _as_given, ("samples",), {"keep_sparse": self._takes().sparse})

    def size_if_sparse(self, n_samples: int, sample_size: int, n_bytes: int) -> int:
        return 1 + n_bytes // (8 * n_samples) if self._takes().sparse else sample_size

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = self._takes()
        return tags

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self.target,), self.__getstate__()  # Pickle cannot find this class by name.

    def _arguments(self) -> dict[str, Any]:
        shared = parameters(type(self).__base__).keys() - _SUPPLIED
        return {key: value for key, value in arguments_for(self).items() if key not in shared}

    def _takes(self) -> Takes:
        return takes(self.target, self._arguments())

    def _as_samples(self, X: Any, reset: bool = True) -> Samples:
        """Vectors if it takes them, and else the first kind that it names."""
        if "vectors" in self.accepts:
            return super()._as_samples(X, reset)
        if (kind := self.accepts[0]) in PAIRWISE:
            return as_pairwise(super()._as_samples(keeping_zeros(X, kind), reset), kind)
        data = as_sets(X) if kind == "sets" else np.asarray(X)
        return Samples(data, kind, row_numbers(len(data)))


@dataclass(eq=False, repr=False, kw_only=True)
class _LabelPlugin(Plugin):
    n_clusters: ClusterCount | None = field(default=None, kw_only=False)  # type: ignore[assignment]
    """The number of clusters, or auto. Some methods take null, and then another way to stop."""

    coef_: Matrix = field(init=False)
    affinity_matrix_: Matrix = field(init=False)

    def resolved(self) -> Self:
        checked = super().resolved()
        if checked.n_clusters == "auto" and "n_clusters" not in named_arguments(self.target):
            return replace(checked, n_clusters=None)  # It finds the number by itself.
        return checked

    def expected_clusters(self, n_samples: int) -> int:
        return super().expected_clusters(n_samples) or 1

    def stages(self) -> list[Stage]:
        call = Stage("plug-in", _fit_predict, ("data",), self.call_settings(), fitted=_fitted)
        return [self.data_stage(), call, Stage("labels", _value, ("plug-in",))]

    def memory(self, n_samples: int, sample_size: int) -> int:
        return 2 * 8 * n_samples * sample_size


@dataclass(eq=False, repr=False, kw_only=True)
class _CoefficientPlugin(Plugin, SelfExpressiveClusterer):
    cure_for_zeros = "change the plug-in's parameters"

    def stages(self) -> list[Stage]:
        data, settings = self.data_stage(), self.call_settings()
        call = Stage("plug-in", _coefficients, (data.name,), settings, costly=True, fitted=_fitted)
        return [data, call, Stage("coefficients", _value, ("plug-in",)), *self.graph_stages()]

    def memory(self, n_samples: int, sample_size: int) -> int:
        """Its own needs are unknown, and its coefficients may be sparse, so this is the least."""
        return 3 * 8 * n_samples * sample_size


@dataclass(eq=False, repr=False, kw_only=True)
class _VectorPlugin(_CoefficientPlugin, VectorClusterer):
    def data_stage(self) -> Stage:
        settings = {"normalize": self.normalize, "keep_sparse": self._takes().sparse}
        return replace(self.vector_stage(), parameters=settings)


def _blank(target: Any) -> Any:
    return object.__new__(as_estimator(target))


def _as_given(samples: Samples, keep_sparse: bool) -> Any:
    if samples.kind in ("sets", "bases"):
        return list(samples.data)
    if samples.kind == "distances" and samples.is_sparse and not keep_sparse:
        raise InputError("it takes all distances, and a sparse matrix has only some; give them all")
    return as_vectors(samples, normalize=False, keep_sparse=keep_sparse)


def _value(result: _Result) -> Any:
    return result.value


def _fitted(result: _Result) -> dict[str, Any]:
    return result.fitted


def _call(name: str, data: Any, target: Any, arguments: dict[str, Any], seed: int) -> Any:
    """The instance and what its method `name` returned. It gets copies, which it may change."""
    with global_seed(seed):
        instance = target(**deepcopy(arguments))
        return instance, getattr(instance, name)(_copy(data))


def _copy(data: Any) -> Any:
    """Stacked frames stay read-only views, as their copies would be many times as large."""
    if isinstance(data, list):
        return [one if is_stacked(one) else deepcopy(one) for one in data]
    return deepcopy(data)


def _count(data: Any) -> int:
    return len(data) if isinstance(data, list) else data.shape[0]


def _coefficients(data: Any, **settings: Any) -> _Result:
    instance, returned = _call("coefficients", data, **settings)
    coef = _square(returned, _count(data), "what coefficients(X) returned")
    solution = Solution(coef, solver="none")
    return _Result(solution, {"coef_": coef, **_progress(instance)})


def _fit_predict(data: Any, **settings: Any) -> _Result:
    instance, returned = _call("fit_predict", data, **settings)
    n, fitted = _count(data), _progress(instance)
    labels = _labels(returned, n)
    for name in ("coef_", "affinity_matrix_"):
        if (matrix := getattr(instance, name, None)) is not None:
            try:
                fitted[name] = _square(matrix, n, name)
            except InputError as error:
                warnings.warn(f"not kept: {error}", stacklevel=2)
    return _Result(labels, fitted)


def _labels(returned: Any, n: int) -> Ints:
    labels = np.asarray(returned)
    if labels.shape != (n,):
        raise InputError(f"fit_predict gave shape {labels.shape} for {n} samples")
    if labels.dtype.kind not in "biuf" or not np.isfinite(labels).all() or (labels % 1).any():
        raise InputError("fit_predict should give whole numbers, with -1 for a sample it skips")
    return np.maximum(labels.astype(np.int64), -1)


def _square(value: Any, n: int, what: str) -> Matrix:
    """`value` as a finite n x n array or CSR array."""
    matrix = None
    with suppress(TypeError, ValueError):
        matrix = value if sparse.issparse(value) else np.asarray(value)
    if matrix is None or matrix.dtype.kind not in "biufc" or not matrix.ndim:
        raise InputError(f"{what} is {value!r:.40}, but should be one {n} x {n} matrix")
    if matrix.shape != (n, n):
        raise InputError(
            f"{what} is {dimensions(matrix.shape)}, but should be {n} x {n}, as X has a row for "
            f"each of {n} samples"
        )
    if matrix.dtype.kind == "c":
        raise InputError(f"{what} holds complex numbers; take their real parts")
    matrix = as_csr(matrix) if sparse.issparse(matrix) else matrix.astype(np.float64)
    if not np.isfinite(matrix.data if sparse.issparse(matrix) else matrix).all():
        raise InputError(f"{what} holds NaN or infinity; look for overflow or a division by zero")
    return matrix


def _progress(instance: Any) -> dict[str, Any]:
    """The attributes `history_`, `n_iter_` and `converged_`, from those that the plug-in has."""
    try:
        history = _history(getattr(instance, "history_", None))
    except (TypeError, ValueError):
        history = {}
        cause = "history_ should be a list of numbers, or a dict of such lists"
        warnings.warn(f"not kept: {cause}", stacklevel=2)
    n_iter: Any = getattr(instance, "n_iter_", None)
    if not isinstance(n_iter, Integral):
        n_iter = max(map(len, history.values()), default=0)
    converged = bool(np.all(getattr(instance, "converged_", True)))
    return {"history_": history, "n_iter_": int(n_iter), "converged_": converged}


def _history(given: Any) -> dict[str, Floats]:
    """From a list of numbers, a dict of such lists, a list of dicts, or a table."""
    if not isinstance(given, Mapping):
        given = pd.DataFrame(given).rename(columns=lambda key: key or "history")
    # In HDF5, a slash would start a group.
    history = {
        str(name).replace("/", "\N{DIVISION SLASH}"): np.array(values, np.float64, ndmin=1)
        for name, values in given.items()
    }
    if any(values.ndim > 1 for values in history.values()):
        raise ValueError("a measure has one number an iteration")
    return {name: values for name, values in history.items() if len(values)}
