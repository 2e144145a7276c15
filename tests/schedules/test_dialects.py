"""Each dialect against its real scheduler's recorded output, other implementations, and cases worked by hand."""

import json
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

import pytest
from croniter import CroniterBadDateError, croniter
from dateutil.rrule import rrulestr
from oncalendar import OnCalendar

from slicecast import InputError
from tests.analysis.test_load import CHANGES

RECORDED = {"cron": 54, "kubernetes": 54, "quartz": 49, "spring": 36, "systemd": 50, "croniter": 57, "airflow": 57}


@pytest.mark.parametrize(("dialect", "count"), RECORDED.items())
def test_every_recorded_firing_of_the_real_scheduler(shared, fires, dialect, count):
    rows = map(json.loads, (shared / "vectors/dialects.jsonl").read_text().splitlines())
    rows = [row for row in rows if row["dialect"] == dialect]
    assert len(rows) == count

    def fired(row):
        keys = f'dialect = "{dialect}"\nanchor = {row["start"]}'
        found = fires(row["schedule"], row["start"], row["end"], row["timezone"], keys)
        return found[1:] if row["schedule"].startswith("@every") else found

    assert [
        (row["id"], row["schedule"], found, row["fires"]) for row in rows if (found := fired(row)) != row["fires"]
    ] == []


@pytest.mark.parametrize(
    ("dialect", "schedule", "days"),
    [
        ("kubernetes", "0 0 */14 * 5", [1, 5, 12, 15, 19, 26, 29]),
        ("kubernetes", "0 0 5,? * 2", [2, 9, 16, 23, 30]),
        ("kubernetes", "0 0 * * 5/2", [5, 12, 19, 26]),
        ("quartz", "0 0 0 ? * 1", [7, 14, 21, 28]),
        ("quartz", "0 0 0 ? * 6L", [26]),
        ("quartz", "0 0 0 30-2 * ? 2027", [1, 2, 30, 31]),
        ("quartz", "0 0 0 L-3W * ?", [29]),
        ("quartz", "0 0 0 1 * ? 2028", []),
        ("spring", "0 0 0 1-7 * */3", [1, 4, 7]),
        ("spring", "0 0 0 1-9 * SAT-SUN", [6, 7]),
        ("spring", "0 0 0 1-7 * SUN-MON", [1, 7]),
        ("systemd", "weekly", [1, 8, 15, 22, 29]),
        ("systemd", "Fri *-*~07/1", [26]),
        ("systemd", "Sat,Sun 27-03-01..10", [6, 7]),
        ("croniter", "0 0 1-3 * 3-3", list(range(1, 32))),
        ("croniter", "0 0 8-10 * 2#2", [9]),
        ("airflow", "0 0 */14 * 5", [1, 5, 12, 15, 19, 26, 29]),
        ("eventbridge", "0 0 ? * 2#1 *", [1]),
        ("cron", "cron(0 0 ? * 1 2027)", [7, 14, 21, 28]),
        ("cron", "at(2027-03-09T00:00:00)", [9]),
        ("github", "0 0 */14 * 5", [1, 5, 12, 15, 19, 26, 29]),
        ("cron", "DTSTART:20270216T000000\nRRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=TU,TH;COUNT=5", [2, 4, 16]),
        ("cron", "RRULE:FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=5,-1;BYHOUR=0", [5, 31]),
        ("rrule", "DTSTART:20270301 RRULE:FREQ=DAILY;UNTIL=20270304 EXDATE:20270302T000000", [1, 3, 4]),
    ],
)
def test_days_of_march_2027(fires, dialect, schedule, days):
    found = fires(schedule, "2027-03-01", "2027-03-31", keys=f'dialect = "{dialect}"')
    assert found == [f"2027-03-{day:02}T00:00:00Z" for day in days]


@pytest.mark.parametrize(
    ("dialect", "form", "spring", "autumn"),
    [
        ("cron", "20,40 {} * * *", ["07:00", "07:00"], ["05:20", "05:40"]),
        ("kubernetes", "20,40 {} * * *", [], ["05:20", "05:40", "06:20", "06:40"]),
        ("quartz", "0 20,40 {} * * ?", [], ["06:20", "06:40"]),
        ("spring", "0 20,40 {} * * *", [], ["05:20", "05:40", "06:20", "06:40"]),
        ("systemd", "{}:20,40", [], ["05:20", "05:40"]),
        ("croniter", "20,40 {} * * *", ["07:00"], ["05:20", "05:40", "06:20", "06:40"]),
        ("airflow", "20,40 {} * * *", ["07:20"], ["06:20", "06:40"]),
        ("eventbridge", "cron(20,40 {} * * ? *)", [], ["05:20", "05:40"]),
        ("github", "20,40 {} * * *", ["07:00"], ["05:20", "05:40"]),
        ("rrule", "RRULE:FREQ=DAILY;BYMINUTE=20,40;BYHOUR={}", ["07:20", "07:40"], ["05:20", "05:40"]),
    ],
)
def test_clock_changes_in_new_york(fires, dialect, form, spring, autumn):
    for day, hour, times in (("2027-03-14", 2, spring), ("2027-11-07", 1, autumn)):
        found = fires(form.format(hour), day, day, "America/New_York", f'dialect = "{dialect}"')
        assert [time[11:16] for time in found] == times


