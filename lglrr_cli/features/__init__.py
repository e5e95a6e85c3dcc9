"""What samples become before a method sees them, as scikit-learn transformers."""

from lglrr_cli.features.chain import FEATURES, Features
from lglrr_cli.features.frames import Ones, Standardize, Unit
from lglrr_cli.features.lbp import LBP
from lglrr_cli.features.pca import PCA
from lglrr_cli.features.sets import Flatten, Mean

__all__ = ["FEATURES", "LBP", "PCA", "Features", "Flatten", "Mean", "Ones", "Standardize", "Unit"]
