"""Handing jobs to workers, in an order that lets each reuse the work of the one before.

A worker's slot computes one cell at a time, and keeps what its next cell can reuse.
"""

import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Any, Protocol

from lglrr_cli.experiment.execution.fitting import Job
from lglrr_cli.experiment.execution.processes import SharedData, run_in_child, stop_children
from lglrr_cli.experiment.results.cells import Outcome
from lglrr_cli.methods.base.stages import stage_keys
from lglrr_cli.samples import Dataset
from lglrr_cli.support.memory import machine_memory, process_memory
from lglrr_cli.support.tiles import allowed_threads
from lglrr_cli.support.words import counted, readable_bytes

_BYTES_OF_LIBRARIES = 200_000_000
_MOST_SLOTS = 4096
_SECONDS_BETWEEN_LOOKS = 0.5

# Jobs that share their costly stages, and so are never parted.
_Group = deque[Job]
# Groups on one draw of the data, which one slot works through.
_Queue = deque[_Group]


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


def execute(
    jobs: list[Job], load: Callable[[str], Dataset], workers: Workers
) -> Generator[tuple[Job, Outcome], None, None]:
    """Each job with its outcome, as it finishes. Closing the generator stops the workers.

    `load` gives the data for a job's digest. Only the draws in use are held in memory.
    """
    waiting = ordered_queues(jobs)
    group_count = sum(map(len, waiting))
    assigned: dict[object, _Queue] = {}
    running: dict[Future[Outcome], tuple[object, Job]] = {}
    loaded: dict[str, SharedData] = {}
    threads = ThreadPoolExecutor(_MOST_SLOTS)
    try:
        while waiting or assigned:
            slots, busy = workers.slots(), {slot for slot, _ in running.values()}
            for slot in assigned.keys() - busy - set(slots):  # Its worker has left.
                waiting.appendleft(assigned.pop(slot))
            for slot in (slot for slot in slots if slot not in busy):
                queue = assigned.get(slot) or (waiting.popleft() if waiting else _steal(assigned))
                if not queue:
                    continue
                assigned[slot], job = queue, queue[0][0]
                if job.data not in loaded:
                    loaded[job.data] = SharedData.of(load(job.data))
                share = max(1, len(slots) // group_count)
                running[threads.submit(workers.run, slot, job, loaded[job.data], share)] = slot, job
            if not running:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            for future in wait(running, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED).done:
                slot, job = running.pop(future)
                yield job, future.result()
                _drop_first(assigned[slot])
                if not assigned[slot]:
                    del assigned[slot]
            in_use = {queue[0][0].data for queue in assigned.values()}
            loaded = {digest: loaded[digest] for digest in in_use}
    finally:
        workers.stop()
        threads.shutdown()


def ordered_queues(jobs: list[Job]) -> deque[_Queue]:
    """A queue for each draw of the data, in which jobs with stages in common are neighbours."""
    by_draw: dict[str, list[Job]] = {}
    for job in jobs:
        by_draw.setdefault(job.data, []).append(job)
    queues: deque[_Queue] = deque()
    for alike in by_draw.values():
        ordered = sorted(((_stage_order(job), job) for job in alike), key=lambda pair: pair[0])
        groups = groupby(ordered, key=lambda pair: pair[0][0])
        queues.append(deque(deque(job for _, job in group) for _, group in groups))
    return queues


def _stage_order(job: Job) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
    """Sort keys of the stages up to the last costly one, and after it. Larger nested ones lead."""
    stages = job.make_estimator().chain(job.features)
    keys = [(key, -stage.size) for stage, key in zip(stages, stage_keys(stages), strict=True)]
    shared = max((i + 1 for i, stage in enumerate(stages) if stage.costly), default=len(stages))
    return keys[:shared], keys[shared:]


def _steal(assigned: dict[object, _Queue]) -> _Queue:
    """The later half of the longest queue. Redoing its shared stages beats standing idle."""
    longest: _Queue = max(assigned.values(), key=len, default=deque())
    return deque(reversed([longest.pop() for _ in range(len(longest) // 2)]))


def _drop_first(queue: _Queue) -> None:
    queue[0].popleft()
    if not queue[0]:
        queue.popleft()
