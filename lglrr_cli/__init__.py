"""Subspace clustering of videos, image sets and vectors."""

import lazy_loader

__version__ = "0.2.0"

# The estimators that __init__.pyi lists are imported on first use: scikit-learn takes a second.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
