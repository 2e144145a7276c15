"""The quietest gaps of a build."""

import re
from collections.abc import Sequence

import numpy as np

from slicecast.analysis.windows import Candidates
from slicecast.model.arrays import Ints, ints
from slicecast.model.clock import Clock
from slicecast.model.durations import format_seconds
from slicecast.model.errors import BadValueError, SlicecastError
from slicecast.model.forecast import parse_gap
from slicecast.model.moments import parse_clock_time
from slicecast.model.result import Plan
from slicecast.model.site import Downtime
from slicecast.model.wording import quote
from slicecast.simulation.outages import outages

MOST_GAPS = 1000


def parse_hours(text: str) -> tuple[int, int]:
    if len(times := re.split(r"\s*[-–]\s*", text.strip())) != 2:
        raise BadValueError(f"{quote(text)} is not two times of day. Write it like 22:00-06:00.")
    opening, closing = (0 if time == "24:00" else parse_clock_time(time) for time in times)
    return opening, closing


def candidates(frame: tuple[int, int], clock: Clock, length: str, between: str | None) -> Candidates:
    found = Candidates.within(*frame, parse_gap(length))
    if not len(found.starts):
        raise SlicecastError(
            f"No gap of {length} fits in the {format_seconds(frame[1] - frame[0])} of the build that are searched. "
            "Shorten it, or build a longer window."
        )
    if between and not len((found := found.between(clock, *parse_hours(between))).starts):
        raise SlicecastError(f"No gap of {length} fits in the build within {between}. Shorten it, or allow more hours.")
    return found


def needing(plan: Plan, jobs: Ints, hosts: Sequence[str]) -> Ints:
    """Of these jobs, those that cannot run while the hosts are down; with no host, all."""
    if hosts:
        jobs = np.intersect1d(
            jobs, ints(list(outages(plan.jobs, plan.site, [Downtime(list(hosts), [], False, [0], [1], "")])))
        )
    if not len(jobs):
        raise SlicecastError(
            "No job that this build forecasts matches the filter, so any time would pass for quiet. Correct it."
        )
    return jobs
