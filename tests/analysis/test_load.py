"""The whole path, from project file through the store to slices and members, against a plain count."""

import json
import random
from datetime import UTC, datetime

import pytest

from slicecast.analysis import load, pulses
from slicecast.api import build as build_module
from slicecast.schedules import listing
from tests import oracle

# Instants at which these clocks change, the awkward ones included, and two zones whose clocks never do.
CHANGES = [
    ("America/New_York", "2027-03-14T07:00Z"),
    ("America/New_York", "2027-11-07T06:00Z"),
    ("Europe/Berlin", "2027-03-28T01:00Z"),
    ("Europe/Berlin", "2027-10-31T01:00Z"),
    ("Australia/Lord_Howe", "2027-04-03T15:00Z"),
    ("Australia/Lord_Howe", "2027-10-02T15:30Z"),
    ("America/Santiago", "2027-04-04T03:00Z"),
    ("America/Santiago", "2027-09-05T04:00Z"),
    ("America/Havana", "2027-11-07T05:00Z"),
    ("Antarctica/Troll", "2027-03-28T01:00Z"),
    ("Pacific/Chatham", "2027-09-25T14:00Z"),
    ("Asia/Kathmandu", "2027-12-31T18:15Z"),
    ("UTC", "2028-02-29T00:00Z"),
]
SIZES = ["1m", "5m", "10m", "15m", "30m", "1h", "1d", "1w", "1mo"]
DAY_STARTS = ["00:00", "06:00", "02:30", "01:30", "23:30"]
LONGEST = 100_000


def iso(instant):
    return datetime.fromtimestamp(instant, UTC).isoformat()


def random_schedule(rng):
    minute = rng.choice(["0", "30", "*/20", "0,30,45", "5-59/25", str(rng.randrange(60))])
    hour = rng.choice(["*", "*", "*/2", "0-23", "2", "1", "0", "1-3", "23", "2,3", str(rng.randrange(24))])
    day, weekday = (
        rng.choice(["*"] * 5 + ["*/2", "1-15", "4,14,28,31"]),
        rng.choice(["*"] * 4 + ["0", "6-7", "*/2"]),
    )
    interval = f"@every {rng.choice([420, 3600, 5400, 86_400, 100_000, rng.randrange(500, 9000)])}s"
    return rng.choice([f"{minute} {hour} {day} * {weekday}"] * 6 + [interval, interval, "@new-day"])


def random_job(rng, name, zone, start, end):
    def round_moment():
        step = rng.choice([1, 1800])
        return rng.randrange(start - 20_000, end + 9000) // step * step

    job = {
        "name": name,
        "host": rng.choice("abc"),
        "timezone": rng.choice([zone, zone, rng.choice(CHANGES)[0]]),
        "day_start": rng.choice(DAY_STARTS),
        "duration": rng.choice([0, 1, 60, 900, 1800, 3600, rng.randrange(8000), rng.randrange(LONGEST - 4000)]),
        "delay": rng.choice([0, 0, 0, 40, 3700]),
        "anchor": round_moment(),
    }
    if rng.random() < 0.15:
        job["at"] = round_moment()
    else:
        job["schedule"] = [random_schedule(rng) for _ in range(rng.choice([1, 1, 1, 2, 3]))]
    since, until = sorted(round_moment() for _ in range(2))
    job |= rng.choice(
        [
            {},
            {},
            {"active_from": since},
            {"active_until": until},
            {"active_from": since, "active_until": until + 1},
        ]
    )
    return job


def as_toml(job):
    values = job | {key: iso(job[key]) for key in job.keys() & {"at", "anchor", "active_from", "active_until"}}
    values |= {key: f"{job[key]}s" for key in ("duration", "delay")}
    return "[[jobs]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())


def seconds(column):
    return [int(time.timestamp()) for time in column]


def check_load(table, expected_bounds, runs, start, end):
    assert list(zip(seconds(table.start), seconds(table.end), strict=True)) == expected_bounds
    assert table.partial.tolist() == [lo < start or hi > end for lo, hi in expected_bounds]
    expected = [oracle.load(runs, max(lo, start), min(hi, end)) for lo, hi in expected_bounds]
    found = zip(table.starts, table.peak_running, table.busy_seconds, strict=True)
    assert list(found) == [(starts, peak, busy) for starts, peak, _, busy in expected]
    assert seconds(table.peak_at.dropna()) == [at for _, peak, at, _ in expected if peak]


