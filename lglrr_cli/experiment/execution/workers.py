"""Where cells run. A slot computes one cell at a time, and keeps what its next cell can reuse."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, Protocol

from lglrr_cli.experiment.execution.fitting import Job
from lglrr_cli.experiment.execution.processes import SharedData, run_in_child, stop_children
from lglrr_cli.experiment.results.cells import Outcome
from lglrr_cli.support.memory import machine_memory, process_memory
from lglrr_cli.support.tiles import allowed_threads
from lglrr_cli.support.words import counted, readable_bytes

_BYTES_OF_LIBRARIES = 200_000_000


class Workers(Protocol):
    def slots(self) -> list[Any]:
        """The slots that exist now."""

    def memory_limit(self) -> int:
        """The bytes that one cell may use."""

    def run(self, slot: object, job: Job, data: SharedData, share: int) -> Outcome:
        """Compute a cell, whose tiles may use `share` slots. Each slot calls from a thread."""

    def stop(self) -> None:
        """Abandon the cells that are running."""


def slot_count(wanted: int, needs: Sequence[int], memory: int) -> int:
    """`wanted`, or fewer if that many cells would not fit. `needs` has their bytes, most first."""
    totals = list(accumulate(need + _BYTES_OF_LIBRARIES for need in needs[:wanted]))
    return wanted if totals[-1] <= memory else max(1, sum(total <= memory for total in totals))


class LocalWorkers:
    """Up to `jobs` processes on this machine, which share its threads and its memory."""

    def __init__(self, jobs: int, needs: Sequence[int]) -> None:
        count = slot_count(jobs, needs, machine_memory() - _BYTES_OF_LIBRARIES)
        if count < jobs:
            reason = f"more would not fit in {readable_bytes(machine_memory())} of memory"
            warnings.warn(f"running {counted(count, 'cell')} at a time: {reason}", stacklevel=2)
        self._slots: list[object] = list(range(count))
        self._threads = allowed_threads()

    def slots(self) -> list[Any]:
        return self._slots

    def memory_limit(self) -> int:
        return process_memory()

    def run(self, slot: object, job: Job, data: SharedData, share: int) -> Outcome:
        threads = max(1, self._threads * share // len(self._slots))
        return run_in_child(slot, replace(job, threads=threads), data)

    def stop(self) -> None:
        stop_children(self._slots)
