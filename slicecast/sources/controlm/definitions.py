"""What an export says, whatever its format. Values stay as typed until they are translated."""

from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from slicecast.model.calendars import Calendar
from slicecast.model.errors import Problem
from slicecast.model.limits import MAX_DAYS_KEPT

MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
ALL = ("ALL",)
PARENT = "*"  # among rule-based calendars: the folder's own days
AUTOMATIC, MANUAL = "SYSTEM", ""  # any other order method is a User Daily
OR, AND, OPEN, CLOSE = "OR", "AND", "(", ")"


class Kind(Enum):
    JOB = auto()
    FOLDER = auto()
    SMART_FOLDER = auto()  # or a sub-folder of one


class Unmodelled(StrEnum):
    """What can change a job's timing and is not in the forecast. Each goes on from 'not modelled: '."""

    ALL_HOSTS = "a run on every host of its group (one is counted)"
    FILE_WATCH = "the wait for a file (its duration stands for that)"
    RETROACTIVE = "retroactive ordering after the server was down"
    ENDS_FOLDER = "the early end of its folder"
    REFERENCE = "the jobs that its folder takes from another by reference"
    DAY_OFFSET = "a From or To time on a later day (the order date's is used)"
    RUNS_JOB = "an action that orders another job"
    RERUNS = "an action that reruns it"
    STOPS_CYCLE = "an action that stops its cycle"
    SETS_NOT_OK = "an action that sets it to Not OK"
    CONDITIONAL_EVENT = "an event that is added or deleted only on a condition"
    DEADLINE = "its service's deadline, which the export does not give in a known form"
    RELATIVE_DATE = "an event dated by an offset (it is taken to come from outside)"
    PRECEDENCE = "AND beside OR with no brackets (AND is taken first)"
    POOL_PATTERN = "a pool with $ or @ in its name (it is taken as one pool)"
    POOL_KEPT = "a pool or lock that is not given back when it ends"
    FOLDER_RESOURCE = "the pools and locks that its folder holds"
    FOLDER_CYCLE = "its folder's cycle (each job repeats by itself)"
    CYCLE_IN_FOLDER = "the wait for a cyclic job's last run (its first ends the folder)"
    ADJUSTMENT = "part of Adjust Events (it waits for each job before it that is ordered, and for no more)"
    SHIFT_FIRST = "a shift before confirmation (it is counted in calendar days)"
    SPANS_NEW_DAY = "a From and To with the New Day between them (it starts from From, not at the New Day)"
    REOPENS = "its From and To times on the further days that it is kept active"
    KEPT_LONG = f"being kept active for more than {MAX_DAYS_KEPT} days"
    CYCLES_ON = "cycles on the further days that it is kept active"
    CYCLE_EVENT = "how often an event from outside lets it cycle (it is taken to be there each time)"
    SEQUENCE = "an interval sequence's drift (the intervals are counted from its first due time)"
    DAILY_JOB = "times that count from its ordering by a job (they count from the New Day; give the User Daily a time)"
    DAILY_DEADLINE = "its service, whose deadline counts from its ordering by a job (give the User Daily a time)"
    TOLERANCE = "a To time within the tolerance of its last listed time (the tolerance counts)"
    STUCK = "the wait for a job that is ordered but can never start (it goes on without)"
    DAILY_ZONE = "a User Daily's time in another zone than the server's (the job's is used)"


class When(NamedTuple):
    """The rules that choose order dates. Empty days choose none."""

    month_days: tuple[str, ...] = ()
    week_days: tuple[str, ...] = ()
    either: bool = False
    months: tuple[str, ...] = ALL
    month_calendar: str = ""
    week_calendar: str = ""
    dates: tuple[str, ...] = ()  # MM/DD, or four digits in the site's order
    since: str = ""
    until: str = ""
    inactive: bool = False  # between those two, and not outside them
    confirmation: str = ""
    policy: str = ""
    shift: str = ""
    included: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    and_included: bool = False  # a day must suit both its own rules and an included calendar
    days_kept: str = ""  # a rule-based calendar's


EVERY_DAY = When(month_days=ALL)


class Cycle(NamedTuple):
    """One of `every`, `intervals` and `at` is given."""

    every: str = ""  # like 15m
    intervals: tuple[str, ...] = ()
    at: tuple[str, ...] = ()
    counted_from: str = ""
    times: str = ""
    tolerance: str = ""


class Deadline(NamedTuple):
    service: str
    time: str
    days: str = ""
    from_ordering: bool = False


type Event = tuple[str, str]  # its name and its date


@dataclass(slots=True)
class Definition:
    """A job or a folder."""

    kind: Kind
    name: str
    line: int
    server: str = ""
    order_method: str = AUTOMATIC
    host: str = ""
    application: str = ""
    sub_application: str = ""
    owner: str = ""
    description: str = ""
    zone: str = ""
    priority: str = ""
    when: When = EVERY_DAY
    window: tuple[str, str] = ("", "")  # From and To
    days_kept: str = ""
    cycle: Cycle | None = None
    critical: bool = False
    confirm: bool = False
    dummy: bool = False
    by_hand: bool = False
    adjust_events: str = ""  # drop, dummy or bridge
    waits: tuple[Event | str, ...] = ()  # with OR and brackets
    adds: tuple[Event, ...] = ()
    deletes: tuple[Event, ...] = ()
    may_add: tuple[Event, ...] = ()  # on a condition other than ending OK
    pools: tuple[tuple[str, str], ...] = ()
    locks: tuple[tuple[str, str], ...] = ()
    deadline: Deadline | None = None
    unmodelled: tuple[str, ...] = ()
    fault: str = ""
    calendars: tuple[tuple[str, When], ...] = ()  # rule-based, for itself and what it holds
    children: list[Definition] = field(default_factory=list)


@dataclass
class Export:
    top: list[Definition] = field(default_factory=list)
    calendars: dict[tuple[str, str], Calendar | When] = field(default_factory=dict)  # by server, if any, and name
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


def everything(definitions: list[Definition]) -> list[Definition]:
    """These, and all that they hold."""
    found = list(definitions)
    for each in found:
        found += each.children
    return found
