import random
from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from cronsim import CronSim
from dateutil.rrule import rrulestr
from oncalendar import OnCalendar

from slicecast.model.clock import Clock
from slicecast.model.jobs import Keys
from slicecast.model.texts import Texts
from slicecast.schedules.cron import require_real_cron
from slicecast.schedules.engine import Expansion
from slicecast.schedules.leeway import leeway
from slicecast.schedules.respelling import later_moment, later_schedule
from slicecast.sources.validate import Validation

NEW_YORK = "America/New_York"
QUIET_WEEK, SPRING, AUTUMN = (datetime(2027, *day, tzinfo=UTC) for day in ((2, 1), (3, 11), (11, 4)))


def table(*jobs):
    jobs = [
        {"name": str(n), "dialect": "cron", "timezone": "UTC", "day_start": "00:00"} | j for n, j in enumerate(jobs)
    ]
    columns = {key: Texts.of([job.get(key, "") for job in jobs]) for key in set().union(*jobs)}
    found = Validation(Keys(columns, np.zeros(len(jobs), np.int64)), 60, {})
    assert found.problems == []
    return found.jobs, found.schedules


def week(start):
    return int(start.timestamp()), int(start.timestamp()) + 7 * 86_400


def shifts(schedule, *, most=30, start=QUIET_WEEK, dated=False, **keys):
    codes, allowed = leeway(*table({"schedule": schedule, **keys}), np.array([dated]), *week(start), most)
    return np.flatnonzero(allowed[codes[0]]).tolist()[1:]


@pytest.mark.parametrize(
    ("dialect", "schedule", "minutes", "expected"),
    [
        ("cron", "0 2 * * MON-FRI", 7, "7 2 * * MON-FRI"),
        ("cron", "00 02 1 * *", 7, "07 02 1 * *"),
        ("cron", "50 8-17 * * 1-5", 15, "5 9-18 * * 1-5"),
        ("cron", "50 20-23 * * *", 15, "5 0,21-23 * * *"),
        ("cron", "45 */6 * * *", 20, "5 1-23/6 * * *"),
        ("cron", "*/15 * * * *", 4, "4-59/15 * * * *"),
        ("cron", "10/15 * * * *", 2, "12/15 * * * *"),
        ("cron", "0-20/10 3 * * *", 5, "5-25/10 3 * * *"),
        ("cron", "*/25 * * * *", 15, "5,15,40 * * * *"),
        ("cron", "15,45 * * * *", 20, "5,35 * * * *"),
        ("cron", "@hourly", 9, "9 * * * *"),
        ("cron", "weekly", 9, "9 0 * * SUN"),
        ("cron", "0 2 * * 1; CRON_TZ=Asia/Tokyo @daily", 9, "9 2 * * 1; CRON_TZ=Asia/Tokyo 9 0 * * *"),
        ("kubernetes", "TZ=UTC 0 1 ? * 0", 61, "TZ=UTC 1 2 ? * 0"),
        ("airflow", "@quarterly", 3, "3 0 1 */3 *"),
        ("croniter", "0 2 * * * 30", 3, "3 2 * * * 30"),
        ("quartz", "30 0/15 2 L * ? 2027", 3, "30 3/15 2 L * ? 2027"),
        ("spring", "@daily", 3, "0 3 0 * * *"),
        ("eventbridge", "cron(*/10 2 ? * MON *)", 3, "cron(3/10 2 ? * MON *)"),
        ("eventbridge", "at(2027-02-02T02:58:00)", 3, "at(2027-02-02T03:01:00)"),
        ("systemd", "*:0/15", 3, "*:03/15"),
        ("systemd", "Mon..Fri 8..17:50:30 Europe/Paris", 15, "Mon..Fri 09..18:05:30 Europe/Paris"),
        ("systemd", "Sat *-*~1", 3, "Sat *-*~1 00:03"),
        ("systemd", "hourly", 3, "*-*-* *:03:00"),
        ("systemd", "weekly UTC", 3, "Mon *-*-* 00:03:00 UTC"),
        ("systemd", "quarterly", 3, "*-01,04,07,10-01 00:03:00"),
        ("rrule", "FREQ=DAILY;BYHOUR=2", 3, "FREQ=DAILY;BYHOUR=2;BYMINUTE=3"),
        (
            "rrule",
            "DTSTART:20270101T025000 RRULE:FREQ=WEEKLY;UNTIL=20270305T025000 EXDATE:20270205T025000",
            15,
            "DTSTART:20270101T030500 RRULE:FREQ=WEEKLY;UNTIL=20270305T030500 EXDATE:20270205T030500",
        ),
    ],
)
def test_the_new_text_is_close_to_the_old(dialect, schedule, minutes, expected):
    assert minutes in shifts(schedule, most=90, dialect=dialect)
    assert later_schedule(schedule, dialect, minutes) == expected


