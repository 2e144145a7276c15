import random
from datetime import UTC, datetime
from itertools import takewhile
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim

from slicecast import InputError


@pytest.mark.parametrize(
    ("schedule", "days"),
    [
        ("0 0 13 * FRI", [5, 12, 13, 19, 26]),  # neither is a star: either will do
        ("0 0 */2 * FRI", [5, 19]),  # a leading star makes it both
        ("0 0 1-31/10 * 5", [1, 5, 11, 12, 19, 21, 26, 31]),
        ("0 0 * * 7", [7, 14, 21, 28]),
        ("0 0 * MARCH sunday", [7, 14, 21, 28]),
        ("0 0 * * 3-3", [3, 10, 17, 24, 31]),
        ("0 0 * * sat-sun", []),
        ("0 22-2 * * *", []),
        ("0 0 31 2 *", []),
        ("@weekly", [7, 14, 21, 28]),
        ("monthly", [1]),
        ("0 0 20/5 * ?", [20, 25, 30]),
        ("0 0 L * *", [31]),
        ("0 0 2,L-3 * *", [2, 28]),
        ("0 0 13W,21W * *", [12, 22]),
        ("0 0 * * TUE#2", [9]),
        ("0 0 ? * 5L", [26]),
        ("0 0 * * L3", [31]),
    ],
)
def test_days_of_march_2027(fires, schedule, days):
    assert fires(schedule, "2027-03-01", "2027-03-31") == [f"2027-03-{day:02}T00:00:00Z" for day in days]


def test_the_nearest_weekday_stays_in_its_month(fires):
    # 1 May 2027 is a Saturday, 31 October a Sunday, and June has no 31st.
    found = [
        time[5:10]
        for schedule in ("0 0 1W 5 *", "0 0 LW 10 *", "0 0 31W 6 *")
        for time in fires(schedule, "2027-01-01", "2027-12-31")
    ]
    assert found == ["05-03", "10-29"]


@pytest.mark.parametrize(
    ("schedule", "day", "times"),
    [
        ("30 2 * * *", "2027-03-14", ["07:00"]),
        ("0,30 2 * * *", "2027-03-14", ["07:00", "07:00"]),
        ("*/30 2 * * *", "2027-03-14", []),
        ("30 1 * * *", "2027-11-07", ["05:30"]),
        ("*/30 1 * * *", "2027-11-07", ["05:00", "05:30", "06:00", "06:30"]),
    ],
)
def test_clock_changes_in_new_york(fires, schedule, day, times):
    assert [time[11:16] for time in fires(schedule, day, day, "America/New_York")] == times


def test_a_skipped_day_is_a_correction_and_is_not_caught_up(fires):
    # Samoa went from 29 to 31 December 2011.
    found = fires("0 12 * * *", "2011-12-29T00:00Z", "2011-12-31T00:00Z", "Pacific/Apia")
    assert found == ["2011-12-29T22:00:00Z", "2011-12-30T22:00:00Z"]


@pytest.mark.parametrize("seed", range(4))
def test_a_year_of_random_schedules_agrees_with_cronsim(work, seed):
    rng = random.Random(seed)

    def item(lo, hi):
        a, b = sorted(rng.sample(range(lo, hi + 1), 2))
        return rng.choice([f"{a}", f"{a},{b}", f"{a}-{b}/{rng.randint(2, 9)}", f"*/{rng.randint(hi // 3, hi)}"])

    def days(lo, hi, specials):
        return rng.choice(["*", "*", item(lo, hi), rng.choice(specials)])

    schedules = [
        f"{item(0, 59)} {item(4, 22).replace('*', '4-22')} {days(1, 28, ['L', 'LW'])} {days(1, 12, ['JAN-JUL'])} "
        + days(0, 6, ["5L", "1#3", "MON-FRI"])
        for _ in range(25)
    ]
    zone = ZoneInfo(["Europe/London", "America/Los_Angeles", "Australia/Sydney", "Asia/Kolkata"][seed])
    table = "name,schedule\n" + "".join(f'{n},"{schedule}"\n' for n, schedule in enumerate(schedules))
    build = work.table(table, head=f'timezone = "{zone}"').build(
        "day", start="2028-01-01 00:00:01", duration="1y", slice="1mo"
    )
    runs = build.runs()
    for n, schedule in enumerate(schedules):
        expected = takewhile(
            lambda time: time < datetime(2029, 1, 1, tzinfo=zone),
            CronSim(schedule, datetime(2028, 1, 1, tzinfo=zone)),
        )
        assert runs.start[runs.job == str(n)].dt.tz_convert(UTC).tolist() == list(expected), schedule


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("61 * * * *", ["minute '61'", "0-59"]),
        ("0 24 * * *", ["hour '24'", "0-23"]),
        ("0 0 0 * *", ["day of month '0'", "1-31"]),
        ("0 0 * 13 *", ["month '13'", "JAN-DEC"]),
        ("0 0 * * mom", ["weekday 'mom'", "SUN-SAT"]),
        ("*/0 * * * *", ["step of 0"]),
        ("0 0 * * 1/2", ["1-6/2 or 1-7/2"]),
        ("0 0 * * 1#6", ["#1 to #5"]),
        ("0 0 * *", ["five fields"]),
        ("0 0 12 * * ?", ["6 fields", "dialect", "quartz"]),
        ("@fortnightly", ["@hourly"]),
        ("@every 5", ["no unit"]),
        ("@every 0s", ["1s or longer"]),
        ("@every 1mo", ["no fixed length"]),
        ("H(0-99) * * * *", ["0-59"]),
        ("@reboot; @daily", ["job of its own"]),
    ],
)
def test_a_bad_schedule_is_named_with_what_is_allowed(work, schedule, words):
    with pytest.raises(InputError) as caught:
        work.table(f"name,schedule\na,{schedule}\n").build("day")
    (problem,) = caught.value.problems
    assert problem[:2] == ("jobs.csv", 2)
    assert all(word in problem.message for word in words), problem.message


@pytest.mark.parametrize(
    ("schedule", "words"),
    [
        ("30 2 * * *", "at 02:30 every day"),
        ("*/15 * * * *", "every 15 minutes"),
        ("5 * * * *", "at minute 5 of every hour"),
        ("0 */4 * * *", "every 4 hours from 00:00"),
        ("*/25 9-17 * * 1-5", "at minutes 0, 25 and 50 from 09:00 to 17:50 on Monday to Friday"),
        ("0 0 13 * 5", "at 00:00 on day 13 of the month, and also on Friday"),
        ("0 0 */15 * 5", "at 00:00 on days 1, 16 and 31 of the month, if it falls on Friday"),
        ("0 6 L 3,6 *", "at 06:00 on the last day of the month in March and June"),
        ("0 6 * * 2#2", "at 06:00 on the second Tuesday of the month"),
        ("0 22-2 * * *", "never"),
        ("3h; @new-day", "every 3h; and at the start of each working day"),
    ],
)
def test_plain_words(work, schedule, words):
    assert work.table(f'name,schedule\na,"{schedule}"\n').jobs().in_words[0] == words


def test_a_repeat_in_plain_words(work):
    jobs = work.table('name,schedule,repeat\na,@daily,"every=90s, from=end, times=2"').jobs()
    assert jobs.in_words[0].endswith(", then again 1m30s after each end, 2 more times at most")