@pytest.mark.parametrize(
    ("dialect", "schedule"),
    [
        ("systemd", "09:00 Asia/Tokyo"),
        ("kubernetes", "CRON_TZ=Asia/Tokyo 0 9 * * *"),
        ("rrule", "DTSTART;TZID=Asia/Tokyo:20270101T090000\nRRULE:FREQ=DAILY"),
    ],
)
def test_a_zone_in_the_schedule_beats_the_jobs(fires, dialect, schedule):
    assert fires(schedule, "2027-03-01", "2027-03-01", "Europe/Paris", f'dialect = "{dialect}"') == [
        "2027-03-01T00:00:00Z"
    ]


def test_rates_and_githubs_shortest_interval(fires):
    hour = ("2027-03-01 00:00", "2027-03-01 01:00")
    assert len(fires("rate(10 minutes)", *hour)) == 6
    assert len(fires("* * * * *", *hour, keys='dialect = "github"')) == 12


@pytest.mark.parametrize(
    ("dialect", "schedule", "words"),
    [
        ("cron", "0 0 12 * * ?", "fits quartz, spring."),
        ("cron", "0 12 * * ? *", "fits spring, croniter, eventbridge."),
        ("cron", "Mon 02:30", "fits systemd"),
        ("kubernetes", "0 22-2 * * *", "backwards"),
        ("kubernetes", "0 0 * * 7", "0-6"),
        ("kubernetes", "0 0 L * *", "1-31"),
        ("quartz", "0 0 0 * * *", "must be ?"),
        ("quartz", "0 0 * * *", "six or seven"),
        ("spring", "0 0 22-2 * * *", "backwards"),
        ("systemd", "*:*/5", "a/step"),
        ("systemd", "Fri..Mon", "backwards"),
        ("systemd", "25:00", "0 to 23"),
        ("systemd", "02:00 Mars/Base", "time zone"),
        ("croniter", "0 24 * * *", "hour '24'"),
        ("github", "@daily", "shorthand"),
        ("cron", "rate(5 seconds)", "minutes, hours or days"),
        ("cron", "RRULE:FREQ=DAILY;INTERVAL=2;BYHOUR=1", "DTSTART"),
        ("cron", "RRULE:FREQ=DAILY;BYHOUR=24", "0 to 23"),
        ("cron", "RRULE:FREQ=OFTEN", "needs a FREQ"),
    ],
)
def test_what_a_dialect_refuses(work, dialect, schedule, words):
    with pytest.raises(InputError) as caught:
        work.table(f'name,schedule,dialect\na,"{schedule}",{dialect}\n').build("day")
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("dialect", "schedule", "words"),
    [
        ("kubernetes", "0 0 */15 * 5", "at 00:00 on days 1, 16 and 31 of the month, and also on Friday"),
        ("spring", "0 0 0 13 * 5", "at 00:00 on day 13 of the month, if it falls on Friday"),
        ("quartz", "30 0 9 ? * 2 2028", "at 09:00:30 on Monday in 2028"),
        ("quartz", "0/10 * * * * ?", "every 10 seconds"),
        ("systemd", "weekly UTC", "at 00:00 on Monday, UTC time"),
        (
            "rrule",
            "DTSTART:20270302T060000 RRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=3",
            "at 06:00 on Tuesday, only in every second week, from 2027-03-02 06:00, until 2027-03-30 06:00",
        ),
    ],
)
def test_plain_words_are_true_for_the_dialect(work, dialect, schedule, words):
    assert work.table(f'name,schedule,dialect\na,"{schedule}",{dialect}\n').jobs().in_words[0] == words


def compare(work, dialect, schedules, zone, start, end, reference):
    table = "name,schedule,dialect\n" + "".join(f'{n},"{each}",{dialect}\n' for n, each in enumerate(schedules))
    build = work.table(table, head=f'timezone = "{zone}"').build("day", start=start, end=end, slice="1d")
    runs = build.runs()
    found = {
        schedules[int(job)]: [int(time.timestamp()) for time in starts] for job, starts in runs.groupby("job").start
    }
    assert len(found) > len(schedules) / 3
    for schedule in schedules:
        expected = []
        with suppress(CroniterBadDateError):
            times = (
                int(time.timestamp()) for time in reference(schedule, (start - timedelta(seconds=1)).astimezone(zone))
            )
            expected.extend(takewhile(lambda time: time < end.timestamp(), times))
        assert found.get(schedule, []) == expected, schedule


