"""DEFTABLE and DEFCAL XML. It is read as a stream, and of its commands and variables nothing is kept."""

import re
from collections.abc import Callable
from datetime import date
from xml.parsers import expat

from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.limits import MAX_DEPTH
from slicecast.model.wording import quote
from slicecast.sources.controlm import actions, values
from slicecast.sources.controlm.definitions import (
    AUTOMATIC,
    CLOSE,
    EVERY_DAY,
    OPEN,
    OR,
    Deadline,
    Definition,
    Export,
    Kind,
    Unmodelled,
    When,
)
from slicecast.sources.controlm.rules import listed_calendar
from slicecast.sources.controlm.xml_values import (
    DAY_KEYS,
    NO_RULE,
    SWITCHES,
    WHEN,
    Attributes,
    is_and,
    read_calendar_rule,
    read_cycle,
    read_order_method,
    read_switches,
    read_when,
    read_year,
)
from slicecast.sources.sheet import SourceFile

_ROOTS = ("DEFTABLE", "DEFFOLDER", "DEFJOB", "DEFCAL")
_KINDS = {
    "JOB": Kind.JOB,
    **dict.fromkeys(("FOLDER", "TABLE", "SCHED_TABLE"), Kind.FOLDER),
    **dict.fromkeys(("SMART_FOLDER", "SMART_TABLE", "SCHED_GROUP", "SUB_FOLDER", "SUB_TABLE"), Kind.SMART_FOLDER),
}
_ACTIONS = {
    "DOFORCEJOB": Unmodelled.RUNS_JOB,
    **dict.fromkeys(("RERUN", "DORERUN"), Unmodelled.RERUNS),
    **dict.fromkeys(("SPCYC", "DOSTOPCYCLIC"), Unmodelled.STOPS_CYCLE),
    **dict.fromkeys(("NOTOK", "DONOTOK"), Unmodelled.SETS_NOT_OK),
}


def read(file: SourceFile) -> Export:
    text = file.text.lstrip()
    reading = _Reading(file.name, file.text.count("\n", 0, len(file.text) - len(text)))
    try:
        reading.parser.Parse(text, True)
    except expat.ExpatError as error:
        message = f"not valid XML at column {error.offset + 1}: {expat.errors.messages[error.code]}. Export it again."
        raise InputError([Problem(file.name, error.lineno + reading.lines_before, message)]) from None
    return reading.export