@pytest.mark.parametrize("seed", range(117))
def test_slices_and_members_equal_a_plain_count(work, monkeypatch, seed):
    rng = random.Random(seed)
    if seed % 2:
        # Small inputs then take the piece-by-piece paths that large ones do.
        monkeypatch.setattr(load, "_VALUES_AT_ONCE", 97)
        monkeypatch.setattr(pulses, "_TIMES_AT_ONCE", 30)
        monkeypatch.setattr(listing, "_RUNS_AT_ONCE", 50)
        monkeypatch.setattr(build_module, "_ROWS_AT_ONCE", 150)
    (zone, change), size, day_start = (
        CHANGES[seed % len(CHANGES)],
        SIZES[seed % len(SIZES)],
        rng.choice(DAY_STARTS),
    )
    length = rng.randrange(600, 30_000 if size in ("1m", "5m") else 250_000)
    start = int(datetime.fromisoformat(change).timestamp()) - rng.choice([0, rng.randrange(length)])
    end = start + length
    jobs = [random_job(rng, f"job-{n}", zone, start, end) for n in range(rng.randrange(1, 8))]
    jobs += [job | {"name": f"twin-{job['name']}", "host": "c"} for job in jobs[:2]]
    head = f'timezone = "{zone}"\nday_start = "{day_start}"'
    project = work.project("".join(map(as_toml, jobs)), head=head)
    project.build("day", start=iso(start), end=iso(end), slice=size)
    build = project.stored("day")

    runs = {job["name"]: oracle.runs(job, start, end, LONGEST) for job in jobs}
    everything = sorted(run for of_job in runs.values() for run in of_job)
    bounds = oracle.bounds(size, zone, day_start, start, end)
    check_load(build.slices, bounds, everything, start, end)
    for host, table in build.slices_by("host").groupby("host"):
        on_host = [run for job in jobs if job["host"] == host for run in runs[job["name"]]]
        check_load(table, bounds, on_host, start, end)

    def listed(table):
        return list(zip(seconds(table.start), table.job, seconds(table.end), strict=True))

    table = build.runs()
    assert listed(table) == [run for run in everything if run[0] >= start]
    clocks = {job["name"]: (job["timezone"], job["day_start"]) for job in jobs}
    assert table.order_date.tolist() == [oracle.order_date(at, *clocks[name]) for at, name, _ in listed(table)]
    for lo, hi in rng.sample(bounds, min(len(bounds), 3)):
        lo, hi = max(lo, start), min(hi, end)
        assert listed(build.runs(iso(lo), iso(hi))) == [run for run in everything if lo <= run[0] < hi]
        under_way = [run for run in everything if lo <= run[0] < hi or run[0] < lo < run[2]]
        assert listed(build.runs(iso(lo), iso(hi), running=True)) == under_way


def test_a_case_worked_by_hand(work):
    project = work.table("""\
        name,schedule,duration
        quarter,*/15 * * * *,5m
        before,0 8 * * *,75m
        touching,20 9 * * *,10m
        instant,30 9 * * *,0s
    """)
    table = project.build("day", start="2027-03-01 09:10", duration="30m", slice="15m").slices
    assert table.start.dt.strftime("%H:%M").tolist() == ["09:00", "09:15", "09:30"]
    assert table.partial.tolist() == [True, False, True]
    assert table.starts.tolist() == [0, 2, 2]
    # Each run ends just as the next one starts, so no two overlap.
    assert table.peak_running.tolist() == [1, 1, 1]
    assert table.busy_seconds.tolist() == [300, 900, 300]


def test_a_run_longer_than_the_window_fills_it(work):
    table = work.table("name,schedule,duration\nyear,0 0 1 1 *,800d\n").build("day").slices
    assert (set(table.starts), set(table.peak_running), set(table.busy_seconds)) == ({0}, {3}, {3 * 3600})
