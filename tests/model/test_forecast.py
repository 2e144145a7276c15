import pytest

from slicecast import InputError

NEW_YORK = 'timezone = "America/New_York"\nday_start = "06:00"'
JOBS = """\
    name,schedule,at,host,application,system,team
    a,0 12 * * *,,db1,billing,,red
    b,0 12 * * *,,db2,search,,blue
    c,0 12 * * *,,web1,billing,yes,
    d,,2027-03-01 12:00,db1,search,,red
"""


@pytest.mark.parametrize(
    ("now", "keys", "start", "end"),
    [
        ("2027-08-05 09:10:30", {}, "2027-08-05T09:12:30-04:00", "2027-08-06T09:12:30-04:00"),
        ("2027-08-05 02:00", {"start": "today"}, "2027-08-04T06:00:00-04:00", "2027-08-05T06:00:00-04:00"),
        ("2027-03-12 07:00", {"start": "tomorrow"}, "2027-03-13T06:00:00-05:00", "2027-03-14T06:00:00-04:00"),
        (
            "2027-03-13 12:00",
            {"start": "+1d", "duration": "1h"},
            "2027-03-14T12:00:00-04:00",
            "2027-03-14T13:00:00-04:00",
        ),
        (
            "2027-03-13 12:00",
            {"start": "+24h", "duration": "1h"},
            "2027-03-14T13:00:00-04:00",
            "2027-03-14T14:00:00-04:00",
        ),
        (
            "2027-06-01",
            {"start": "2027-01-31", "duration": "1mo"},
            "2027-01-31T06:00:00-05:00",
            "2027-02-28T06:00:00-05:00",
        ),
        (
            "2027-01-01",
            {"start": "2027-03-14 02:30", "end": "2027-11-07 01:30"},
            "2027-03-14T03:30:00-04:00",
            "2027-11-07T01:30:00-04:00",
        ),
        (
            "2027-01-01",
            {"start": "2027-03-01", "end": "2027-03-02"},
            "2027-03-01T06:00:00-05:00",
            "2027-03-03T06:00:00-05:00",
        ),
        (
            "2027-01-01",
            {"start": "2027-03-01", "timezone": "Asia/Tokyo"},
            "2027-03-01T06:00:00+09:00",
            "2027-03-02T06:00:00+09:00",
        ),
    ],
)
def test_windows(work, now, keys, start, end):
    work.table(JOBS, "[forecasts.plain]", head=NEW_YORK)
    build = work.load(now).build("plain", **keys)
    assert (build.start.isoformat(), build.end.isoformat()) == (start, end)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"start": "+1m"}, "at least \\+2m"),
        ({"start": "soon"}, "today, tomorrow"),
        ({"duration": "0h"}, "no time"),
        ({"end": "2027-02-01"}, "not after its start"),
        ({"end": "2037-03-02"}, "10 years"),
        ({"slice": "2h"}, "1m, 5m, 10m, 15m, 30m, 1h, 1d, 1w, 1mo"),
        ({"slice": "1m", "duration": "3y"}, "limit is 1,100,000"),
        ({"duration": "1d", "end": "2027-04-01"}, "both a duration and an end"),
        ({"where": {"hots": "a"}}, "Did you mean 'host'"),
        ({"group_by": "teem"}, "Did you mean 'team'"),
        ({"locale": "xx_YY"}, "not a locale"),
    ],
)
def test_bad_forecasts(work, keys, words):
    with pytest.raises(InputError, match=words):
        work.table(JOBS).build("day", **keys)


def test_slice_sizes_in_words(work):
    project = work.table(JOBS)
    words = [
        "minute",
        "five minute",
        "Ten Minutes",
        "quarter hour",
        "half-hour",
        "hour",
        "60m",
        "day",
        "week",
        "month",
    ]
    assert [len(project.build("day", slice=word).slices) for word in words] == [
        1440,
        288,
        144,
        96,
        48,
        24,
        24,
        1,
        1,
        1,
    ]


def test_a_repeated_hour_has_two_slices_and_a_skipped_one_none(work):
    project = work.table(JOBS, head=NEW_YORK)

    def starts(day):
        return project.build("day", start=f"{day} 00:00", duration="4h").slices.start.dt.strftime("%H%z").tolist()

    assert starts("2027-11-07") == ["00-0400", "01-0400", "01-0500", "02-0500"]
    assert starts("2027-03-14") == ["00-0500", "01-0500", "03-0400", "04-0400"]


def test_a_run_before_new_day_has_the_order_date_before(work):
    project = work.table("name,schedule\na,0 2 5 8 *\n", head=NEW_YORK)
    assert str(project.build("day", start="2027-08-04").runs().order_date[0]) == "2027-08-04"


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ("", "abcd"),
        ('include = "recurring"', "abc"),
        ('include = "one-time"', "d"),
        ("exclude_system = true", "abd"),
        ('where = { host = ["db*"], application = "billing" }', "a"),
        ('where = { host = ["db2", "web?"] }', "bc"),
        ('where = { team = "r*" }\nexclude = { name = "d" }', "a"),
        ('exclude = { host = "db*", application = "search" }', "ac"),
        ("where = { system = true }", "c"),
        ('where = { host = "none" }', ""),
    ],
)
def test_filters(work, keys, names):
    build = work.table(JOBS, forecast=keys).build("day")
    assert "".join(build.runs().job) == names
    assert build.slices.starts.sum() == len(names)
