"""What the project file says about sources, jobs and overrides."""

import codecs
import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StrictBool, create_model

from slicecast.model.errors import BadValueError
from slicecast.model.keys import JOB_KEYS, LABEL, LIST_KEYS, PAIR_KEYS, one_of
from slicecast.model.moments import DATE_ORDERS, parse_clock_time
from slicecast.model.settings import Globs, Section, Text, TextList, ZoneName, as_text, checked, parsed
from slicecast.model.wording import quote

FORMATS = ("table", "toml", "crontab", "system-crontab", "kubernetes", "systemd", "github", "airflow", "controlm")


def _unless_blank(parse: Callable[[str], object]) -> Callable[[str], object]:
    """An override clears a key by setting it to nothing."""
    return lambda text: text and parse(text)


def _cell(key: str) -> BeforeValidator:
    """Lists and tables are written as a table's cell would hold them."""

    def text(value: object) -> object:
        if isinstance(value, list) and key in ("schedule", *LIST_KEYS):
            return ("; " if key == "schedule" else ", ").join(map(as_text, value))
        if isinstance(value, dict) and key in PAIR_KEYS:
            return ", ".join(f"{name}={as_text(each)}" for name, each in value.items())
        return value

    return BeforeValidator(text)


# mypy cannot follow fields that are made from a table.
_JobKeys: Any = create_model(  # type: ignore[call-overload]
    "_JobKeys",
    __base__=Section,
    **{key: (Annotated[str, checked(_unless_blank(parse)), _cell(key)], "") for key, parse in JOB_KEYS.items()},
)


class JobValues(_JobKeys):  # type: ignore[misc]
    """Any job keys: a whole job, a source's defaults, or what an override sets."""

    labels: dict[str, Text] = Field(default_factory=dict)

    def cells(self) -> dict[str, str]:
        """The keys that are given, by their columns in the job table."""
        keys = {key: getattr(self, key) for key in JOB_KEYS if key in self.model_fields_set}
        return keys | {LABEL + name: value for name, value in self.labels.items()}


def _parse_encoding(name: str) -> str:
    try:
        "".encode(name).decode(name)
        return codecs.lookup(name).name
    except LookupError, ValueError:
        raise BadValueError(f"{quote(name)} is not a text encoding. Try cp1252, utf-16 or shift_jis.") from None


class FileOptions(Section):
    """What a file may not show about itself."""

    encoding: Annotated[str, parsed(_parse_encoding)] = "utf-8"
    date_order: Annotated[str, parsed(one_of(*DATE_ORDERS))] | None = None
    sheet: Text | None = None


def is_time(user_daily: str) -> bool:
    """Or else it is the name of a job."""
    return bool(re.fullmatch(r"[\d:.]*", user_daily))


def _parse_weekday(name: str) -> str:
    return one_of("mon", "sun")(name.lower().removesuffix("day"))


class Source(FileOptions):
    path: Text
    format: Annotated[str, parsed(one_of(*FORMATS))] | None = None
    on_error: Annotated[str, parsed(one_of("fail", "skip"))] = "fail"
    defaults: JobValues = Field(default_factory=JobValues)
    columns: dict[str, Text] = Field(default_factory=dict)
    ignore_columns: TextList = Field(default_factory=list)
    include_manual: StrictBool = False
    user_dailies: dict[str, Annotated[str, checked(lambda how: is_time(how) and parse_clock_time(how))]] = Field(
        default_factory=dict
    )
    first_weekday: Annotated[str, parsed(_parse_weekday)] | None = None
    time_zones: dict[str, ZoneName] = Field(default_factory=dict)


class Override(Section):
    where: Globs
    set: JobValues
