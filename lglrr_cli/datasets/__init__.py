"""The data sets that a config can name."""

from importlib import import_module
from typing import Any

from lglrr_cli.errors import find_name

# Name in configs: the loader's module in this package, and its class.
DATASETS = {
    "mnist": ("mnist", "Mnist"),
    "lines": ("lines", "Lines"),
    "subspaces": ("subspaces", "Subspaces"),
    "files": ("files.loader", "Files"),
}


def loader_class(name: str) -> Any:
    """The `Loader` subclass for `name`, in any letter case."""
    module, loader = DATASETS[find_name("data set", name, DATASETS)]
    return getattr(import_module(f"{__name__}.{module}"), loader)
