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
    r"|unnamed: 0|id[ _.-].*|.*(?-i:[a-z](ID|Id))|[ug]uid",
    re.I,
)
_RECORDING_TITLE = re.compile(r"rec(ording)?|se(q(uence)?|ries|ssion)|trial|subject|run|clip", re.I)
_TIME_TITLE = re.compile(
    r"((?-i:t)|step|seconds|frame|time[ _]?(stamp|step)?)"
    r"([ _]?(id|index|no|number|\(?[mun]?s\)?))?",
    re.I,
)
_FEATURE_TITLE = re.compile(
    r"(ensembl[ _]?)?(gene|probe|transcript|feature)s?([ _.-]?(id|name|symbol))?"
    r"|id_ref|hugo_symbol",
    re.I,
)
_DATE_TITLE = re.compile(r"(.*[ _.-])?(date|datum)", re.I)
_ENDS_IN_ID = re.compile(
    r"(?!.*(paid|oid|acid|lipid|valid|solid|liquid|fluid|humid)$).{3,}id", re.I
)
_BARCODE = re.compile(r"[ACGT]{12,}")


def is_date_title(title: str) -> bool:
    return bool(_DATE_TITLE.fullmatch(title))


def may_be_id_title(title: str) -> bool:
    """As PATIENTID or userid, where nothing marks the start of the last word."""
    return bool(_ENDS_IN_ID.fullmatch(title))


def is_barcode(title: str) -> bool:
    return bool(_BARCODE.search(title))


def is_feature_title(title: str) -> bool:
    """Whether a column so titled names what was measured, and not of what."""
    return bool(_FEATURE_TITLE.fullmatch(title))


def is_class_title(title: str) -> bool:
    return bool(_CLASS_TITLE.fullmatch(title))


def speaks_of_classes(key: str) -> bool:
    """Looser than `is_class_title`, for a variable whose values say the same: labelOfEachFrame."""
    return bool(_CLASS_WORD.search(key))


def is_name_title(title: str) -> bool:
    return bool(_NAME_TITLE.fullmatch(title)) and not is_class_title(title)


def is_time_title(title: str) -> bool:
    return bool(_TIME_TITLE.fullmatch(title))


def is_recording_title(title: str) -> bool:
    is_named = bool(_RECORDING_TITLE.fullmatch(title)) or is_name_title(title)
    return is_named and not is_time_title(title)
