"""The errors that users can cure, and help with wording them."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """A wrong call, config or file. The message names the cause and the cure."""


class MissingDataError(InputError):
    """A data set's files are absent and cannot be downloaded."""


class ClusterLostError(Exception):
    """The scheduler is gone, so no more cells can run."""


def unknown(what: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among `valid`, with the nearest one that is."""
    by_lower_case = {option.lower(): option for option in valid}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1)
    if nearest:
        return InputError(f"unknown {what} '{name}'; did you mean '{by_lower_case[nearest[0]]}'?")
    options = ", ".join(by_lower_case.values()) or "none"
    return InputError(f"unknown {what} '{name}'; valid: {options}")


def find_name(what: str, name: str, valid: Iterable[str]) -> str:
    """The entry of `valid` that `name` spells, in any letter case and with `_` for `-`."""

    def plain(text: str) -> str:
        return text.lower().replace("_", "").replace("-", "")

    options = {plain(option): option for option in valid}
    if plain(name) not in options:
        raise unknown(what, name, options.values())
    return options[plain(name)]


def listing(items: Sequence[object], limit: int = 10) -> str:
    """`items` joined by commas, with a count in place of those past `limit`."""
    shown = ", ".join(map(str, items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit} more"
