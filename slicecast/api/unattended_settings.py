"""What the project file says about the e-mail and the purge."""

import os
import re
from collections.abc import Callable
from email.headerregistry import Address
from email.utils import getaddresses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from slicecast.model.durations import parse_seconds, parse_span
from slicecast.model.errors import BadValueError, SlicecastError
from slicecast.model.forecast import Forecast
from slicecast.model.keys import one_of
from slicecast.model.settings import Section, Text, as_list, checked, parsed
from slicecast.model.wording import quote
from slicecast.schedules import cron
from slicecast.schedules.dialects import refusal
from slicecast.sources.contents import read_text

if TYPE_CHECKING:
    from slicecast.report.smtp import Server

_ADDRESS = re.compile(r"([\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*)@([\w-]+(?:\.[\w-]+)*)", re.ASCII)
_PORTS = {"starttls": 587, "tls": 465, "none": 25}


def parse_addresses(text: str) -> list[Address]:
    pairs = getaddresses([text.replace(";", ",").strip(", ")]) if text.isprintable() else []
    found = [(name, _ADDRESS.fullmatch(address)) for name, address in pairs]
    addresses = [Address(name, match[1], match[2]) for name, match in found if match]
    if not addresses or len(addresses) < len(found):
        raise BadValueError(f"{quote(text)} is not a mail address. Write ops@example.com or Ops <ops@example.com>.")
    return addresses


def _parse_host(text: str) -> str:
    if not re.fullmatch(r"[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|[\da-fA-F]*:[\da-fA-F]*:[\da-fA-F:]*", text):
        raise BadValueError(f"{quote(text)} is not a host. Write it like smtp.example.com, with `port` apart.")
    return text


def _parse_timeout(text: str) -> None:
    if not 1 <= parse_seconds(text) <= 3600:
        raise BadValueError(f"{quote(text)} is not allowed. Use 1s to 1h.")


def _parse_cron_line(text: str) -> str:
    schedule = " ".join(text.split())
    try:
        cron.require_real_cron(schedule or "none")
    except BadValueError as error:
        raise BadValueError(refusal(schedule, error)) from None
    return schedule


type CronLine = Annotated[str, parsed(_parse_cron_line)]
type Addresses = Annotated[str, checked(parse_addresses)]


class MailedForecast(Forecast):
    email_to: Annotated[list[Addresses], as_list] = Field(default_factory=list)
    email_schedule: CronLine | None = None


class Email(Section):
    host: Annotated[str, parsed(_parse_host)]
    port: Annotated[int, Field(ge=1, le=65_535)] | None = None
    security: Annotated[str, parsed(one_of(*_PORTS))] = "starttls"
    sender: Addresses = Field(alias="from")
    user: Text | None = None
    password_file: Text | None = None
    password_env: Text | None = None
    ca_file: Text | None = None
    timeout: Annotated[str, checked(_parse_timeout)] = "30s"

    @model_validator(mode="after")
    def _safe_login(self) -> Self:
        if bool(self.user) != bool(self.password_file) + bool(self.password_env):
            raise BadValueError("a login needs `user`, and one of `password_file` and `password_env`.")
        if self.user and self.security == "none":
            raise BadValueError('security = "none" would send the password in plain text. Use "starttls" or "tls".')
        return self

    def server(self, locate: Callable[[str], Path]) -> Server:
        from slicecast.report.smtp import Server

        password = ""
        if self.password_file:
            password = read_text(locate(self.password_file), self.password_file).rstrip("\r\n")
        elif self.password_env:
            password = os.environ.get(self.password_env, "")
        if self.user and not password:
            place = self.password_file or "The variable that email.password_env names"
            raise SlicecastError(f"{place} holds no password. Cron sets no variables, so give it a password_file.")
        if self.ca_file and not locate(self.ca_file).is_file():
            raise SlicecastError(f"email.ca_file: there is no file {quote(self.ca_file)}.")
        ca_file = str(locate(self.ca_file)) if self.ca_file else None
        port = self.port or _PORTS[self.security]
        return Server(self.host, port, self.security, parse_seconds(self.timeout), ca_file, self.user, password)


class Purge(Section):
    after: Annotated[str, checked(parse_span)] = "30d"
    schedule: CronLine = "0 3 1 * *"
