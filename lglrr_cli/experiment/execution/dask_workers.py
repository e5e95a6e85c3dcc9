"""Cells and their tiles on a Dask cluster. Data travels over its connections, not through files."""

import multiprocessing
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

from distributed import Client, KilledWorker, secede
from distributed.client import ClosedClientError

from lglrr_cli.errors import ClusterLostError, InputError
from lglrr_cli.experiment.execution import processes
from lglrr_cli.experiment.execution.fitting import Job, cause_of
from lglrr_cli.experiment.execution.processes import SharedData
from lglrr_cli.experiment.execution.scheduling import slot_count
from lglrr_cli.experiment.results.cells import Outcome
from lglrr_cli.support.memory import machine_memory
from lglrr_cli.support.tiles import Map, limit_threads

SECONDS_TO_CONNECT = 10
# Retrying sooner would send the cell to the dead worker again.
_SECONDS_TO_NOTICE_A_DEATH = 1
_ATTEMPTS = 8
# Dask has no one type for a lost connection, and a closed client's scheduler is None.
_CONNECTION_ERRORS = (OSError, RuntimeError, AttributeError, CancelledError, ClosedClientError)
_TILES_AHEAD_PER_THREAD = 8


class DaskWorkers:
    """A slot for each thread of each worker, as memory allows. Workers may come and go."""

    def __init__(self, address: str, needs: Sequence[int]) -> None:
        try:
            self._client = Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._address, self._needs, self._run = address, needs, uuid4().hex
        self._is_waiting = False
        self._sent: WeakKeyDictionary[SharedData, Any] = WeakKeyDictionary()
        self._running: dict[object, Any] = {}
        self._lock = threading.Lock()
        self._has_stopped = threading.Event()

    def slots(self) -> list[Any]:
        return sorted(
            (i, address, self._run)
            for address, (threads, memory) in self._workers().items()
            for i in range(slot_count(threads, self._needs, memory))
        )

    def memory_limit(self) -> int:
        while not (workers := self._workers()):
            time.sleep(_SECONDS_TO_NOTICE_A_DEATH)
        return max(memory for _, memory in workers.values())

    def run(self, slot: Any, job: Job, data: SharedData, share: int) -> Outcome:
        task = partial(_run, slot, replace(job, scheduler=self._address) if share > 1 else job)
        placing = {"workers": slot[1], "allow_other_workers": True, "pure": False}
        for attempt in range(_ATTEMPTS):
            # Dask itself moves the task when its worker dies, unless the data died with it.
            try:
                sent = self._send(data, again=attempt > 0)
                future = self._running[slot] = self._client.submit(task, sent, **placing)
                try:
                    return future.result()
                finally:
                    future.release()  # Or Dask would compute it again if its worker died later.
            except KilledWorker:
                cause = "its Dask worker kept dying: it ran out of memory or crashed"
            except _CONNECTION_ERRORS as error:
                cause = f"Dask could not run it in {_ATTEMPTS} tries: {cause_of(error)}"
            except Exception as error:
                return Outcome.failure(f"Dask could not run it: {cause_of(error)}")
            if self._has_stopped.wait(_SECONDS_TO_NOTICE_A_DEATH):
                return Outcome.failure("stopped")
        return Outcome.failure(cause)

    def stop(self) -> None:
        self._has_stopped.set()
        if self._client.status == "running":
            with suppress(*_CONNECTION_ERRORS):
                self._client.cancel(list(self._running.values()))
                self._client.run(_tidy, list(self._running), on_error="ignore")
        self._client.close()

    def _workers(self) -> dict[str, tuple[int, int]]:
        """Each worker's threads and bytes. It warns each time that the last one has gone."""
        try:
            workers = self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]
        except _CONNECTION_ERRORS as error:
            raise ClusterLostError(f"lost the Dask scheduler at {self._address}") from error
        if not workers and not self._is_waiting:
            message = f"no Dask worker is running; waiting for one to join {self._address}"
            with warnings.catch_warnings(action="always"):
                warnings.warn(f"{message} (Ctrl-C keeps what has finished)", stacklevel=2)
        self._is_waiting = not workers
        return {
            address: (worker["nthreads"], worker["memory_limit"] or machine_memory())
            for address, worker in workers.items()
        }

    def _send(self, data: SharedData, again: bool) -> Any:
        with self._lock:
            sent = self._sent.get(data)
            if sent is None or sent.status != "finished" or (again and not self._holders(sent)):
                self._client.wait_for_workers(1)
                [self._sent[data]] = self._client.scatter([data], hash=False)
            return self._sent[data]

    def _holders(self, sent: Any) -> list[str]:
        return self._client.who_has([sent]).get(sent.key, [])


def _run(slot: object, job: Job, data: SharedData) -> Outcome:
    # Dask marks its workers as daemons, which may have no children. Ours end with their parent.
    multiprocessing.current_process().daemon = False
    if job.scheduler:
        secede()  # This thread only waits, so its place can take tiles.
    return processes.run_in_child(slot, job, data)


def _tidy(slots: list[object]) -> None:
    processes.stop_children(slots)
    processes.release_idle_children()


@contextmanager
def dask_map(address: str) -> Iterator[Map]:
    """A `Map` whose tiles run on the cluster."""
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
