"""The usual titles of columns and keys that hold no measurements."""

import re

_LABELS = re.compile(
    r"(.*[ _./-])?(labels?|class(es)?|targets?|truth|gnd|gt|category|species)([ _-]?(id|name))?",
    re.I,
)
_NAMES = re.compile(
    r"(.*[ _./-])?(id|names?|file(name)?s?|paths?)|index|idx|sample|row|#|no\.|unnamed: 0", re.I
)


def names_labels(title: str) -> bool:
    return bool(_LABELS.fullmatch(title))


def names_samples(title: str) -> bool:
    return bool(_NAMES.fullmatch(title)) and not names_labels(title)
