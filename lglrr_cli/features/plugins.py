"""Other people's scikit-learn transformers as features."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from lglrr_cli.arrays import Matrix
from lglrr_cli.errors import InputError
from lglrr_cli.features.base import AS_VECTORS, Feature, as_rows
from lglrr_cli.parameters import PYTHON_ONLY
from lglrr_cli.samples import Kind, Samples, Shape, as_csr, as_dense, dimension
from lglrr_cli.support.plugins import (
    Takes,
    arguments_for,
    global_seed,
    import_plugin,
    named_arguments,
    takes,
    wrap,
)
from lglrr_cli.support.words import dimensions


@cache
def plugin_feature(name: str, folder: Path) -> Any:
    target = import_plugin(name, folder)
    fit = getattr(target, "fit", None)
    if not (hasattr(target, "fit_transform") or (fit and hasattr(target, "transform"))):
        raise InputError(
            f"{name} is not a transformer: give it fit_transform, or fit and transform"
        )
    labels = named_arguments(fit or target.fit_transform).get("y")
    if labels and labels.default is labels.empty:
        raise InputError(f"{name} needs the labels (y), which no feature sees; use another")
    return wrap(target, PluginFeature, ["random_state"])


@dataclass(eq=False, repr=False, kw_only=True)
class PluginFeature(Feature):
    """Gives `target` a row for each vector or image, or for each frame of the sets."""

    target: ClassVar[Any]
    gives = AS_VECTORS
    requires_fit = True

    seed: int = field(default=0, metadata=PYTHON_ONLY)
    transformer_: Any = field(init=False)

    def takes(self) -> Takes:
        return takes(self.target, self._arguments())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.takes().nan
        return tags

    def shape_after(self, shape: Shape, kind: Kind) -> Shape:
        """A guess, for the estimate of memory."""
        stated = self._arguments().get("n_components")
        size = stated if isinstance(stated, int) else dimension(shape, kind)
        return (shape[0], size) if kind == "sets" else (size,)

    def fit_samples(self, samples: Samples) -> Self:
        self.fit_transform_samples(samples)
        return self

    def fit_transform_samples(self, samples: Samples) -> Samples:
        self.kind_after(samples.kind)
        self.kind_in_, self.shape_in_ = samples.kind, samples.shape
        with global_seed(self.seed):
            self.transformer_ = self.target(**deepcopy(self._arguments()))
            if hasattr(self.transformer_, "fit_transform"):
                return self._changed(samples, self.transformer_.fit_transform(self._rows(samples)))
            self.transformer_.fit(self._rows(samples))
        return self.transform_samples(samples)

    def transform_samples(self, samples: Samples) -> Samples:
        return self._changed(samples, self.apply(samples))

    def apply(self, samples: Samples) -> Any:
        if not hasattr(self.transformer_, "transform"):
            raise InputError(f"{type(self).__name__} has no transform, so it takes no new samples")
        with global_seed(self.seed):
            return self.transformer_.transform(self._rows(samples))

    def _arguments(self) -> dict[str, Any]:
        return arguments_for(self, random_state=self.seed)

    def _rows(self, samples: Samples) -> Matrix:
        """A copy, which the transformer may change."""
        if samples.is_sparse and self.takes().sparse:
            return as_csr(samples.data)
        if samples.kind == "sets":
            return as_rows(np.concatenate(samples.data))
        return as_rows(samples.dense().data)

    def _changed(self, samples: Samples, output: Any) -> Samples:
        name, is_sets = type(self).__name__, samples.kind == "sets"
        ends = np.cumsum([len(frames) for frames in samples.data]) if is_sets else [len(samples)]
        rows = as_csr(output) if sparse.issparse(output) else np.asarray(output, np.float64)
        if rows.ndim != 2 or rows.shape[0] != ends[-1] or not rows.shape[1]:
            raise InputError(
                f"the feature {name} gave {dimensions(rows.shape) or 'no matrix'} for {ends[-1]} "
                "rows; it should give one row of numbers for each"
            )
        values = rows.data if sparse.issparse(rows) else rows
        keeps_missing = any(np.isnan(array).any() for array in samples.arrays())
        if np.isinf(values).any() or (np.isnan(values).any() and not keeps_missing):
            raise InputError(f"the feature {name} gave NaN or infinity; change its settings")
        data = np.split(as_dense(rows), ends[:-1]) if is_sets else rows
        return replace(samples, data=data, kind=self.kind_after(samples.kind), originals=None)
