"""Where an error arose in other people's code, told without the folders of this machine."""

import re
import sys
import sysconfig
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from lglrr_cli.errors import InputError

_PACKAGE = Path(__file__).parents[1]
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_FILE = re.compile(r'(?<=File ")[^"\n]+')


def crash_site(error: BaseException, modules: Collection[str] = ()) -> str | None:
    """The last line reached in the user's own files, or else in the installed `modules`."""
    packages = {module.partition(".")[0] for module in modules}
    own, installed = [], []
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = Path(frame.f_code.co_filename)
        site = f"{_short(str(file))}, line {line}, in {frame.f_code.co_name}"
        if _is_users(file):
            own.append(site)
        elif frame.f_globals.get("__name__", "").partition(".")[0] in packages:
            installed.append(site)
    return next(reversed(own or installed), None)


def traceback_text(error: BaseException) -> str:
    """Python's traceback, from the first call outside this package if there is one."""
    start = error.__traceback__
    while start and _is_plumbing(Path(start.tb_frame.f_code.co_filename)):
        start = start.tb_next
    lines = traceback.format_exception(type(error), error, start or error.__traceback__)
    return _FILE.sub(lambda match: _short(match[0]), "".join(lines)).rstrip()


def fatal_crash(dump: str) -> tuple[str | None, str]:
    """The site and the traceback in what `faulthandler` wrote as a process died."""
    calls = re.findall(r'File "(.+)", line (\d+) in (.+)', dump)  # The latest comes first.
    sites = (
        f"{_short(f)}, line {line}, in {name}" for f, line, name in calls if _is_users(Path(f))
    )
    lines = [f'  File "{_short(file)}", line {line}, in {name}' for file, line, name in calls]
    text = ["Traceback (most recent call last):", *reversed(lines), dump.partition("\n")[0]]
    return next(sites, None), "\n".join(text)


@contextmanager
def refusing_crashes(what: str, modules: Collection[str] = ()) -> Iterator[None]:
    """For plug-in code that runs before any cell, and so has no results to hold a traceback."""
    try:
        yield
    except (Exception, SystemExit) as error:
        site = crash_site(error, modules)
        where = f" ({site})\n{traceback_text(error)}" if site else ""
        raise InputError(f"{what} raised {error!r}{where}") from error


def _is_users(file: Path) -> bool:
    is_installed = bool({"site-packages", "dist-packages"} & set(file.parts))
    return file.is_file() and not is_installed and not _is_plumbing(file)


def _is_plumbing(file: Path) -> bool:
    is_standard = file.is_relative_to(_STANDARD_LIBRARY) and "site-packages" not in file.parts
    return is_standard or file.is_relative_to(_PACKAGE) or file.name.startswith("<frozen")


def _short(name: str) -> str:
    """A file's path from the folder that it is imported from."""
    file, roots = Path(name), [_PACKAGE.parent, *(Path(root).absolute() for root in sys.path)]
    within = [file.relative_to(root).as_posix() for root in roots if file.is_relative_to(root)]
    return min(within, key=len, default=file.name)
