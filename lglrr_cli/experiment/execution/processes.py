"""Cells run in child processes, so that a crash or a timeout costs one cell and no more.

Each child has an executor of its own: in a shared pool one death breaks every running task.
It keeps its data and stage outputs from one cell to the next.
"""

import atexit
import os
import signal
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import uuid4

import psutil
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from lglrr_cli.arrays import Array
from lglrr_cli.experiment.outcome import Job, Outcome, compute, failure
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.samples import Samples
from lglrr_cli.tiles import limit_threads

# A death may be the work of another process. A cell is blamed only if it repeats.
_ATTEMPTS = 3


@dataclass(frozen=True, eq=False)
class Shipment:
    """A draw of the data on its way to workers. `ticket` tells a child that it has it already."""

    samples: Samples
    truth: Array | None
    ticket: str = field(default_factory=lambda: uuid4().hex)


class _Child:
    def __init__(self) -> None:
        self.lane: object = None
        self._ticket: str | None = None
        self._executor = ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),))

    def run(self, job: Job, shipment: Shipment) -> Outcome:
        if self._ticket != shipment.ticket:
            self._executor.submit(_receive, shipment).result()
            self._ticket = shipment.ticket
        return self._executor.submit(_compute, job).result(job.timeout)

    def kill(self) -> None:
        self._executor.shutdown(kill_workers=True)


_idle: list[_Child] = []
_busy: set[_Child] = set()
_lock = threading.Lock()


def run_isolated(lane: object, job: Job, shipment: Shipment) -> Outcome:
    """Compute a cell in a child, if possible the one that last served this `lane`."""
    for _ in range(_ATTEMPTS):
        with _lock:
            _idle.sort(key=lambda child: child.lane == lane)
            child = _idle.pop() if _idle else _Child()
            child.lane = lane
            _busy.add(child)
        try:
            outcome = child.run(job, shipment)
        except TimeoutError:
            _discard(child)
            return failure(f"timed out after {job.timeout:g} s")
        except BrokenProcessPool:
            if _discard(child):
                continue
            return failure("stopped")
        with _lock:
            if child in _busy:
                _busy.remove(child)
                _idle.append(child)
        return outcome
    return failure(f"its process died {_ATTEMPTS} times: it ran out of memory or crashed")


def _discard(child: _Child) -> bool:
    """Kill `child`, and say whether it was still wanted."""
    with _lock:
        was_wanted = child in _busy
        _busy.discard(child)
    child.kill()
    return was_wanted


def stop_children(lanes: list[object]) -> None:
    """Kill the children that are computing for these lanes."""
    for child in [child for child in _busy.copy() if child.lane in lanes]:
        _discard(child)


@atexit.register
def release_idle_children() -> None:
    with _lock:
        while _idle:
            _idle.pop().kill()


# The rest runs in the child.

_held: tuple[StageCache, Array | None]


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it ends, however that comes about."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _receive(shipment: Shipment) -> None:
    global _held
    _held = StageCache(shipment.samples), shipment.truth


def _compute(job: Job) -> Outcome:
    with limit_threads(job.threads):
        if job.scheduler is None:
            return compute(job, *_held)
        from lglrr_cli.experiment.dask_map import dask_map

        with dask_map(job.scheduler) as map:
            return compute(job, *_held, map)
