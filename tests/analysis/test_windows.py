import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tests.analysis import test_load


def brute_force(runs, start, end, length, allowed, most):
    """Looks at every run for every minute."""
    gaps = []
    for first in range(start + -start % 60, end - length + 1, 60):
        if allowed(first):
            inside = [(job, lo, hi) for job, lo, hi in runs if lo < first + length and hi > first]
            busy = sum(min(hi, first + length) - max(lo, first) for _, lo, hi in inside)
            gaps.append((len(inside), busy, first, sorted({job for job, _, _ in inside})))
    best = []
    for gap in sorted(gaps):
        if all(abs(gap[2] - other[2]) >= length for other in best):
            best.append(gap)
    return best[:most]


@pytest.mark.parametrize("seed", range(26))
def test_the_gaps_are_those_of_a_brute_force_search(work, seed):
    rng, (zone, change) = random.Random(seed), test_load.CHANGES[seed % 13]
    start = int(datetime.fromisoformat(change).timestamp()) - rng.randrange(50_000)
    end, length = start + 90_000, rng.choice([45, 600, 3600, 7230])
    jobs = [test_load.random_job(rng, f"job-{n}", zone, start, end) | {"host": f"h{n % 2}"} for n in range(5)]
    jobs += [
        {"name": name, "schedule": "7 */3 * * *", "duration": 3000, "delay": 0, "needs": "db=1", "host": "h0"}
        for name in "ab"
    ]
    project = work.project("".join(map(test_load.as_toml, jobs)), head=f'timezone = "{zone}"\npools = {{ db = 1 }}')
    build, where = (
        project.build("day", start=test_load.iso(start), end=test_load.iso(end)),
        rng.choice([None, {"host": "h0"}]),
    )
    listed = build.runs(where=where, running=True).dropna(subset="start")
    runs = [(run.job, int(run.start.timestamp()), int(run.end.timestamp())) for run in listed.itertuples()]
    between = rng.choice([None, "09:00-17:00", "20:00-09:00"])

    def allowed(first):
        hours = {datetime.fromtimestamp(at, ZoneInfo(zone)).hour for at in (first, first + length - 1)}
        return not between or hours <= ({*range(9, 17)} if between[1] == "9" else {*range(20, 24), *range(9)})

    found = build.windows(f"{length}s", where=where, between=between, top=4)
    assert [
        (gap.runs, gap.busy_seconds, int(gap.start.timestamp()), gap.jobs) for gap in found.itertuples()
    ] == brute_force(runs, start, end, length, allowed, 4)


JOBS = """name,schedule,duration,host,target_host
long,0 22 * * *,11h,db1
copy,0 10 * * *,1h,app1,db1
busy,0 12-21 * * *,1h,db1
any,0 9 * * *,1h,etl
"""


def test_runs_under_way_and_transfers_count(work):
    work.table(JOBS, '[host_groups]\netl = ["db1", "db2"]').build("day")
    ask = ("windows", "day", "--length", "1h", "--top", "2")
    assert [gap["start"][11:16] for gap in work.json(*ask, "--where", "host=db1")] == ["09:00", "10:00"]
    assert [gap["start"][11:16] for gap in work.json(*ask, "--host", "db1")] == ["09:00", "11:00"]
    assert work.json(*ask, "--from", "20:30") == [
        {
            "start": f"2027-03-01T{hour}:00:00+00:00",
            "end": f"2027-03-01T{hour + 1}:00:00+00:00",
            "runs": 1,
            "busy_seconds": 3600,
            "jobs": [job],
        }
        for hour, job in ((21, "busy"), (22, "long"))
    ]
    assert "begun already" in work.run(*ask, now="2027-03-01T15:00").stderr
    assert work.load().stored("day").windows(timedelta(hours=1)).start[0] == datetime(2027, 3, 1, 11, tzinfo=UTC)


@pytest.mark.parametrize(
    ("setting", "figure"),
    [
        ("", ("Quietest 1h", "0 runs", "from Mon 11:00")),
        ('quiet_window = "3h"', ("Quietest 3h", "1 run", "from Mon 00:00")),
    ],
)
def test_the_report_shows_the_best_one(work, setting, figure):
    assert work.table(JOBS, forecast=setting).build("day").page().figures[-1][:3] == figure


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--length", "2d"], 1, "No gap of 2d fits in the 1d"),
        (["--length", "3h", "--between", "22:00-24:00"], 1, "within 22:00-24:00"),
        (["--length", "1h", "--where", "host=db9"], 1, "any time would pass for quiet"),
        (["--length", "0s"], 2, "leaves no time"),
        (["--length", "1h", "--between", "night"], 2, "Write it like 22:00-06:00"),
    ],
)
def test_a_search_that_cannot_succeed_says_why(work, options, status, message):
    work.table(JOBS).build("day")
    assert message in work.run("windows", "day", *options, status=status).stderr


def test_hours_that_the_clock_skips_allow_nothing(work):
    build = work.table(JOBS, head='timezone = "Europe/Paris"').build("day", start="2027-03-27", duration="2d")
    found = build.windows("1h", between=("02:00", "03:00"), top=np.int64(5))
    assert found.start.astype(str).tolist() == ["2027-03-27 02:00:00+01:00"]


def test_from_now(work):
    work.table(JOBS).build("day")
    for when, first in (("now", "15:00"), ("+2h", "17:00")):
        assert (
            first in work.json("windows", "day", "--length", "1h", "--from", when, now="2027-03-01T15:00")[0]["start"]
        )
