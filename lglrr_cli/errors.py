"""The errors that users can cure."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """A wrong call, config or file. The message names the cause and the cure."""


class MissingDataError(InputError):
    """A data set's files are absent and cannot be downloaded."""


class UnreadableError(InputError):
    """A damaged file. `reason` is apart, so that one message can list many such files."""

    def __init__(self, source: object, reason: object) -> None:
        super().__init__(source, reason)
        self.source = source
        self.reason = " ".join(str(getattr(reason, "strerror", None) or reason).split())

    def __str__(self) -> str:
        return f"cannot read {self.source} ({self.reason}); replace it with a sound copy"


class ClusterLostError(Exception):
    """The Dask scheduler is gone, so no more cells can run."""


@contextmanager
def errors_from(place: object) -> Iterator[None]:
    """Put `place` before the message of any input error."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)
        raise


def unknown(what: str, name: object, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among `valid`, with the nearest one that is."""
    by_lower_case = {option.lower(): option for option in valid}
    nearest = get_close_matches(str(name).lower(), by_lower_case, n=1)
    if nearest:
        return InputError(f"unknown {what} '{name}'; did you mean '{by_lower_case[nearest[0]]}'?")
    options = ", ".join(by_lower_case.values()) or "none"
    return InputError(f"unknown {what} '{name}'; valid: {options}")


def find_name(what: str, name: str, valid: Collection[str]) -> str:
    """The entry of `valid` that `name` spells, in any letter case and with `_` for `-`."""
    if name in valid:
        return name

    def plain(text: str) -> str:
        return text.lower().replace("_", "").replace("-", "")

    options = {plain(option): option for option in valid}
    if plain(name) not in options:
        raise unknown(what, name, options.values())
    return options[plain(name)]
