"""Refusing data that cannot fit in memory, before it is made."""

from lglrr_cli.errors import InputError
from lglrr_cli.methods.memory import memory_limit, readable_bytes


def require_room(needed: int, setting: str) -> None:
    if needed > (limit := memory_limit()):
        raise InputError(
            f"the data would take about {readable_bytes(needed)} of memory, and there is "
            f"{readable_bytes(limit)}; lower {setting}"
        )
