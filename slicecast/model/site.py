"""What jobs share, and what is expected of them: pools, hosts, events, services and rules."""

from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from slicecast.model.clock import Clock
from slicecast.model.rules import Rule, Stated
from slicecast.model.zones import parse_zone


class Service(NamedTuple):
    jobs: list[str]
    deadline: str  # a time of day, or a duration
    days: int


@dataclass(frozen=True)
class Site:
    pools: dict[str, int] = field(default_factory=dict)  # capacities, in millionths
    host_groups: dict[str, list[str]] = field(default_factory=dict)
    services: dict[str, Service] = field(default_factory=dict)
    rules: list[Stated[Rule]] = field(default_factory=list)  # in the order in which they apply
    global_events: list[str] = field(default_factory=list)
    external_events: str = "assume"
    warm_up: int = 0
    timezone: str = "UTC"  # of the services' deadlines and the rules' times
    day_start: int = 0

    @property
    def clock(self) -> Clock:
        return Clock(parse_zone(self.timezone), self.day_start)


class Downtime(NamedTuple):
    """The hosts and servers that match are down during each [start, end). No globs match all."""

    hosts: list[str]
    servers: list[str]
    interrupts: bool
    starts: list[int]
    ends: list[int]
    rule: str

    def in_force(self, instant: int) -> bool:
        return bisect_right(self.starts, instant) > bisect_right(self.ends, instant)


class Resizing(NamedTuple):
    """From `at` on, a pool has this capacity. It is the declared one if no rule is named."""

    at: int
    capacity: int
    rule: str


class Posting(NamedTuple):
    """A rule adds, or deletes, the event of an order date."""

    at: int
    server: str
    event: str
    day: int
    adds: bool
    rule: str


class Timelines(NamedTuple):
    """What the rules do to hosts, pools and events, in order of time."""

    downtimes: list[Downtime]
    resizings: dict[str, list[Resizing]]
    postings: list[Posting]


NO_TIMELINES = Timelines([], {}, [])
