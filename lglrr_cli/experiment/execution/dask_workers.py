"""Cells on a Dask cluster. Data and results travel over its connections, not through files."""

import multiprocessing
import threading
import warnings
from collections.abc import Iterator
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
from lglrr_cli.experiment.isolation import (
    Shipment,
    release_idle_children,
    run_isolated,
    stop_children,
)
from lglrr_cli.experiment.outcome import Job, Outcome, failure
from lglrr_cli.memory import memory_limit

_SECONDS_TO_CONNECT = 10
# Retrying sooner would send the cell to the dead worker again.
_SECONDS_TO_NOTICE_A_DEATH = 1
_ATTEMPTS = 8
# Dask has no one type for a lost connection, and a closed client's scheduler is None.
_CONNECTION_ERRORS = (OSError, RuntimeError, AttributeError, CancelledError, ClosedClientError)


class DaskWorkers:
    """A lane for each thread of each worker. Workers may come and go during a run."""

    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._address, self._run = address, uuid4().hex
        self._sent: WeakKeyDictionary[Shipment, Any] = WeakKeyDictionary()
        self._running: dict[object, Any] = {}
        self._lock = threading.Lock()
        self._has_stopped = threading.Event()

    def lanes(self) -> list[Any]:
        with self._connected():
            threads = self._client.nthreads()
        return sorted((i, worker, self._run) for worker in threads for i in range(threads[worker]))

    def memory_limit(self) -> int:
        if not self.lanes():
            warnings.warn(f"waiting for a worker to join {self._address}", stacklevel=2)
        with self._connected():
            self._client.wait_for_workers(1)
            workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        return max(worker["memory_limit"] or memory_limit() for worker in workers)

    def run(self, lane: Any, job: Job, shipment: Shipment, share: int) -> Outcome:
        task = partial(_run, lane, replace(job, scheduler=self._address) if share > 1 else job)
        placing = {"workers": lane[1], "allow_other_workers": True, "pure": False}
        for attempt in range(_ATTEMPTS):
            # Dask itself moves the task when its worker dies, unless the data died with it.
            with suppress(*_CONNECTION_ERRORS, KilledWorker):
                data = self._send(shipment, again=attempt > 0)
                future = self._running[lane] = self._client.submit(task, data, **placing)
                try:
                    return future.result()
                finally:
                    future.release()  # Or Dask would compute it again if its worker died later.
            if self._has_stopped.wait(_SECONDS_TO_NOTICE_A_DEATH):
                return failure("stopped")
        return failure("its Dask worker kept dying: it ran out of memory or crashed")

    def stop(self) -> None:
        self._has_stopped.set()
        if self._client.status == "running":
            with suppress(*_CONNECTION_ERRORS):
                self._client.cancel(list(self._running.values()))
                self._client.run(_tidy, list(self._running), on_error="ignore")
        self._client.close()

    def _send(self, shipment: Shipment, again: bool) -> Any:
        with self._lock:
            sent = self._sent.get(shipment)
            if sent is None or sent.status != "finished" or (again and not self._holders(sent)):
                self._client.wait_for_workers(1)
                [self._sent[shipment]] = self._client.scatter([shipment], hash=False)
            return self._sent[shipment]

    def _holders(self, data: Any) -> list[str]:
        return self._client.who_has([data]).get(data.key, [])

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except _CONNECTION_ERRORS as error:
            raise ClusterLostError(f"lost the Dask scheduler at {self._address}") from error


def _run(lane: object, job: Job, shipment: Shipment) -> Outcome:
    # Dask marks its workers as daemons, which may have no children. Ours end with their parent.
    multiprocessing.current_process().daemon = False
    if job.scheduler:
        secede()  # This thread only waits, so its place can take tiles.
    return run_isolated(lane, job, shipment)


def _tidy(lanes: list[object]) -> None:
    stop_children(lanes)
    release_idle_children()
