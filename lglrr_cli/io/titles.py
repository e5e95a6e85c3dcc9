"""The usual titles of the columns and variables that hold names and classes."""

import re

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


def is_class_title(title: str) -> bool:
    return bool(_CLASS_TITLE.fullmatch(title))


def speaks_of_classes(key: str) -> bool:
    """Looser than `is_class_title`, for a variable whose values say the same: labelOfEachFrame."""
    return bool(_CLASS_WORD.search(key))


def is_name_title(title: str) -> bool:
    return bool(_NAME_TITLE.fullmatch(title)) and not is_class_title(title)
