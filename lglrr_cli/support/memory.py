"""How much memory there is, and refusing work that needs more, before it starts."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from lglrr_cli.errors import InputError
from lglrr_cli.support.words import readable_bytes


def require_memory(what: object, needed: int, limit: int | None = None, advice: str = "") -> None:
    """Refuse over `limit` bytes. The default, for input, leaves half the memory to the method."""
    limit = process_memory() // 2 if limit is None else limit
    if needed > limit:
        raise InputError(
            f"{what} would take about {readable_bytes(needed)} of memory, and the limit here is "
            f"{readable_bytes(limit)}; use fewer or smaller samples{advice}"
        )


@cache
def machine_memory() -> int:
    """The bytes that all our processes share: the machine's, or a container's or batch job's."""
    limits = [int(psutil.virtual_memory().total)]
    if (memberships := Path("/proc/self/cgroup")).exists():
        limits += control_group_limits(memberships.read_text(), Path("/sys/fs/cgroup"))
    return min(limits)


def control_group_limits(memberships: str, root: Path) -> list[int]:
    """The bytes allowed to each of Linux's control groups that a process lies within."""
    limits = []
    for _, controllers, group in (line.split(":", 2) for line in memberships.splitlines()):
        # Version 1 has a tree for each controller, and version 2 one for all.
        file_name = "memory.limit_in_bytes" if controllers else "memory.max"
        own = Path(group.lstrip("/"))
        for level in (own, *own.parents):  # SLURM limits a group far above the process's own.
            with suppress(OSError, ValueError):
                limits.append(int((root / controllers / level / file_name).read_text()))
    return limits


def process_memory() -> int:
    """The bytes that one process may still take, which `ulimit -v` and `-d` can lower."""
    limits = [machine_memory()]
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for resource, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                limits.append(max(limit - taken, 0))
    return min(limits)
