"""The usual titles of name and class columns, and matching names that are spelt otherwise."""

import re
from collections import defaultdict
from collections.abc import Sequence
from unicodedata import normalize

from lglrr_cli.errors import InputError
from lglrr_cli.io.pictures.formats import PICTURE_SUFFIXES

# AnnData's word for the names of its samples.
OBS_NAMES = "obs_names"

_CLASS_WORD = re.compile(r"label|class|gnd|truth|target|(?<![a-z])gt", re.I)
_CLASS_TITLE = re.compile(
    r"(.*[ _./-])?(labels?|class(es)?|targets?|truth|gnd|gt|category|species)([ _-]?(id|name))?",
    re.I,
)
_NAME_TITLE = re.compile(
    r"(.*[ _./-])?(id|names?|file(name)?s?|paths?|barcodes?)|index|idx|sample|row|#|no\."
    r"|unnamed: 0",
    re.I,
)
# Only these, as the dots in a name such as bark.030 are part of it.
_EXTENSION = re.compile(f"({'|'.join(map(re.escape, PICTURE_SUFFIXES))})$")


def is_class_title(title: str) -> bool:
    return bool(_CLASS_TITLE.fullmatch(title))


def speaks_of_classes(key: str) -> bool:
    """Looser than `is_class_title`, for a variable whose values say the same: labelOfEachFrame."""
    return bool(_CLASS_WORD.search(key))


def is_name_title(title: str) -> bool:
    return bool(_NAME_TITLE.fullmatch(title)) and not is_class_title(title)


def count_matches(names: Sequence[str], entries: Sequence[str]) -> int:
    return len({_parts(name)[-1:] for name in names} & {_parts(entry)[-1:] for entry in entries})


def match_names(names: Sequence[str], entries: Sequence[str]) -> list[list[int]]:
    """For each name, the positions of the entries that mean it.

    The same spelling is best. Else letter case and extension are ignored, and then the leading
    folders that one has and the other lacks.
    """
    exact, whole, endings = defaultdict(list), defaultdict(list), defaultdict(list)
    for position, entry in enumerate(entries):
        exact[entry].append(position)
        whole[parts := _parts(entry)].append(position)
        for start in range(1, len(parts)):
            endings[parts[start:]].append(position)
    matches = []
    owners: dict[tuple[str, ...], str] = {}
    for name in names:
        parts = _parts(name)
        found = exact.get(name) or whole.get(parts) or endings.get(parts)
        short = next((parts[i:] for i in range(1, len(parts)) if parts[i:] in whole), None)
        if short and not found:
            found = whole[short]
            if owners.setdefault(short, name) != name:
                raise InputError(
                    f"the truth's '{entries[found[0]]}' could be {owners[short]} or {name}; "
                    "give names with their folders"
                )
        matches.append(found or [])
    return matches


def plain_text(text: str) -> str:
    """One spelling for texts that look alike: accents composed, and spaces ordinary."""
    return " ".join(normalize("NFKC", text).split())


def _parts(name: str) -> tuple[str, ...]:
    plain = _EXTENSION.sub("", plain_text(name).casefold())
    return tuple(part for part in re.split(r"[/\\]", plain) if part not in ("", "."))
