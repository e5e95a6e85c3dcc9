"""The start of the `lglrr` process. Its signals and streams are set up before any slow import."""

import io
import os
import signal
import sys
import threading
from itertools import count
from types import FrameType

_postponements = count()
_interrupted = threading.Event()


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A legacy code page lacks most letters.
    try:
        from lglrr_cli.cli.main import main as command

        command(prog_name="lglrr")
    except (KeyboardInterrupt, Exception) as error:
        # Compiled code, such as pydantic's, may turn the interrupt into an error of its own.
        if isinstance(error, Exception) and not _interrupted.is_set():
            raise
        print("Interrupted.", file=sys.stderr)
        sys.exit(130)


def _interrupt(_signal: int, frame: FrameType | None) -> None:
    """Raise `KeyboardInterrupt`, but give an import 5 s to end: it may turn that into any error."""
    while frame and "importlib._bootstrap" not in frame.f_code.co_filename:
        frame = frame.f_back
    if frame is None or next(_postponements) >= 100:
        _interrupted.set()
        raise KeyboardInterrupt
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()


if __name__ == "__main__":
    main()
