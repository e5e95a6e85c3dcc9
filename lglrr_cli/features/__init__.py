"""What samples become before a method sees them, as scikit-learn transformers."""

from lglrr_cli.features.chain import FEATURES as FEATURES
from lglrr_cli.features.chain import Features as Features
from lglrr_cli.features.colour import Colour as Colour
from lglrr_cli.features.columns import ZScore as ZScore
from lglrr_cli.features.counts import LogCounts as LogCounts
from lglrr_cli.features.counts import TfIdf as TfIdf
from lglrr_cli.features.embed import Embed as Embed
from lglrr_cli.features.frames import Ones as Ones
from lglrr_cli.features.frames import Standardize as Standardize
from lglrr_cli.features.frames import Unit as Unit
from lglrr_cli.features.lbp import LBP as LBP
from lglrr_cli.features.looks import Look as Look
from lglrr_cli.features.pca import PCA as PCA
from lglrr_cli.features.pictures import Grey as Grey
from lglrr_cli.features.pictures import Resize as Resize
from lglrr_cli.features.scattering import Scattering as Scattering
from lglrr_cli.features.sets import Flatten as Flatten
from lglrr_cli.features.sets import Mean as Mean
from lglrr_cli.features.sets import Stack as Stack
from lglrr_cli.features.sets import Weighted as Weighted
