"""Refusing a fit that would not fit in memory, before it starts."""

from typing import TYPE_CHECKING

from lglrr_cli.support.memory import process_memory, require_memory

if TYPE_CHECKING:
    from lglrr_cli.methods.base.clusterer import Clusterer


def require_room(
    method: "Clusterer", n_samples: int, sample_size: int, name: str, limit: int | None = None
) -> None:
    """Refuse a fit of over `limit` bytes, which is by default all that the process may take."""
    needed = method.resolved().memory(n_samples, sample_size)
    lean = "ensc, ssc-omp or dssc" if "vectors" in method.accepts else "lglrr with solver auto"
    limit = process_memory() if limit is None else limit
    require_memory(name, needed, limit, advice=f"; the least is needed by {lean}")
