"""The data sets that a config can name."""

from importlib import import_module
from typing import Any

from lglrr_cli.errors import find_name

# Name in configs: the loader's module in this package, and its class.
DATASETS = {
    "mnist": ("mnist", "Mnist"),
    "traffic": ("traffic", "Traffic"),
    "dyntex++": ("dyntex", "DynTex"),
    "ballet": ("ballet", "Ballet"),
    "skig": ("skig", "Skig"),
    "coil-100": ("coil", "Coil100"),
    "coil-20": ("coil", "Coil20"),
    "usc-sipi": ("sipi", "Sipi"),
    "rotated-mnist": ("mnist", "RotatedMnist"),
    "hopkins155": ("hopkins", "Hopkins155"),
    "yale-b": ("yale", "YaleB"),
    "ballet-bases": ("derived", "BalletBases"),
    "weizmann-bases": ("derived", "WeizmannBases"),
    "ucla-features": ("derived", "UclaFeatures"),
    "mnist-turned": ("mnist", "MnistTurned"),
    "sipi-pans": ("sipi", "SipiPans"),
    "lines": ("synthetic", "Lines"),
    "subspaces": ("synthetic", "Subspaces"),
    "files": ("files", "Files"),
}


def loader_class(name: str) -> Any:
    """The `Loader` subclass for `name`, in any letter case."""
    module, loader = DATASETS[find_name("data set", name, DATASETS)]
    return getattr(import_module(f"{__name__}.{module}"), loader)
