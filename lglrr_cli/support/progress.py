"""The progress bar of a step within a fit."""

import multiprocessing
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

_Item = TypeVar("_Item")


def progress(items: Iterable[_Item], total: int, doing: str) -> Iterable[_Item]:
    """Shown on a terminal after a second; a run's workers leave that to the run."""
    is_worker = multiprocessing.parent_process() is not None
    return tqdm(items, doing, total, leave=False, delay=1, disable=True if is_worker else None)