def up_to(last):
    return list(range(1, last + 1))


@pytest.mark.parametrize(
    ("schedule", "keys", "expected"),
    [
        ("*/15 * * * *", {}, up_to(14)),
        ("* * * * *", {}, []),
        ("45 * * * *", {}, up_to(30)),
        ("45 * * * 1", {}, up_to(14)),
        ("50 23 * * *", {}, up_to(30)),
        ("50 23 31 * *", {}, up_to(9)),
        ("35,55 2 * * *", {}, [*up_to(4), *range(25, 31)]),
        ("0 2 * * *; 55 23 * * 1", {}, up_to(4)),
        ("0 22-2 * * *", {}, []),
        ("@every 1h", {"anchor": "2027-01-01T00:00"}, []),
        ("@new-day", {}, []),
        ("0,57 * * * *", {"dialect": "github"}, up_to(2)),
        ("DTSTART;VALUE=DATE:20270101 RRULE:FREQ=DAILY", {"dialect": "rrule"}, []),
        ("50 5 * * *", {"day_start": "06:00"}, up_to(30)),
        ("50 5 * * *", {"day_start": "06:00", "dated": True}, up_to(9)),
        ("50 5 * * *", {"day_start": "06:00", "dated": True, "delay": "5m"}, up_to(4)),
        ("CRON_TZ=Asia/Tokyo 50 14 * * *", {"day_start": "06:00", "dated": True}, up_to(9)),
        ("0 2 * * *", {"start_by": "02:10"}, up_to(10)),
        ("0 2 * * *", {"start_by": "10m"}, up_to(30)),
        ("", {"at": "2027-02-02T02:00", "start_by": "02:10"}, up_to(10)),
        ("0 2 * * *", {"active_until": "2027-06-01T02:10"}, up_to(9)),
        ("0 2 * * *", {"active_from": "2027-02-03T02:20"}, up_to(19)),
        ("0 2 * * *", {"active_from": "2026-02-03T02:20"}, up_to(30)),
        # Not into the hour that March skips, nor the one that November repeats.
        ("45 1 * * *", {"timezone": NEW_YORK, "dialect": "kubernetes"}, up_to(14)),
        ("45 0 * * *", {"timezone": NEW_YORK, "dialect": "kubernetes"}, up_to(14)),
        ("45 2 * * *", {"timezone": NEW_YORK, "dialect": "kubernetes"}, up_to(30)),
        ("45 2 * * *", {"timezone": NEW_YORK, "dialect": "kubernetes", "start": SPRING}, up_to(14)),
        # Without its star, cron would catch up the runs that March skips.
        ("*/15 2 * * *", {"timezone": NEW_YORK}, []),
        ("*/15 8-18 * * *", {"timezone": NEW_YORK}, up_to(14)),
        ("*/15 * * * *", {"timezone": NEW_YORK}, up_to(14)),
        ("", {"at": "2027-02-02T23:50"}, up_to(30)),
        ("", {"at": "2027-02-02T23:50", "dated": True}, up_to(9)),
    ],
)
def test_only_shifts_that_keep_every_run_are_allowed(schedule, keys, expected):
    assert shifts(schedule, **keys) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2027-02-02T23:50:00", "2027-02-03T00:10:00"),
        ("2027-02-02 23:50", "2027-02-03 00:10"),
        ("2027-02-02T23:50:00Z", "2027-02-03T00:10:00Z"),
        ("2027-02-02T23:50+09:00", "2027-02-03T00:10+09:00"),
        ("2027-02-02", "2027-02-02T06:20"),
        ("2027-03-14T01:50", "2027-03-14T03:10"),
        ("2027-11-07T01:50", "2027-11-07T01:10-05:00"),
    ],
)
def test_a_one_time_job_keeps_its_manner(text, expected):
    assert later_moment(text, Clock(ZoneInfo(NEW_YORK), 6 * 3600), 20) == expected


