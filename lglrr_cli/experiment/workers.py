"""Where cells run. A lane computes one cell at a time, and keeps what its next cell can reuse."""

from dataclasses import replace
from typing import Any, Protocol

from lglrr_cli.experiment.isolation import Shipment, run_isolated, stop_children
from lglrr_cli.experiment.outcome import Job, Outcome
from lglrr_cli.methods.memory import memory_limit
from lglrr_cli.tiles import allowed_threads


class Workers(Protocol):
    def lanes(self) -> list[Any]:
        """The lanes that exist now."""

    def memory_limit(self) -> int:
        """The bytes that one cell may use."""

    def run(self, lane: object, job: Job, shipment: Shipment, share: int) -> Outcome:
        """Compute a cell, whose tiles may use `share` lanes. Called from a thread a lane."""

    def stop(self) -> None:
        """Abandon the cells that are running."""


class LocalWorkers:
    """`jobs` processes on this machine, which share its threads between them."""

    def __init__(self, jobs: int = 1) -> None:
        self._lanes: list[object] = list(range(jobs))
        self._threads = allowed_threads()

    def lanes(self) -> list[Any]:
        return self._lanes

    def memory_limit(self) -> int:
        return memory_limit()

    def run(self, lane: object, job: Job, shipment: Shipment, share: int) -> Outcome:
        threads = max(1, self._threads * share // len(self._lanes))
        return run_isolated(lane, replace(job, threads=threads), shipment)

    def stop(self) -> None:
        stop_children(self._lanes)