class _Reading:
    def __init__(self, name: str, lines_before: int) -> None:
        self._name, self.lines_before, self.export = name, lines_before, Export()
        self.parser = expat.ParserCreate(intern=None)
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end
        self.parser.EntityDeclHandler = self._refuse_entity
        self._depth = 0
        self._open: list[Definition] = []
        self._flat: dict[tuple[str, str], Definition] = {}  # the folders of jobs that stand in none
        self._on_success = False
        self._calendar: tuple[Attributes, dict[date, str], list[int]] = {}, {}, []
        self._parts: dict[str, Callable[[Definition, str, Attributes], None]] = {
            "INCOND": _read_wait,
            "OUTCOND": self._read_post,
            "DOCOND": self._read_post,
            "QUANTITATIVE": _read_resource,
            "CONTROL": _read_resource,
            "ON": self._read_on,
            **dict.fromkeys(("DO", "DOACTION", *_ACTIONS), self._read_action),
            **dict.fromkeys(("RULE_BASED_CALENDAR", "RULE_BASED_CALENDARS", "TAG", "TAG_NAMES"), _read_rule_based),
            **dict.fromkeys(("VARIABLE", "AUTOEDIT2"), _read_variable),
        }

    def _problem(self, message: str, job: str = "") -> Problem:
        return Problem(self._name, self.parser.CurrentLineNumber + self.lines_before, message, job)

    def _refuse_entity(self, *_: object) -> None:
        raise InputError([self._problem("declares an entity, and those are not read. Remove its <!DOCTYPE>.")])

    def _start(self, tag: str, given: Attributes) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError([self._problem(f"is nested deeper than the limit of {MAX_DEPTH} levels.")])
        if self._depth == 1 and tag not in _ROOTS:
            raise InputError([self._problem(f"has the root {quote(tag)}. A Control-M export has DEFTABLE or DEFCAL.")])
        try:
            if self._open and (reader := self._parts.get(tag)):
                reader(self._open[-1], tag, given)
            elif tag in _KINDS:
                self._begin(_KINDS[tag], given)
            elif not tag.isupper() and (tag.upper() in _KINDS or tag.upper() in self._parts):
                raise InputError([self._problem(f"has the element {quote(tag)}. Write it as {tag.upper()}.")])
            elif not self._open:
                self._read_calendar(tag, given)
        except BadValueError as error:
            if self._open:
                self._open[-1].fault = str(error)
            else:
                self.export.problems.append(self._problem(str(error), f"calendar {self._calendar[0].get('NAME', '')}"))

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if tag in _KINDS:
            own = self._open.pop()
            if own.deadline and not own.deadline.time:
                own.deadline, own.unmodelled = None, (*own.unmodelled, Unmodelled.DEADLINE)
            if own.when is NO_RULE and own.kind is Kind.JOB and not self._in_smart_folder():
                own.when = When()

    def _in_smart_folder(self) -> bool:
        return bool(self._open) and self._open[-1].kind is Kind.SMART_FOLDER

    def _begin(self, kind: Kind, given: Attributes) -> None:
        get = given.get
        folder = get("FOLDER_NAME") or get("TABLE_NAME") or ""
        name = get("JOBNAME") or (get("MEMNAME", "") if kind is Kind.JOB else folder)
        own = Definition(
            kind,
            (name if kind is Kind.JOB or self._open else folder or name).strip(),
            self.parser.CurrentLineNumber + self.lines_before,
            get("DATACENTER", "").strip(),
            read_order_method(given) if not self._open else AUTOMATIC,
            get("NODEID", "").strip(),
            get("APPLICATION", "").strip(),
            (get("SUB_APPLICATION") or get("GROUP", "")).strip(),
            (get("RUN_AS") or get("OWNER", "")).strip(),
            get("DESCRIPTION", "").strip(),
            get("TIMEZONE", "").strip(),
            get("PRIORITY", ""),
            EVERY_DAY,
            (get("TIMEFROM", "").strip(), get("TIMETO", "").strip()),
            get("MAXWAIT", "").strip(),
        )
        if self._open and self._open[-1].kind is Kind.JOB:
            raise InputError([self._problem("has a job or folder inside a job. Close each <JOB> before the next.")])
        self._holder(own, get("PARENT_FOLDER") or folder).append(own)
        self._open.append(own)
        if not own.name:
            own.name, own.fault = "?", f"has no {'JOBNAME' if kind is Kind.JOB else 'FOLDER_NAME'}. Give it one."
        if kind is not Kind.FOLDER:
            own.when = read_when(tuple(map(get, WHEN)), kind is Kind.JOB)
            switches = read_switches(tuple(map(get, SWITCHES)))
            own.critical, own.confirm, own.dummy, own.adjust_events, own.deadline, own.unmodelled, cyclic = switches
            own.cycle = read_cycle(given) if cyclic else None

    def _holder(self, own: Definition, folder: str) -> list[Definition]:
        if self._open:
            return self._open[-1].children
        if own.kind is not Kind.JOB or not folder:
            return self.export.top
        if (own.server, folder) not in self._flat:
            self.export.top.append(Definition(Kind.FOLDER, folder, own.line, own.server, own.order_method))
            self._flat[own.server, folder] = self.export.top[-1]
        return self._flat[own.server, folder].children

    def _read_post(self, own: Definition, tag: str, given: Attributes) -> None:
        if (sign := given.get("SIGN", "+").strip().upper()) not in ("+", "ADD", "-", "DEL"):
            raise BadValueError(f"{tag}'s SIGN {quote(sign)} is not allowed. Use + or -.")
        event = given.get("NAME", "").strip(), given.get("ODATE", "").strip()
        actions.post(own, event, adds=sign in ("+", "ADD"), on_success=tag == "OUTCOND" or self._on_success)

    def _read_on(self, _: Definition, __: str, given: Attributes) -> None:
        self._on_success = given.get("STMT", "*") == "*" and actions.holds_on_success(given.get("CODE", ""))

    def _read_action(self, own: Definition, tag: str, given: Attributes) -> None:
        actions.act(own, _ACTIONS.get(given.get("ACTION", tag).upper()), on_success=self._on_success)

    def _read_calendar(self, tag: str, given: Attributes) -> None:
        if tag in ("CALENDAR", "RULE_BASED_CALENDAR"):
            self._calendar = given, {}, []
        head, days, years = self._calendar
        server, name, kind = (head.get(key, "").strip() for key in ("DATACENTER", "NAME", "TYPE"))
        key = "" if server.lower() in ("all", "*") else server, name
        if tag in ("CALENDAR", "RULE_BASED_CALENDAR") and given.keys() & WHEN:
            self.export.calendars[key] = read_calendar_rule(given)
        elif tag == "YEAR":
            if kind.lower() not in ("", "regular", "periodic"):
                raise BadValueError(f"a {quote(kind)} calendar is not read. Give its days in the project file.")
            years.append(values.year(given.get("NAME", "")))
            periodic = kind.lower() == "periodic"
            days |= read_year(years[-1], given.get("DAYS", ""), periodic=periodic)
            self.export.calendars[key] = listed_calendar(name, max(years), days, periodic=periodic)


