import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from slicecast import InputError
from slicecast.schedules import listing
from tests import oracle
from tests.analysis.test_load import CHANGES, as_toml, iso, random_job

BANK = """
[calendars.bank]
weekdays = ["mon-fri"]
except_holidays = "US"
except_dates = [2027-05-28]
"""
ICS = """\
BEGIN:VCALENDAR
VERSION:2.0
BEGIN:VEVENT
UID:1
SUMMARY:Two days, and a long line
  that is folded
DTSTART;VALUE=DATE:20270503
DTEND;VALUE=DATE:20270505
END:VEVENT
BEGIN:VEVENT
UID:2
DTSTART;VALUE=DATE:20200525
RRULE:FREQ=YEARLY;BYMONTH=5;BYDAY=-1MO
END:VEVENT
BEGIN:VEVENT
UID:3
DTSTART;TZID=Europe/Paris:20270506T230000
RRULE:FREQ=WEEKLY;UNTIL=20270521T000000Z
EXDATE;TZID=Europe/Paris:20270513T230000
END:VEVENT
BEGIN:VEVENT
UID:4
STATUS:CANCELLED
DTSTART;VALUE=DATE:20270510
END:VEVENT
END:VCALENDAR
"""


def days_of_may(work, calendars, keys='calendar = "c"', schedule="0 12 * * *"):
    project = work.project(f'[[jobs]]\nname = "a"\nschedule = "{schedule}"\n{keys}\n{BANK}\n[calendars.c]\n{calendars}')
    return project.build("day", start="2027-05-01", duration="1mo").runs().start.dt.day.tolist()


@pytest.mark.parametrize(
    ("calendar", "days"),
    [
        (
            'weekdays = ["sat", "Sunday"]\nexcept_dates = [2027-05-01]\ndates = [2027-05-03]',
            [2, 3, 8, 9, 15, 16, 22, 23, 29, 30],
        ),
        ('of = "bank"\nnth_of_month = [3, -1]', [5, 27]),  # the 31st is Memorial Day
        ("nth_of_month = -2", [30]),
        ('holidays = ["GB-ENG"]', [3, 31]),
        ('holidays = "NYSE"', [31]),
        ("dates = [2027-05-07, 2027-05-09]", [7, 9]),
    ],
)
def test_calendars_in_may_2027(work, calendar, days):
    assert days_of_may(work, calendar) == days


@pytest.mark.parametrize(
    ("name", "text", "days"),
    [
        ("a.ics", ICS.replace("\n", "\r\n"), [3, 4, 6, 20, 31]),
        ("a.csv", "Closures\nReason;Holiday Date\nx;03/05/2027\n;\ny;25/05/2027\n", [3, 25]),
        ("a.txt", "# closed\n2027-05-03\n\nMay 25, 2027\n", [3, 25]),
    ],
)
def test_dates_from_a_file(work, name, text, days):
    work.write(name, text.encode())
    assert days_of_may(work, f'path = "{name}"') == days
    assert len(days_of_may(work, f'except_path = "{name}"')) == 31 - len(days)
    work.write(name, text.replace("03", "02").encode())
    assert work.load().forecasts().stale[0]


def test_a_calendar_goes_by_order_date(work):
    # 02:00 on Saturday is still Friday's working day.
    keys = 'calendar = "c"\nday_start = "06:00"'
    assert days_of_may(work, 'weekdays = "fri"', keys, "0 2 * * *") == [1, 8, 15, 22, 29]


@pytest.mark.parametrize(
    ("schedule", "roll", "days"),
    [
        ("0 12 1,2,3,15 * *", "skip", [3]),
        ("0 12 1,2,3,15 * *", "next", [3, 17]),
        ("0 12 1,31 * *", "previous", [27]),
        ("0 12 28 4,5 *", "next", []),
    ],
)
def test_rolls(work, schedule, roll, days):
    assert days_of_may(work, "", f'calendar = "bank"\nroll = "{roll}"', schedule) == days


