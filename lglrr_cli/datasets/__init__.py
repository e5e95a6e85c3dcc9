"""The data sets that a config can name."""

from importlib import import_module
from typing import Any

from lglrr_cli.errors import find_name

# Name in configs: the loader's module in this package, and its class.
DATASETS = {
    "mnist": ("benchmarks.mnist", "Mnist"),
    "traffic": ("benchmarks.traffic", "Traffic"),
    "dyntex++": ("benchmarks.dyntex", "DynTex"),
    "ballet": ("benchmarks.ballet", "Ballet"),
    "skig": ("benchmarks.skig", "Skig"),
    "coil-100": ("benchmarks.coil", "Coil100"),
    "coil-20": ("benchmarks.coil", "Coil20"),
    "usc-sipi": ("benchmarks.sipi", "Sipi"),
    "rotated-mnist": ("benchmarks.mnist", "RotatedMnist"),
    "hopkins155": ("benchmarks.hopkins", "Hopkins155"),
    "yale-b": ("benchmarks.yale", "YaleB"),
    "ballet-bases": ("benchmarks.derived", "BalletBases"),
    "weizmann-bases": ("benchmarks.derived", "WeizmannBases"),
    "ucla-features": ("benchmarks.derived", "UclaFeatures"),
    "sequences": ("benchmarks.derived", "Sequences"),
    "mnist-turned": ("benchmarks.mnist", "MnistTurned"),
    "sipi-pans": ("benchmarks.sipi", "SipiPans"),
    "lines": ("benchmarks.synthetic", "Lines"),
    "subspaces": ("benchmarks.synthetic", "Subspaces"),
    "files": ("files.reading", "Files"),
}


def loader_class(name: str) -> Any:
    """The `Loader` subclass for `name`, in any letter case."""
    module, loader = DATASETS[find_name("data set", name, DATASETS)]
    return getattr(import_module(f"{__name__}.{module}"), loader)
