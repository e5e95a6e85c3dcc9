"""Refusing a fit that cannot fit in memory, before it starts."""

from pathlib import Path

import psutil

from lglrr_cli.errors import InputError
from lglrr_cli.samples import Kind

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory_limit() -> int:
    """The bytes of memory that this machine has, or its container allows."""
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    total = int(psutil.virtual_memory().total)
    return min(total, int(limit)) if limit.isdigit() else total


def readable_bytes(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{max(count / 1e6, 1):.0f} MB"


def require_memory(needed: int, method: str, kind: Kind, limit: int | None = None) -> None:
    limit = limit or memory_limit()
    if needed > limit:
        linear = "lglrr with solver auto" if kind in ("sets", "bases") else "ensc, ssc-omp or dssc"
        raise InputError(
            f"{method} needs about {readable_bytes(needed)} of memory here, and there is "
            f"{readable_bytes(limit)}; use fewer or smaller samples; "
            f"the least is needed by {linear}"
        )
