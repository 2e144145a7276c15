"""What the project file says about sources, jobs and overrides."""

import codecs
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, create_model

from slicecast.model.errors import BadValueError
from slicecast.model.keys import JOB_KEYS, LABEL, one_of, parse_needs
from slicecast.model.moments import DATE_ORDERS
from slicecast.model.settings import Globs, Section, Text, TextList, as_text, checked, parsed
from slicecast.model.wording import quote

FORMATS = ("table", "toml", "crontab", "system-crontab", "kubernetes", "systemd", "github", "airflow")


def _schedule_text(value: object) -> str:
    return "; ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


def _pairs_text(value: object) -> object:
    return ", ".join(f"{key}={as_text(each)}" for key, each in value.items()) if isinstance(value, dict) else value


# mypy cannot follow fields that are made from a table.
_JobKeys: Any = create_model(  # type: ignore[call-overload]
    "_JobKeys",
    __base__=Section,
    **{key: (Annotated[str, checked(parse)], "") for key, parse in JOB_KEYS.items()},
)


class JobValues(_JobKeys):  # type: ignore[misc]
    """Any job keys: a whole job, a source's defaults, or what an override sets."""

    schedule: Annotated[str, BeforeValidator(_schedule_text)] = ""
    needs: Annotated[str, checked(parse_needs), BeforeValidator(_pairs_text)] = ""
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


class Source(FileOptions):
    path: Text
    format: Annotated[str, parsed(one_of(*FORMATS))] | None = None
    on_error: Annotated[str, parsed(one_of("fail", "skip"))] = "fail"
    defaults: JobValues = Field(default_factory=JobValues)
    columns: dict[str, Text] = Field(default_factory=dict)
    ignore_columns: TextList = Field(default_factory=list)


class Override(Section):
    where: Globs
    set: JobValues
