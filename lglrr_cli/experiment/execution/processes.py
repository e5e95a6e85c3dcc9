"""Cells in child processes, so that a crash or a timeout costs one cell and no more.

Each child has an executor of its own: in a shared pool one death breaks every running task.
It keeps its data and the outputs of its stages from one cell to the next.
"""

import atexit
import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import Pipe, resource_tracker
from typing import Any
from uuid import uuid4

import psutil
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from lglrr_cli.arrays import Array
from lglrr_cli.experiment.execution.fitting import Job, compute
from lglrr_cli.experiment.results.cells import Outcome
from lglrr_cli.methods.base.stages import StageCache
from lglrr_cli.samples import Dataset
from lglrr_cli.support.crashes import fatal_crash
from lglrr_cli.support.tiles import limit_threads

# A death may be the work of another process. A cell is blamed only if it repeats.
_ATTEMPTS = 3


@dataclass(frozen=True, eq=False)
class SharedData:
    """A draw of the data for several cells. Its `id` shows whether a child has it already."""

    dataset: Dataset
    id: str = field(default_factory=lambda: uuid4().hex)


class _StaleCodeError(Exception):
    """The child's code is not, or no longer, the code on disk that the job was planned with."""


class _Child:
    def __init__(self) -> None:
        self.slot: object = None
        self._data_id: str | None = None
        self._dump, writer = Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(), writer))
        if sys.platform != "win32":
            # The child inherits this thread's mask, which keeps Ctrl-C from its start-up.
            resource_tracker.ensure_running()  # Started later, it would lift the mask.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])

    def run(self, job: Job, data: SharedData) -> Outcome:
        if self._data_id != data.id:
            self._executor.submit(_receive, data.dataset).result()
            self._data_id = data.id
        return self._executor.submit(_compute, job).result(job.timeout)

    def death(self) -> Outcome:
        """Why it died, with the place if compiled code crashed."""
        cause = f"its process died {_ATTEMPTS} times: it ran out of memory or crashed"
        dump = ""
        if sys.platform != "win32" and self._dump.poll():
            dump = os.read(self._dump.fileno(), 2**16).decode(errors="replace")
        return Outcome.failure(cause, *fatal_crash(dump)) if dump else Outcome.failure(cause)

    def kill(self) -> None:
        self._executor.shutdown(kill_workers=True)


_idle: list[_Child] = []
_busy: set[_Child] = set()
_lock = threading.Lock()


def run_in_child(slot: object, job: Job, data: SharedData) -> Outcome:
    """Compute a cell, if possible in the child that last served `slot`. Not for the main thread."""
    for _ in range(_ATTEMPTS):
        with _lock:
            _idle.sort(key=lambda child: child.slot == slot)
            child = _idle.pop() if _idle else _Child()
            child.slot = slot
            _busy.add(child)
        try:
            outcome = child.run(job, data)
        except TimeoutError:
            _discard(child)
            return Outcome.failure(f"timed out after {job.timeout:g} s")
        except _StaleCodeError:
            failure = Outcome.failure(
                "its code was edited during the run, or differs on the worker"
            )
            release_idle_children()
        except BrokenProcessPool:
            failure = child.death()
        else:
            with _lock:
                if child in _busy:
                    _busy.remove(child)
                    _idle.append(child)
            return outcome
        if not _discard(child):
            return Outcome.failure("stopped")
    return failure


def _discard(child: _Child) -> bool:
    """Kill `child`, and say whether it was still wanted."""
    with _lock:
        was_wanted = child in _busy
        _busy.discard(child)
    child.kill()
    return was_wanted


def stop_children(slots: list[object]) -> None:
    """Kill the children that are computing for these slots."""
    for child in [child for child in _busy.copy() if child.slot in slots]:
        _discard(child)


@atexit.register
def release_idle_children() -> None:
    with _lock:
        while _idle:
            _idle.pop().kill()


# The rest runs in the child.

_held: tuple[StageCache, Array | None]
# For the hash of all code that the child has run, the function that gave it.
_code_run: dict[str, Callable[[], str]] = {}


def _follow(parent: int, dump: Any) -> None:
    """Leave Ctrl-C to the parent, tell it of a crash, and end when it ends, however that comes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":  # There a pipe is no file.
        faulthandler.enable(dump, all_threads=False)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _receive(dataset: Dataset) -> None:
    global _held
    _held = StageCache(dataset.samples), dataset.labels


def _compute(job: Job) -> Outcome:
    if job.code not in _code_run:
        _code_run[job.code] = job.code_digest
        # Python keeps a module as it was first imported, so earlier jobs' code counts too.
        if any(read_code() != code for code, read_code in _code_run.items()):
            raise _StaleCodeError
    with limit_threads(job.threads):
        if job.scheduler is None:
            return compute(job, *_held)
        from lglrr_cli.experiment.execution.dask_tiles import dask_map

        with dask_map(job.scheduler) as map:
            return compute(job, *_held, map)