MINUTES = ["0", "07", "45", "59", "0,30", "10,50", "*/15", "*/25", "5-55/10", "20-24", "*"]
HOURS = ["*", "0", "1", "2", "23", "*/2", "*/5", "8-17", "6,22,23", "0-23"]
DAYS = ["* * *", "* * *", "* * 1-5", "31 * *", "1,15 * 1"]
RULES = [
    "FREQ=DAILY;COUNT=40",
    "FREQ=HOURLY;INTERVAL=5",
    "FREQ=HOURLY;INTERVAL=2;BYMINUTE=0,20",
    "FREQ=MINUTELY;INTERVAL=20",
    "FREQ=WEEKLY;INTERVAL=2;BYDAY=SU,MO;BYHOUR=3,23",
    "FREQ=MONTHLY;BYDAY=MO,FR;BYSETPOS=-1;BYHOUR=4;BYMINUTE=40",
    "FREQ=DAILY;UNTIL=20270210T055500",
]


def some_cron(rng):
    return f"{rng.choice(MINUTES)} {rng.choice(HOURS)} {rng.choice(DAYS)}"


def some_event(rng):
    minute, hour = (rng.choice(field).replace("*/", "0/").replace("-", "..") for field in (MINUTES, HOURS))
    return rng.choice(
        [f"{rng.choice(['', 'Mon..Fri ', '*-*~1 '])}{hour}:{minute}"] * 4 + ["daily", "monthly", "yearly"]
    )


def some_rule(rng):
    return f"DTSTART:20270125T{rng.choice(['05', '23'])}{rng.choice(['00', '50'])}00 RRULE:{rng.choice(RULES)}"


@pytest.mark.parametrize(
    ("dialect", "some", "fires"),
    [
        ("cron", some_cron, lambda text, after: (require_real_cron(text), CronSim(text, after))[1]),
        ("systemd", some_event, OnCalendar),
        ("rrule", some_rule, lambda text, after: rrulestr(text.replace(" ", "\n")).xafter(after.replace(tzinfo=None))),
    ],
)
def test_other_libraries_read_the_new_text_as_the_old_runs_later(dialect, some, fires):
    rng, tried = random.Random(1), 0
    for schedule in [some(rng) for _ in range(80)]:
        old = list(islice(fires(schedule, QUIET_WEEK), 60))
        allowed = shifts(schedule, most=130, dialect=dialect)
        for minutes in allowed[-1:] + rng.sample(allowed, min(len(allowed), 2)):
            shift, tried = timedelta(minutes=minutes), tried + 1
            new = fires(later_schedule(schedule, dialect, minutes), QUIET_WEEK + shift)
            assert [time - shift for time in islice(new, 60)] == old, (schedule, minutes)
    assert tried > 150


@pytest.mark.parametrize("start", [SPRING, AUTUMN])
def test_a_shift_holds_across_a_clock_change_in_every_dialect(start):
    rng = random.Random(2)
    forms = dict.fromkeys(("cron", "kubernetes", "croniter", "airflow", "github"), some_cron) | {
        "systemd": some_event,
        "rrule": some_rule,
        "spring": lambda rng: f"30 {some_cron(rng)}",
        "quartz": lambda rng: f"0,45 {rng.choice(MINUTES)} {rng.choice(HOURS)} ? * {rng.choice('*1')}",
    }
    zones = [NEW_YORK, NEW_YORK, "America/Havana", "UTC"]
    jobs = [
        {"schedule": some(rng), "dialect": d, "timezone": rng.choice(zones)} for d, some in list(forms.items()) * 60
    ]
    (lo, hi), old = week(start), table(*jobs)
    codes, allowed = leeway(*old, np.zeros(len(jobs), np.bool_), lo, hi, 90)
    minutes = np.array([rng.choice(np.flatnonzero(row)) for row in allowed[codes]])
    before = Expansion(*old, lo, hi)
    # A run that the change itself moves is ruled out elsewhere.
    hits = before.hits(lo)
    minutes[hits.job[hits.effect == 1]] = 0
    new = [
        job | {"schedule": later_schedule(job["schedule"], job["dialect"], int(shift))} if shift else job
        for job, shift in zip(jobs, minutes, strict=True)
    ]

    def runs(expansion, shift):
        due = expansion.timetable().of(np.arange(len(jobs)))
        job, time = due.moved(60 * shift[due.owner]).expand(lo + 86_400, hi)
        return set(zip(job.tolist(), time.tolist(), strict=True))

    differing = {job for job, _ in runs(before, minutes) ^ runs(Expansion(*table(*new), lo, hi), 0 * minutes)}
    assert [(jobs[job], new[job]["schedule"]) for job in differing] == []
    assert np.count_nonzero(minutes) > 300
