"""Values as people type them, in config files and on the command line."""

import re
from decimal import Decimal
from math import log10
from pathlib import Path
from typing import Any, ClassVar

import yaml

from lglrr_cli.errors import InputError

MOST_CELLS = 100_000

_FORMS = "a sweep takes a list of values, such as 10,30,50 or 10:60:10 or log:1e-3:10:5"
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# YAML 1.2's plain values. PyYAML follows 1.1, in which `1e-4` is text, `10:50:10` is a number in
# base 60, `010` is eight and `no` is false.
_PLAIN_VALUES = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?\d+",
    "float": rf"{_NUMBER}|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)",
    "merge": r"<<",
}
_PASTING_FAULTS = {
    "\t": "indent with spaces, not tabs",
    "\N{NO-BREAK SPACE}": "the file holds no-break spaces: type plain ones",
    "```": "remove the ``` lines",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [
            (f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"))
            for tag, pattern in _PLAIN_VALUES.items()
        ]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = f"the key '{key.value}' is repeated; keep one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


def read_yaml(path: Path) -> Any:
    content = path.read_bytes()
    try:
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        cures = [cure for sign, cure in _PASTING_FAULTS.items() if sign.encode() in content]
        raise InputError("; ".join([f"{line}{error.problem}", *cures])) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"not UTF-8 text at byte {error.position}; save it as UTF-8") from None


def parse_value(text: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError:
        raise InputError(f"cannot read the value '{text}'; check its brackets and quotes") from None


def parse_assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"--set takes KEY=VALUE, not '{text}'")
    return key.strip(), parse_value(value)


def parse_values(values: object) -> list[Any]:
    """The values of a sweep: a list, `10,30,50`, `10:60:10` (inclusive) or `log:1e-3:10:5`."""
    if isinstance(values, str):
        if match := re.fullmatch(rf"(log:)?({_NUMBER}):({_NUMBER}):({_NUMBER})", values.strip()):
            spaced = _log_spaced if match[1] else _evenly_spaced
            return spaced(*map(Decimal, match.groups()[1:]))
        if re.fullmatch(rf"(log:)?{_NUMBER}([: ]+{_NUMBER})+", values.strip()):
            raise InputError(f"cannot read '{values}'; {_FORMS}")
        values = parse_value(f"[{values}]")
    if not isinstance(values, list) or not values:
        raise InputError(_FORMS)
    return values


def _evenly_spaced(start: Decimal, stop: Decimal, step: Decimal) -> list[Any]:
    if step == 0 or (stop - start) / step < 0:
        raise InputError(f"the range {start}:{stop}:{step} is empty; it reads start:stop:step")
    steps = range(_allowed_count(int((stop - start) / step) + 1))
    is_whole = start == int(start) and step == int(step)
    return [(int if is_whole else float)(start + i * step) for i in steps]


def _log_spaced(start: Decimal, stop: Decimal, count: Decimal) -> list[Any]:
    if min(start, stop) <= 0 or count < 2 or count != int(count):
        raise InputError("log:START:STOP:COUNT takes positive ends and a whole count of 2 or more")
    step = (log10(stop) - log10(start)) / (_allowed_count(int(count)) - 1)
    return [float(f"{10 ** (log10(start) + i * step):.6g}") for i in range(int(count))]


def _allowed_count(count: int) -> int:
    if count > MOST_CELLS:
        raise InputError(f"the range has {count:,} values, and a run at most {MOST_CELLS:,} cells")
    return count
