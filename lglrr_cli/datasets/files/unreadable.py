"""The error for a file whose bytes make no sense."""

from lglrr_cli.errors import InputError


class UnreadableError(InputError):
    """A damaged file. `reason` is apart, so that one message can list many such files."""

    def __init__(self, source: object, reason: object) -> None:
        super().__init__(source, reason)
        self.source = source
        self.reason = " ".join(str(getattr(reason, "strerror", None) or reason).split())

    def __str__(self) -> str:
        return f"cannot read {self.source} ({self.reason}); replace it with a sound copy"