def _read_wait(own: Definition, _: str, given: Attributes) -> None:
    """AND_OR joins a condition to the next."""
    event = given.get("NAME", "").strip(), given.get("ODATE", "").strip()
    if "OP" not in given and given.get("AND_OR") == "A":
        own.waits += (event,)
        return
    brackets = given.get("OP", "")
    own.waits += (*OPEN * brackets.count(OPEN), event, *CLOSE * brackets.count(CLOSE))
    own.waits += (OR,) * (not is_and(given, "AND_OR", "A"))


def _read_resource(own: Definition, tag: str, given: Attributes) -> None:
    name = given.get("NAME", "").strip()
    if tag == "CONTROL":
        own.locks += ((name, given.get("TYPE", "").strip()),)
    else:
        own.pools += ((name, given.get("QUANT", "").strip()),)
    if given.get("ONOK", "R").upper()[:1] not in ("R", ""):
        own.unmodelled += (Unmodelled.POOL_KEPT,)


def _read_rule_based(own: Definition, _: str, given: Attributes) -> None:
    """With days it is defined here, unless its LEVEL says that the server has it. A leading ! excludes it."""
    written = (given.get("NAME") or given.get("TAG_NAME", "")).strip()
    name, when = written.removeprefix("!"), own.when
    if given.keys() & DAY_KEYS and given.get("LEVEL", "N") != "Y":
        own.calendars += ((name, read_calendar_rule(given)),)
    if when is NO_RULE:
        when = when._replace(included=())
    if written.startswith("!"):
        own.when = when._replace(excluded=(*when.excluded, name))
    else:
        own.when = when._replace(included=(*when.included, name))


def _read_variable(own: Definition, _: str, given: Attributes) -> None:
    """An SLA job has its service's name and deadline as variables: 08:00,1 or, from its ordering, +02:30."""
    if not own.deadline:
        return
    name, value = given.get("NAME", "").removeprefix("%%").removeprefix("BIM-"), given.get("VALUE", "").strip()
    if name == "SERVICE_NAME":
        own.deadline = own.deadline._replace(service=value)
    elif name == "DUE_TIME" and (found := re.fullmatch(r"(\+?)(\d\d?:\d\d?)(?:,(\d{1,3}))?", value, re.ASCII)):
        own.deadline = Deadline(own.deadline.service, found[2], found[3] or "", bool(found[1]))
