"""Handing cells to workers, in an order that lets each reuse the work of the one before."""

import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import groupby

from lglrr_cli.experiment.config.document import Options
from lglrr_cli.experiment.isolation import Shipment
from lglrr_cli.experiment.outcome import Job, Outcome
from lglrr_cli.experiment.plan import Cell
from lglrr_cli.experiment.workers import Workers
from lglrr_cli.methods.base.stages import stage_keys

_MOST_LANES = 4096
_SECONDS_BETWEEN_LOOKS = 0.5

# Cells that differ only after the solver, and so are never parted.
_Unit = deque[Cell]
# The units of one draw of the data.
_Batch = deque[_Unit]


def execute(
    cells: list[Cell], options: Options, workers: Workers
) -> Generator[tuple[Cell, Outcome], None, None]:
    """Each cell with its outcome, as it finishes. Closing the generator stops the workers."""
    waiting = _batches(cells)
    unit_count = sum(map(len, waiting))
    assigned: dict[object, _Batch] = {}
    running: dict[Future[Outcome], tuple[object, Cell]] = {}
    shipments: dict[str, Shipment] = {}
    threads = ThreadPoolExecutor(_MOST_LANES)
    try:
        while waiting or assigned:
            lanes, busy = workers.lanes(), {lane for lane, _ in running.values()}
            for lane in assigned.keys() - busy - set(lanes):  # Its worker has left.
                waiting.appendleft(assigned.pop(lane))
            for lane in (lane for lane in lanes if lane not in busy):
                batch = assigned.get(lane) or (waiting.popleft() if waiting else _steal(assigned))
                if not batch:
                    continue
                assigned[lane], cell = batch, batch[0][0]
                draw, share = cell.draw, max(1, len(lanes) // unit_count)
                if draw.digest not in shipments:
                    dataset = draw.load()
                    shipments[draw.digest] = Shipment(dataset.samples, dataset.labels)
                job = Job(cell.method, draw.n_classes, draw.seed, options.save, options.timeout)
                future = threads.submit(workers.run, lane, job, shipments[draw.digest], share)
                running[future] = lane, cell
            if not running:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            for future in wait(running, _SECONDS_BETWEEN_LOOKS, FIRST_COMPLETED).done:
                lane, cell = running.pop(future)
                yield cell, future.result()
                _drop_first(assigned[lane])
                if not assigned[lane]:
                    del assigned[lane]
            in_use = {batch[0][0].draw.digest for batch in assigned.values()}
            shipments = {digest: shipments[digest] for digest in in_use}
    finally:
        workers.stop()
        threads.shutdown()


def _batches(cells: list[Cell]) -> deque[_Batch]:
    by_draw: dict[str, list[Cell]] = {}
    for cell in cells:
        by_draw.setdefault(cell.draw.digest, []).append(cell)
    batches: deque[_Batch] = deque()
    for alike in by_draw.values():
        ordered = sorted(((_stage_order(cell), cell) for cell in alike), key=lambda pair: pair[0])
        units = groupby(ordered, key=lambda pair: pair[0][0])
        batches.append(deque(deque(cell for _, cell in unit) for _, unit in units))
    return batches


def _stage_order(cell: Cell) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
    """The stages up to the solver and after it, so sorted that the largest nested one is first."""
    stages = cell.estimator.chain(cell.method.features or None)
    keys = [(key, -stage.size) for stage, key in zip(stages, stage_keys(stages), strict=True)]
    names = [stage.name for stage in stages]
    solved = names.index("coefficients") + 1 if "coefficients" in names else len(stages)
    return keys[:solved], keys[solved:]


def _steal(assigned: dict[object, _Batch]) -> _Batch:
    """The later half of the longest batch. Redoing its shared stages beats standing idle."""
    longest: _Batch = max(assigned.values(), key=len, default=deque())
    return deque(reversed([longest.pop() for _ in range(len(longest) // 2)]))


def _drop_first(batch: _Batch) -> None:
    batch[0].popleft()
    if not batch[0]:
        batch.popleft()
