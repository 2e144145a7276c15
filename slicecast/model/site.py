"""What jobs share, and what is expected of them: pools, hosts, events and services."""

from dataclasses import dataclass, field
from typing import NamedTuple

UNLIMITED = 1 << 61


class Service(NamedTuple):
    jobs: list[str]
    deadline: str  # a time of day, or a duration
    days: int


class Downtime(NamedTuple):
    """The hosts and servers that match are down during [start, end). No globs match all."""

    hosts: list[str]
    servers: list[str]
    start: int
    end: int
    interrupts: bool


@dataclass(frozen=True)
class Site:
    pools: dict[str, int] = field(default_factory=dict)  # capacities, in millionths
    host_groups: dict[str, list[str]] = field(default_factory=dict)
    services: dict[str, Service] = field(default_factory=dict)
    downtimes: list[Downtime] = field(default_factory=list)
    global_events: list[str] = field(default_factory=list)
    external_events: str = "assume"
    warm_up: int = 0
    timezone: str = "UTC"  # of the services' deadlines
