"""A `Map` whose tiles run on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from distributed import Client

from lglrr_cli.support.tiles import Map, limit_threads

_TILES_AHEAD_PER_THREAD = 8


@contextmanager
def dask_map(address: str) -> Iterator[Map]:
    with Client(address, set_as_default=False) as client:
        yield partial(_map, client)


def _map(client: Any, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    [shared] = client.scatter([function], broadcast=True, hash=False)
    window = _TILES_AHEAD_PER_THREAD * sum(client.nthreads().values())
    running: deque[Any] = deque()
    for item in items:
        running.append(client.submit(partial(_run_tile, item), shared, pure=False))
        if len(running) > window:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def _run_tile(item: Any, function: Callable[[Any], Any]) -> Any:
    limit_threads(1)  # For good: other threads of this worker may be in a tile when this one ends.
    return function(item)
