"""Parameters, declared once as annotated dataclass fields.

    @dataclass
    class Method:
        C: Annotated[int, about("neighbours of each set", ge=1, grid=(10, 30, 50))] = 50

Validation, `lglrr list`, and the values of a sweep all read this declaration.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from functools import cache
from typing import Any, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from lglrr_cli.errors import InputError, unknown

# Reserved words in Python.
_CONFIG_KEYS = {"lam": "lambda", "as_": "as"}
_RULES = ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True)


def about(description: str, *, grid: Sequence[object] = (), **limits: Any) -> Any:
    """A parameter's meaning, its limits (`ge`, `gt`, `le`, `lt`) and the values worth sweeping."""
    return Field(description=description, examples=list(grid), **limits)


@dataclass(frozen=True)
class Parameter:
    attribute: str
    key: str
    annotation: Any
    default: Any
    description: str
    grid: tuple[Any, ...]

    @property
    def required(self) -> bool:
        return self.default is MISSING

    def check(self, value: object) -> Any:
        """`value` as the declared type, if it is within the declared limits."""
        try:
            checked = _adapter(self.annotation).validate_python(value)
        except ValidationError as error:
            if self.default is None and str(value) == "auto":  # As `lglrr list` shows it.
                return None
            rules = dict.fromkeys(problem["msg"] for problem in error.errors())
            reason = " or ".join(rule.removeprefix("Input ") for rule in rules)
            raise InputError(f"{self.key} is {value!r}, but {reason}") from None
        if isinstance(value, bool) and not isinstance(checked, bool):
            raise InputError(f"{self.key} is {str(value).lower()}, but should be a number")
        return checked


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation, config=_RULES)


@cache
def parameters(owner: Any) -> dict[str, Parameter]:
    """The parameters of a dataclass, by their key in configs."""
    hints = get_type_hints(owner, include_extras=True)
    declared = {}
    for field in fields(owner):
        info = FieldInfo.from_annotation(hints[field.name])
        key = field.metadata.get("key") or _CONFIG_KEYS.get(field.name, field.name)
        declared[key] = Parameter(
            field.name,
            key,
            hints[field.name],
            field.default,
            info.description or "",
            tuple(info.examples or ()),
        )
    return declared


def build(owner: Any, settings: Mapping[str, object]) -> Any:
    """An instance of the dataclass `owner` from `settings`, which are checked first."""
    declared = parameters(owner)
    for key in settings:
        if key not in declared:
            raise unknown("setting", key, declared)
    for key, parameter in declared.items():
        if parameter.required and key not in settings:
            raise InputError(f"the setting '{key}' is required: {parameter.description}")
    return owner(**{declared[k].attribute: declared[k].check(v) for k, v in settings.items()})


def settings_of(instance: Any) -> dict[str, Any]:
    """The value of every parameter of `instance`, by its key in configs."""
    owner: Any = type(instance)
    return {key: getattr(instance, p.attribute) for key, p in parameters(owner).items()}
