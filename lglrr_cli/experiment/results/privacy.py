"""Results without the absolute paths of the user's machine, as people share their results."""

import re
from collections.abc import Callable
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any

import pandas as pd

from lglrr_cli.experiment.results.tables import setting_columns

# The folders of an absolute path within a message. Those of a URL follow a colon or a slash.
_POSIX_FOLDERS = re.compile(r"(?<![\w.~…:/)])/(?:[^\s/'\"]+(?: [^\s/'\"]+)*/)+")
# From a drive or a server. A message that quotes the path has each backslash twice.
_WINDOWS_FOLDERS = re.compile(
    r"(?:\b[A-Za-z]:(?:\\+|/)|(?<![\w\\])\\{2,})"  # C:\ or C:/ or \\
    r'(?:[^\\/:*?"<>|\r\n]+[\\/]+)+'
)


def without_paths(
    config: dict[str, Any], table: pd.DataFrame, folder: Path | None = None
) -> tuple[dict[str, Any], pd.DataFrame]:
    """`config` and its `table` with each path from `folder`, from `~`, or else cut to its end."""
    texts: list[str] = []
    _mapped(config, texts.append)
    paths = {text: path for text in texts if (path := _absolute(text))}
    short = {text: _shortened(path, {*paths.values()}, folder) for text, path in paths.items()}

    def shorten(text: str) -> str:
        for path in sorted(short, key=len, reverse=True):
            text = text.replace(path, short[path])
        return text

    def hide(message: str) -> str:
        return without_folders(shorten(message))

    messages = [key for key in ("warning", "error", "traceback") if key in table]
    changes = {**dict.fromkeys(setting_columns(table), shorten), **dict.fromkeys(messages, hide)}
    columns = {
        key: table[key].map(change, na_action="ignore").astype("string")
        for key, change in changes.items()
        if table[key].dtype == "string"
    }
    return _mapped(config, shorten), table.assign(**columns)


def without_folders(message: str) -> str:
    """`message` with each absolute path cut to its last name, and the home folder as `~`."""
    if (home := Path.home()).name:  # Its last name is the user's.
        spellings = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(home))))
        message = re.sub(rf"(?<![\w/]){spellings}(?![\w\\/-]|\.\w)", "~", message)
    return _POSIX_FOLDERS.sub("…/", _WINDOWS_FOLDERS.sub("…/", message))


def _absolute(text: str) -> PurePath | None:
    """Results that were stored on Windows may be reported elsewhere."""
    return next((path for path in (Path(text), PureWindowsPath(text)) if path.is_absolute()), None)


def _shortened(path: PurePath, all_paths: set[PurePath], folder: Path | None) -> str:
    if folder and path.is_relative_to(folder.absolute()) and folder.absolute().name:
        return path.relative_to(folder.absolute()).as_posix()
    if path.is_relative_to(Path.home()):
        return Path("~", path.relative_to(Path.home())).as_posix()
    # Two paths of a sweep must stay apart, or their cells would be pooled.
    for length in range(1, len(path.parts) - 1):
        end = path.parts[-length:]
        if not any(other.parts[-length:] == end for other in all_paths - {path}):
            return "/".join(["…", *end])
    return str(path)


def _mapped(value: Any, change: Callable[[str], object]) -> Any:
    """`value` with `change` applied to each text within it. A label is no path, even as /a/b."""
    if isinstance(value, dict):
        return {k: item if k == "label" else _mapped(item, change) for k, item in value.items()}
    if isinstance(value, list):
        return [_mapped(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
