"""The usual titles of the columns and variables that hold names, classes and times."""

import re

# AnnData's word for the names of its samples.
OBS_NAMES = "obs_names"

# Looser than a class title, for a variable whose values say the same: labelOfEachFrame.
CLASS_WORD = re.compile(r"label|class|gnd|truth|target|(?<![a-z])gt", re.I)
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
TIME_TITLE = re.compile(
    r"((?-i:t)|step|seconds|frame|time[ _]?(stamp|step)?)"
    r"([ _]?(id|index|no|number|\(?[mun]?s\)?))?",
    re.I,
)
# Of a column that names what was measured, and not of what.
FEATURE_TITLE = re.compile(
    r"(ensembl[ _]?)?(gene|probe|transcript|feature)s?([ _.-]?(id|name|symbol))?"
    r"|id_ref|hugo_symbol",
    re.I,
)
DATE_TITLE = re.compile(r"(.*[ _.-])?(date|datum|datetime|timestamp)", re.I)
# As PATIENTID or userid, where nothing marks the start of the last word.
ENDS_IN_ID = re.compile(r"(?!.*(paid|oid|acid|lipid|valid|solid|liquid|fluid|humid)$).{3,}id", re.I)
BARCODE = re.compile(r"[ACGT]{12,}")
# Ends the title of each feature that a column of lists gives.
LIST_PLACE = re.compile(r"\[\d+\]$")


def is_class_title(title: str) -> bool:
    return bool(_CLASS_TITLE.fullmatch(title))


def is_name_title(title: str) -> bool:
    return bool(_NAME_TITLE.fullmatch(title)) and not is_class_title(title)


def is_recording_title(title: str) -> bool:
    is_named = bool(_RECORDING_TITLE.fullmatch(title)) or is_name_title(title)
    return is_named and not TIME_TITLE.fullmatch(title)
