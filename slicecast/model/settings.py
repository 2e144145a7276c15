"""What every section of the project file shares: how values are read, and how mistakes are worded."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date, time, timedelta
from typing import Annotated, Any, Self, SupportsIndex
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails

from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.wording import quote, suggest
from slicecast.model.zones import parse_zone

type KeyPath = tuple[str | int, ...]

_EXPECTED = {
    "bool_type": "true or false, without quotes",
    "int_type": "a whole number, without quotes",
    "list_type": "a list; a list of tables is headed [[like.this]]",
    "dict_type": "a table, like { key = value }",
    "model_type": "a table, like { key = value }",
    "int_parsing": "a whole number",
}


def as_text(value: object) -> str:
    """One value of TOML or Python, as it would stand in a table's cell."""
    match value:
        case bool():
            return str(value).lower()
        case str() | int() | float() | ZoneInfo():
            return str(value).strip()
        case date() | time():
            return value.isoformat()
        case timedelta():
            return f"{value.total_seconds():.0f}s"
    kind = "a table" if isinstance(value, Mapping) else "a list" if isinstance(value, list) else "something else"
    raise BadValueError(f"needs a single value, not {kind}.")


def whole_number(name: str, value: object, least: int, most: int) -> int:
    """An argument from Python, which may be one of NumPy's."""
    if not isinstance(value, SupportsIndex) or not least <= int(value) <= most:
        raise BadValueError(f"{name}: {value!r:.80} is not allowed. Use a whole number from {least} to {most:,}.")
    return int(value)


def parsed(parse: Callable[[str], str]) -> BeforeValidator:
    """The setting is what `parse` makes of its text."""
    return BeforeValidator(lambda value: parse(as_text(value)))


def checked(parse: Callable[[str], object]) -> BeforeValidator:
    """The setting stays as typed, once `parse` has accepted it."""
    return parsed(lambda text: (parse(text), text)[1])


def one_or_many(value: Any) -> list[Any]:
    """Text is one value, not a row of letters."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]


as_list = BeforeValidator(one_or_many)

type Text = Annotated[str, parsed(str)]
type TextList = Annotated[list[Text], as_list]
type Globs = dict[str, TextList]
type ZoneName = Annotated[str, parsed(lambda name: parse_zone(name).key)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _mark_unknown_keys(cls, given: object) -> object:
        """Pydantic's own refusal does not know the section, so it cannot offer the nearest key."""
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        return {key: value if key in known else suggest(key, known) for key, value in given.items()}

    @classmethod
    def read(cls, given: object, place: Callable[[KeyPath], tuple[str, int]] = lambda _: ("", 0)) -> Self:
        """`place` gives the file and line of a key."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError(Problem(*place(e["loc"]), _worded(e)) for e in error.errors()) from None


def key_name(path: KeyPath) -> str:
    return ".".join(part for part in path if isinstance(part, str))


def _worded(error: ErrorDetails) -> str:
    match error["type"]:
        case "value_error":
            message = str(error["ctx"]["error"])
        case "extra_forbidden":
            message = f"unknown key. {error['input']}"
        case "missing":
            message = "this key is required."
        case kind:
            shown = "this" if isinstance(error["input"], dict | list) else quote(error["input"])
            expected = _EXPECTED.get(kind, error["msg"].removeprefix("Input should be "))
            message = f"{shown} is not allowed. It must be {expected}."
    return f"{key_name(error['loc'])}: {message}" if error["loc"] else message