def around(seed, days):
    zone, change = CHANGES[seed]
    middle = datetime.fromisoformat(change)
    return ZoneInfo(zone), middle - timedelta(days=days), middle + timedelta(days=days)


def item(rng, lo, hi, dots="-", star="*"):
    a, b = sorted(rng.sample(range(lo, hi + 1), 2))
    step = rng.randint(max(hi // 5, 2), hi)
    return rng.choice([f"{a}", f"{a},{b}", f"{a}{dots}{b}/{step}", f"{star}/{step}", f"{a}/{step}"])


@pytest.mark.parametrize("seed", range(len(CHANGES)))
def test_random_schedules_agree_with_croniter(work, seed):
    rng = random.Random(seed)
    schedules = [
        " ".join(
            [
                rng.choice([item(rng, 0, 59), "0", "50-10/7"]),
                rng.choice([item(rng, 0, 23), "*", "0-3", "2", "22-2", "0,23", "5-5"]),
                rng.choice(["*", "*", "*", item(rng, 1, 31), "L", "31W", "4,*"]),
                rng.choice(["*", "*", "*", item(rng, 1, 12)]),
                rng.choice(["*", "*", item(rng, 0, 6), "fri-mon", "0#1", "L6", "7"]),
                *rng.choice([[], [], ["15,45"], ["0", "2027"]]),
            ]
        )
        for _ in range(25)
    ]
    compare(
        work, "croniter", schedules, *around(seed, 18), lambda text, start: croniter(text, start).all_next(datetime)
    )


@pytest.mark.parametrize("seed", range(len(CHANGES)))
def test_random_schedules_agree_with_oncalendar(work, seed):
    rng = random.Random(seed)
    schedules = [
        rng.choice(["", "", "Mon..Wed,Sun ", "Sat,Sun "])
        + rng.choice(
            [
                "",
                "",
                f"*-*-{item(rng, 1, 31, '..', 1)} ",
                f"*-*~{item(rng, 1, 28, '..', 28)} ",
                f"27-{item(rng, 1, 12, '..', 1)}-* ",
            ]
        )
        + f"{rng.choice([item(rng, 0, 23, '..', 0), '*', '0..3', '2'])}:{item(rng, 0, 59, '..', 0)}"
        + rng.choice(["", "", ":10/25"])
        for _ in range(30)
    ]
    compare(work, "systemd", schedules, *around(seed, 18), OnCalendar)


@pytest.mark.parametrize("seed", range(len(CHANGES)))
def test_random_rules_agree_with_dateutil(work, seed):
    rng = random.Random(seed)
    zone, start, end = around(seed, 200 if seed % 2 else 10)
    by_frequency = {
        "YEARLY": [
            "BYMONTH=3,4,10,11;BYDAY=1SU,-1SU",
            "BYWEEKNO=1,13,-9,44;BYDAY=SU,MO",
            "BYYEARDAY=1,73,-60,100",
            "BYDAY=11SU,-8SU",
            "",
        ],
        "MONTHLY": ["BYMONTHDAY=-1,4,14", "BYDAY=2SU,-1FR", "BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1,-2", ""],
        "WEEKLY": ["BYDAY=SU,TU", "BYDAY=SU,MO;WKST=SU", "BYDAY=SA,SU;BYHOUR=1,2;BYSETPOS=-1", ""],
        "DAILY": ["BYHOUR=0,2,3;BYMINUTE=0,30", "BYDAY=SU,WE", ""],
        "HOURLY": ["BYDAY=SU", "BYMINUTE=10,40;BYDAY=SA,SU"],
        **({} if seed % 2 else {"MINUTELY": ["BYHOUR=1,2,3", "BYSECOND=5,35;BYHOUR=2"]}),
    }
    schedules = []
    for frequency in rng.choices(list(by_frequency), k=25):
        first = start.replace(tzinfo=None) - timedelta(seconds=rng.randrange(-500_000, 2_000_000))
        ending = rng.choice(["", "", f"COUNT={rng.randint(1, 60)}", f"UNTIL={end - timedelta(days=5):%Y%m%dT%H%M%S}"])
        parts = [
            f"FREQ={frequency}",
            f"INTERVAL={rng.choice([1, 1, 2, 3, 7])}",
            rng.choice(by_frequency[frequency]),
            ending,
        ]
        schedules.append(f"DTSTART:{first:%Y%m%dT%H%M%S} RRULE:{';'.join(filter(None, parts))}")

    def reference(text, after):
        walls = rrulestr(text).between(
            start.replace(tzinfo=None) - timedelta(days=1), end.replace(tzinfo=None) + timedelta(days=1)
        )
        return sorted({time for wall in walls if (time := wall.replace(tzinfo=zone).astimezone(UTC)) > after})

    compare(work, "rrule", schedules, zone, start, end, reference)
