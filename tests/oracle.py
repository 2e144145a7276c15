"""A slow, plain forecast that shares no code with the product.

Cron is run as the daemon runs: it wakes each minute, reads the wall clock, and compares it with the last
minute that it served.
"""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import pairwise
from zoneinfo import ZoneInfo

MINUTE = timedelta(minutes=1)


@cache
def field(text, lo, hi):
    values = set()
    for item in text.split(","):
        span, _, step = item.partition("/")
        first, _, last = (f"{lo}-{hi}" if span == "*" else span).partition("-")
        values.update(range(int(first), int(last or first) + 1, int(step or 1)))
    return values


def matches(schedule, wall):
    minute, hour, day, month, weekday = schedule.split()
    if wall.minute not in field(minute, 0, 59) or wall.hour not in field(hour, 0, 23):
        return False
    by_day = wall.day in field(day, 1, 31)
    by_weekday = wall.isoweekday() % 7 in {each % 7 for each in field(weekday, 0, 7)}
    both = day.startswith("*") or weekday.startswith("*")
    return wall.month in field(month, 1, 12) and (by_day and by_weekday if both else by_day or by_weekday)


@cache
def wakings(zone, start, end):
    first = start // 60 * 60 - 4 * 3600
    return [(at, datetime.fromtimestamp(at, ZoneInfo(zone)).replace(tzinfo=None)) for at in range(first, end, 60)]


def cron_fires(schedule, zone, start, end):
    wild = any(word.startswith("*") for word in schedule.split()[:2])
    fires, served = [], None
    for at, wall in wakings(zone, start, end):
        if wild:
            fires += [at] * matches(schedule, wall)
            continue
        served = served or wall - MINUTE
        while served < wall:
            served += MINUTE
            fires += [at] * matches(schedule, served)
    return [at for at in fires if at >= start]


def new_day(day, zone, day_start):
    return int(datetime.combine(day, time.fromisoformat(day_start), ZoneInfo(zone)).timestamp())


def days_around(start, end):
    first = datetime.fromtimestamp(start, UTC).date() - timedelta(days=35)
    return [first + timedelta(days=step) for step in range((end - start) // 86_400 + 72)]


def member_fires(schedule, job, start, end):
    if schedule == "@new-day":
        return [new_day(day, job["timezone"], job["day_start"]) for day in days_around(start, end)]
    if schedule.startswith("@every"):
        period = int(schedule.split()[1].removesuffix("s"))
        return list(range(start + (job["anchor"] - start) % period, end, period))
    return cron_fires(schedule, job["timezone"], start, end)


def runs(job, start, end, lead):
    """(start, name, end) of each run that is due from `lead` seconds before the window to its end."""
    if "at" in job:
        due = [job["at"]]
    else:
        due = []
        for schedule in job["schedule"]:
            fresh = member_fires(schedule, job, start - lead, end)
            for at in set(due) & set(fresh):
                for _ in range(min(due.count(at), fresh.count(at))):
                    fresh.remove(at)
            due += fresh
    due = [at + job["delay"] for at in due]
    active = (at for at in due if job.get("active_from", at) <= at < job.get("active_until", at + 1))
    return [(at, job["name"], at + job["duration"]) for at in active if at < end]


def order_date(at, zone, day_start):
    near = date.fromtimestamp(at)
    days = (near + timedelta(days=step) for step in range(-3, 3))
    return max(day for day in days if new_day(day, zone, day_start) <= at)


def bounds(size, zone, day_start, start, end):
    minutes = {"1m": 1, "5m": 5, "10m": 10, "15m": 15, "30m": 30, "1h": 60}.get(size)
    if minutes:
        found = [at for at, wall in wakings(zone, start, end + 4 * 3600) if wall.minute % minutes == 0]
    else:
        days = days_around(start, end)
        firsts = [day for day in days if {"1d": True, "1w": day.weekday() == 0, "1mo": day.day == 1}[size]]
        found = [new_day(day, zone, day_start) for day in firsts]
    return [(lo, hi) for lo, hi in pairwise(found) if hi > start and lo < end]


def load(all_runs, lo, hi):
    """Starts, peak running, its first instant, and busy seconds in [lo, hi)."""
    near = [(start, end) for start, _, end in all_runs if start < hi and end >= lo]
    instants = sorted({lo, *(start for start, _ in near if start >= lo)})
    running = [sum(start <= instant < end for start, end in near) for instant in instants]
    busy = sum(max(min(end, hi) - max(start, lo), 0) for start, end in near)
    return sum(start >= lo for start, _ in near), max(running), instants[running.index(max(running))], busy
