"""Values as people type them, in config files and on the command line."""

import re
from decimal import Decimal
from math import log10
from pathlib import Path
from typing import Any, ClassVar, NoReturn

import yaml

from lglrr_cli.errors import InputError
from lglrr_cli.features import FEATURES
from lglrr_cli.io.text import read_text

MOST_CELLS = 100_000
# Both count each alias as written out: a few nested ones can stand for gigabytes.
_MOST_CHARACTERS, _MOST_LEVELS = 1_000_000, 50
_TOO_LONG = f"it passes the limit of {_MOST_CHARACTERS:,} characters, with aliases written out"
_TOO_DEEP = f"it passes the limit of {_MOST_LEVELS} levels of nesting"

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

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._depth = 0
        self._extents: dict[yaml.Node, tuple[int, int]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > _MOST_LEVELS:
            raise yaml.MarkedYAMLError(problem=_TOO_DEEP, problem_mark=self.get_mark())
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if node not in self._extents:
            self._extents[node] = self._extent(node)
        return node

    def _extent(self, node: Any) -> tuple[int, int]:
        """The characters and the levels that a node stands for, if they are within the limits."""
        if isinstance(node, yaml.ScalarNode):
            return len(node.value) + 1, 1
        if node.end_mark is None:
            _refuse(node, "an alias lies within its own anchor")
        is_mapping = isinstance(node, yaml.MappingNode)
        children = [child for pair in node.value for child in pair] if is_mapping else node.value
        characters = 1 + sum(self._extents[child][0] for child in children)
        levels = 1 + max((self._extents[child][1] for child in children), default=0)
        if characters > _MOST_CHARACTERS or levels > _MOST_LEVELS:
            _refuse(node, _TOO_DEEP if levels > _MOST_LEVELS else _TOO_LONG)
        return characters, levels

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                _refuse(key, f"the key '{key.value}' is repeated; keep one")
            seen.add(key.value)
        return node

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError):
            _refuse(node, f"cannot read '{node.value!s:.40}' as {node.tag.rpartition(':')[2]}")


_Loader.add_constructor("tag:yaml.org,2002:int", lambda _, node: int(node.value))


def _refuse(node: yaml.Node, problem: str) -> NoReturn:
    raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def read_yaml(path: Path) -> Any:
    if path.stat().st_size > _MOST_CHARACTERS:
        raise InputError(f"it passes the limit of {_MOST_CHARACTERS:,} bytes for a config")
    text = read_text(path)
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        cures = [cure for sign, cure in _PASTING_FAULTS.items() if sign in text]
        raise InputError("; ".join([f"{line}{error.problem}", *cures])) from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"character {error.position} is no text; save it as UTF-8") from None


def parse_value(text: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        cause = getattr(error, "problem", "it is no text")
        raise InputError(
            f"cannot read the value '{text:.60}': {cause}; check its brackets and quotes"
        ) from None


def parse_assignment(text: str) -> tuple[str, Any]:
    """The key and the value of `--set KEY=VALUE`."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError(f"--set takes KEY=VALUE, not '{text}'")
    if key.rpartition(".")[2] == "features" and re.search("[,:=]", value):
        return key, parse_steps(value)
    return key, parse_value(value)


def parse_steps(text: str) -> Any:
    """A list of features from the ways that people type one, such as `mean, pca:9`."""
    spaced = re.sub(r"([\w.-]*)[:=]\s*", _with_space, text.strip())
    return parse_value(spaced if spaced.startswith("[") else f"[{spaced}]")


def _with_space(key: re.Match[str]) -> str:
    """A key and its colon as YAML needs them, unless they start a plug-in's `module:Name`."""
    before, after = key.string[: key.start()], key.string[key.end() :]
    in_braces = before.count("{") > before.count("}")
    name_follows = re.match(r"[A-Za-z_]\w*\s*[:=]" if in_braces else "[A-Za-z_]", after)
    is_plugin = key[0].endswith(":") and name_follows and key[1].lower() not in FEATURES
    return key[0] if is_plugin else f"{key[1]}: "


def parse_values(values: object) -> list[Any]:
    """The values of a sweep: a list, `10,30,50`, `10:60:10` (inclusive) or `log:1e-3:10:5`."""
    if isinstance(values, str):
        if match := re.fullmatch(rf"(log:)?({_NUMBER}):({_NUMBER}):({_NUMBER})", values.strip()):
            spaced = _log_spaced if match[1] else _evenly_spaced
            if not all(abs(float(number)) < 1e300 for number in match.groups()[1:]):
                raise InputError(f"the numbers in '{values:.60}' are too large")
            return spaced(*(Decimal(repr(float(number))) for number in match.groups()[1:]))
        if re.fullmatch(rf"(log:)?{_NUMBER}([: ]+{_NUMBER})+", values.strip()):
            raise InputError(f"cannot read '{values}'; {_FORMS}")
        values = parse_value(f"[{values}]")
    if not isinstance(values, list) or not values:
        raise InputError(_FORMS)
    return values


def _evenly_spaced(start: Decimal, stop: Decimal, step: Decimal) -> list[Any]:
    if step == 0 or (stop - start) / step < 0:
        raise InputError("the range is empty; it reads start:stop:step")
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
