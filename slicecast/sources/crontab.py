"""Jobs in a user's or the system's crontab."""

import re
from typing import NamedTuple

from slicecast.model.errors import BadValueError, Problem
from slicecast.model.jobs import NOT_FORECAST, PROGRAM
from slicecast.model.zones import parse_zone
from slicecast.schedules import cron
from slicecast.schedules.dialects import refusal
from slicecast.sources.commands import is_program, is_shell_word, read_command
from slicecast.sources.sheet import Sheet, SourceFile, keys_of

_SETTING = re.compile(r"""["']?([A-Za-z_][\w.-]*)["']?\s*=\s*(.*)""")
# cronie lets root put a dash first, to keep a job out of the log.
_JOB = re.compile(r"-?(@\S*|[\d*~?H]\S*(?:\s+\S+){0,4})\s*(.*)")
_USER = re.compile(r"([A-Za-z_][\w.-]{0,31})(?<!\.sh|\.py|\.pl|\.rb)\s+(\S.*)")
_SCRIPT_PATH = re.compile(r"[/~]\S*(?:/s?bin/|/scripts?/|\.(?:sh|py|pl|rb|php)\b)|[\[(]")
_USUAL_USERS = frozenset(("root", "www-data", "nobody", "apache", "nginx", "postgres", "ubuntu", "ec2-user"))


class _Line(NamedTuple):
    number: int
    text: str


def _lines(text: str) -> list[_Line]:
    stripped = (line.strip() for line in re.split(r"\r\n?|\n", text))
    return [_Line(number, line) for number, line in enumerate(stripped, 1) if line and line[0] != "#"]


def looks_like_crontab(text: str) -> bool:
    others = [line.text for line in _lines(text) if not _SETTING.match(line.text)]
    job = re.compile(r"-?(?:@[a-z]{5,8}|[\d*~H][\d*~,/()-]*(?:\s+[\d*~?HL][\w*~,/()-]*){2}(?:\s+\S+){2})\s+\S")
    return 2 * sum(1 for line in others if job.match(line)) >= max(len(others), 1)


def read(file: SourceFile) -> Sheet:
    lines = _lines(file.text)
    reader = _Reader(file, file.format == "system-crontab" or (not file.source.format and _has_users(lines)))
    for line in lines:
        try:
            reader.read(line)
        except BadValueError as error:
            reader.sheet.problems.append(Problem(file.name, line.number, str(error)))
    if file.folder == "cron.d" and "." in file.name.rpartition("/")[2]:
        reason = "Debian's cron ignores files in cron.d whose names contain a dot"
        return Sheet(keys_of([(number, cells | {NOT_FORECAST: reason}) for number, cells in reader.jobs]))
    reader.sheet.keys = keys_of(reader.jobs)
    return reader.sheet


def _has_users(lines: list[_Line]) -> bool:
    """Takes a word for a user only on good evidence, or else a program's argument would become a name."""
    commands = [job[2] for line in lines if (job := _JOB.fullmatch(line.text)) and job[2]]
    with_user = [
        found
        for command in commands
        if (found := _USER.fullmatch(command)) and not is_program(found[1])
        if found[1] in _USUAL_USERS or _SCRIPT_PATH.match(found[2]) or is_program(found[2].split()[0])
    ]
    return 2 * len(with_user) > len(commands)


class _Reader:
    def __init__(self, file: SourceFile, has_users: bool) -> None:
        self._file, self._has_users = file, has_users
        self._zone, self._random_delay = "", 0
        self.jobs: list[tuple[int, dict[str, str]]] = []
        self.sheet = Sheet()

    def read(self, line: _Line) -> None:
        if setting := _SETTING.fullmatch(line.text):
            self._set(line, setting[1], setting[2].strip("\"'"))
        elif job := _JOB.fullmatch(line.text):
            schedule = " ".join(job[1].split())
            try:
                cron.require_real_cron(schedule)
            except BadValueError as error:
                raise BadValueError(f"schedule {refusal(schedule, error)}") from None
            self.jobs.append((line.number, {"schedule": schedule, **self._cells(line, job[2])}))
        else:
            raise BadValueError(
                "this line is not a job, a NAME=value setting or a # comment. "
                "A job is five time fields and a command, all on one line."
            )

    def _set(self, line: _Line, name: str, value: str) -> None:
        if name == "CRON_TZ":
            # The zone stands even if it is wrong, so that the lines below are not read in another one.
            self._zone = value
            if value:
                parse_zone(value)
                self._warn(line, "CRON_TZ is followed here, as cronie does. Debian's cron ignores it.")
        elif name == "RANDOM_DELAY":
            if not re.fullmatch(r"[0-9]{0,4}", value):
                raise BadValueError("RANDOM_DELAY must be a whole number of minutes, like 30.")
            self._random_delay = 60 * int(value or 0)

    def _cells(self, line: _Line, text: str) -> dict[str, str]:
        cells = {"missed": "skip", "timezone": self._zone}
        if self._has_users and (found := _USER.fullmatch(text)) and not is_shell_word(found[1]) and found[2][0] != "-":
            cells["owner"], text = found.groups()
        elif self._file.format == "system-crontab":
            self._warn(line, "has no user before its command. In a system crontab, cron will not run it.")
        if not text:
            raise BadValueError("has no command after its five time fields. Add one, or remove the line.")
        if "%" in text and re.search(r"(?<!\\)%", text.partition(" #")[0]):
            self._warn(line, "has a bare %, where cron ends the command. Write \\% to keep it.")
            text = re.split(r"(?<!\\)%", text)[0]
        command = read_command(text)
        if command.conditional:
            self._warn(line, "has a shell test or sleep that cannot be forecast. It is counted each time it is due.")
        if command.yields_to_systemd:
            cells[NOT_FORECAST] = "does nothing where systemd runs, since a timer takes its place"
        jitter = self._random_delay + command.jitter
        return cells | {
            PROGRAM: command.program,
            "overlap": command.overlap,
            "system": "true" if command.system else "",
            "delay": f"{command.delay}s" if command.delay else "",
            "jitter": f"{jitter}s" if jitter else "",
        }

    def _warn(self, line: _Line, message: str) -> None:
        self.sheet.warnings.append(Problem(self._file.name, line.number, message))
