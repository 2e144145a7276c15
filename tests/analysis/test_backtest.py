import pytest

JOBS = """name,schedule,duration,host
nightly,0 2 * * *,30m
twice,"0 8,20 * * *",10m
late,0 12 * * *,1h
quiet,0 5 * * *,1m
hidden,0 6 * * *,1m,other
"""
RUNS = """job,start,end,status
nightly,2027-03-01 02:00:30,2027-03-01 03:20:30,ok
twice,2027-03-01 08:00,2027-03-01 08:01,failed
twice,2027-03-01 08:30,2027-03-01 08:40,ok
twice,2027-03-01 08:30,2027-03-01 08:40,ok
late,2027-03-01 15:00,2027-03-01 16:05,ok
hidden,2027-03-01 06:00,2027-03-01 06:01,ok
by-hand,2027-03-01 02:10,2027-03-01 02:20,ok
late,,,skipped
nightly,2027-03-02 02:00,,running
"""
LATER = "2027-03-02T02:30:00Z"


@pytest.fixture
def past(work):
    work.write("runs.csv", "job,start,end\n")
    work.table(JOBS, '[history]\npath = "runs.csv"', forecast='exclude = { host = "other" }').build("day")
    work.write("runs.csv", RUNS)
    (work.folder / "jobs.csv").unlink()
    return work


def test_a_day_worked_by_hand(past):
    found = past.load(LATER).backtest("day")
    assert found.verdict == (
        "3 of 4 forecast runs took place, 1 did not run and 2 runs had not been foreseen. Peak running was 2, against "
        "1 forecast. The run time of 1 job has drifted. The history never mentions 1 job, with 1 run; "
        "they are left out."
    )
    assert [(run.job, run.start.hour) for run in found.missed.itertuples()] == [("twice", 20)]
    assert [(run.job, f"{run.start:%H:%M}") for run in found.unforeseen.itertuples()] == [
        ("by-hand", "02:10"),
        ("twice", "08:30"),
    ]
    assert found.drift.to_dict("records") == [
        {"job": "nightly", "runs": 1, "forecast_seconds": 1800, "actual_seconds": 4800}
    ]
    assert found.unrecorded.to_dict("records") == [{"job": "quiet", "runs": 1}]
    errors = found.slices.starts_error
    assert errors[errors != 0].to_dict() == {2: -1, 8: -1, 12: 1, 15: -1, 20: 1}
    assert found.slices.busy_seconds_actual[3] == 1230
    assert [figure[:2] for figure in found.study(5).figures][::2] == [
        ("Error in starts", "100%"),
        ("Start time off by", "30s"),
    ]


def test_the_command_and_its_report(past, visit):
    listed = past.json("backtest", "day", "-o", "b.html", now=LATER)
    assert [row["kind"] for row in listed[23:]] == [
        "slice",
        "missed",
        "unforeseen",
        "unforeseen",
        "drift",
        "unrecorded",
    ]
    page = visit(past.folder / "b.html", scripts=False)
    assert page.inner_text("#drift td") == "30m forecast, 1h20m recorded, over 1 run"
    assert "Forecast, and did not run" in past.run("backtest", "day", now=LATER).stdout


def test_only_the_time_that_has_passed_and_is_recorded_is_judged(past):
    found = past.load("2027-03-01T10:00:00Z").backtest("day")
    assert (len(found.slices), len(found.missed)) == (10, 0)
    assert "Test it once that has passed" in past.run("backtest", "day", now="2027-02-28", status=1).stderr
    past.write("runs.csv", "job,start,duration\nlate,2027-02-20 12:00,1h")
    assert "runs.csv covers 2027-02-20 to 2027-02-20" in past.run("backtest", "day", now=LATER, status=1).stderr
    past.write("runs.csv", "job,start,duration\nother,2027-03-01 12:00,1h")
    assert "has no run of a job of build 1" in past.run("backtest", "day", now=LATER, status=1).stderr


def test_a_forecast_that_came_true_has_no_error_and_the_latest_past_build_is_taken(work):
    work.write("runs.csv", "job,start,end\n")
    table = "name,schedule,duration,needs\na,*/7 * * * *,9m\nb,0 * * * *,40m,db=1\nc,0 */2 * * *,30m,db=1"
    project = work.table(table, '[pools]\ndb = 1\n[history]\npath = "runs.csv"')
    project.build("day").runs(running=True)[["job", "start", "end"]].to_csv("runs.csv", index=False)
    project.build("day", start="2027-03-02")
    found = work.load(LATER).backtest("day")
    assert found.build.id == 1
    assert not found.slices.filter(like="error").any(axis=None)
    assert found.verdict.startswith("252 of 252 forecast runs took place. Peak running was")


def test_the_edges_and_rows_that_are_no_runs(work):
    work.write("runs.csv", "job,start,end\n")
    work.table("name,schedule\na,0 * * * *\nb,55 23 * * *", '[history]\npath = "runs.csv"').build("day")
    rows = [f"a,2027-03-01 {hour:02}:00,1m,ok" for hour in range(1, 23)]
    rows += ["a,2027-02-28 23:00,1m,ok", "a,2027-03-02 00:00,1m,ok", "a,2027-03-01 23:00,0s,skipped"]
    rows += ["b,2027-03-01 00:01,1m,ok", "b,2027-03-01 23:55,1m,ok", "a,2027-02-10 01:00,,killed", "b,2027-02-10 01:00"]
    work.write("runs.csv", "job,start,duration,status\n" + "\n".join(rows))
    found = work.load(LATER).backtest("day")
    assert found.missed.start.dt.hour.tolist() == [0, 23]
    assert (len(found.unforeseen), found.slices.peak_running_actual.max()) == (0, 1)
