"""Subspace clustering of videos, image sets and vectors."""

from typing import Any

from lglrr_cli.methods import ESTIMATORS, estimator_class

__version__ = "0.1.0"
__all__ = list(ESTIMATORS)


def __getattr__(name: str) -> Any:
    # Estimators are imported on first use: scikit-learn would cost `lglrr --help` a second.
    if name in ESTIMATORS:
        return estimator_class(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