def test_a_run_rolls_in_from_far_outside_the_window(work):
    assert days_of_may(work, "dates = [2027-01-04, 2027-05-10]", 'calendar = "c"\nroll = "next"', "0 12 1 2 *") == [10]


@pytest.mark.parametrize(
    ("calendar", "words"),
    [
        ("dates = [2026-05-07]", "known only to 2026-12-31"),
        ('of = "old"\n[calendars.old]\ndates = [2026-05-07]', "calendar old is known only"),
        ("dates = [2027-05-07]\nvalid_until = 2027-05-30", "known only to 2027-05-30"),
        ('of = "c"', "`of` each other"),
        ('of = "bnak"', "Did you mean 'bank'"),
        ('except_holidays = "Atlantis"', "not a place"),
        ('weekdays = ["someday"]', "weekday 'someday'"),
        ("nth_of_month = [0]", "1 to 31"),
        ('path = "absent.ics"', "cannot be read"),
        ('path = "bad.csv"', "bad.csv:2: date '03/04/2027' may have the day"),
        ('path = "bad.ics"', "not a whole iCalendar"),
    ],
)
def test_bad_calendars(work, calendar, words):
    work.write("bad.csv", "date\n03/04/2027\n")
    work.write("bad.ics", ICS[:150])
    with pytest.raises(InputError, match=words):
        days_of_may(work, calendar)


def test_valid_until_extends_a_list_and_an_unknown_calendar_is_named(work):
    assert days_of_may(work, "dates = [2026-05-07]\nvalid_until = 2027-12-31") == []
    with pytest.raises(InputError, match=r"slicecast\.toml:4: a: calendar 'bnak' .* Did you mean 'bank'"):
        days_of_may(work, "", 'calendar = "bnak"')


@pytest.mark.parametrize("seed", range(26))
def test_random_calendars_equal_a_plain_sieve(work, monkeypatch, seed):
    monkeypatch.setattr(listing, "_RUNS_AT_ONCE", 500)
    rng, (zone, change) = random.Random(seed), CHANGES[seed % len(CHANGES)]
    start = int(datetime.fromisoformat(change).timestamp()) - rng.randrange(200_000)
    end, margin = start + 400_000, 9 * 86_400
    only, never = rng.sample(range(7), 4), rng.sample(range(7), 2)
    names = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
    calendars = "".join(
        f"[calendars.{name}]\nweekdays = {[names[day] for day in days]}\n" for name, days in (("a", only), ("b", never))
    )
    jobs = [
        random_job(rng, f"job-{n}", zone, start, end) | {"calendar": "a", "except_calendar": "b", "roll": roll}
        for n, roll in enumerate(["skip", "next", "previous"])
    ]
    runs = work.project("".join(map(as_toml, jobs)) + calendars).build("day", start=iso(start), end=iso(end)).runs()

    def allowed(day: date):
        return day.weekday() in only and day.weekday() not in never

    for job in jobs:
        unbounded = {key: value for key, value in job.items() if not key.startswith("active")}
        kept, moved = [], set()
        for at, _, _ in oracle.runs(unbounded, start, end + margin, margin):
            day, step = (
                oracle.order_date(at, job["timezone"], job["day_start"]),
                timedelta(days=-1 if job["roll"] == "previous" else 1),
            )
            if allowed(day):
                kept.append(at)
            elif job["roll"] != "skip":
                wall = datetime.fromtimestamp(at, ZoneInfo(job["timezone"]))
                while not allowed(day):
                    day, wall = day + step, wall + step
                moved.add(int(wall.replace(fold=0).astimezone(UTC).timestamp()))
        lo, hi = max(start, job.get("active_from", start)), min(end, job.get("active_until", end))
        expected = sorted(at for at in [*kept, *(moved - set(kept))] if lo <= at < hi)
        assert [int(time.timestamp()) for time in runs.start[runs.job == job["name"]]] == expected, job
