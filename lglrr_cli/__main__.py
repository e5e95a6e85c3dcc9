"""The start of the `lglrr` process. Its signals and streams are set up before any slow import."""

import io
import os
import signal
import sys
from types import FrameType


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A legacy code page lacks most letters.
    from lglrr_cli.cli.main import main as command

    command(prog_name="lglrr")


def _interrupt(_signal: int, frame: FrameType | None) -> None:
    """Raise `KeyboardInterrupt`, except in an import, which may turn it into any other error."""
    while frame:
        if "importlib._bootstrap" in frame.f_code.co_filename:
            os.write(2, b"Interrupted.\n")
            os._exit(130)
        frame = frame.f_back
    raise KeyboardInterrupt


if __name__ == "__main__":
    main()
