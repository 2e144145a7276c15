"""GitHub Actions and Airflow."""

import json

import pytest

from slicecast import InputError
from tests.sources.test_kubernetes import source

WORKFLOW = """\
name: Nightly
on:
  push:
  schedule:
    - cron: "0 3 * * *"
    - cron: "0 9 * * *"
      timezone: America/New_York
concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: true
jobs:
  build:
    steps:
      - run: deploy --token ${{ secrets.TOKEN }}
"""


def test_a_workflow_is_in_utc_unless_an_entry_has_a_zone(work):
    project = source(work, "nightly.yml", WORKFLOW)
    assert project.jobs()[["name", "dialect", "overlap", "line"]].to_numpy().tolist() == [
        ["Nightly", "github", "replace", 5]
    ]
    assert project.build("day").runs().start.dt.tz_convert("UTC").dt.hour.tolist() == [3, 14]


def test_workflows_with_no_or_a_bad_schedule(work):
    assert "no schedule" in source(work, "a.yml", "on: [push]\njobs: {}").jobs().not_forecast[0]
    with pytest.raises(InputError, match=r"a\.yml:2: a: on\.schedule must be a list"):
        source(work, "a.yml", "on:\n  schedule:\n    cron: '0 0 * * *'\n").jobs()


SUMMARIES = {
    "0 2 * * *": "0 2 * * *",
    "@quarterly": "@quarterly",
    "0 1 * * *, 30 2 * * *": "0 1 * * *; 30 2 * * *",
    "1 day, 6:00:00": "@every 1 day, 6:00:00",
    "0:30:00": "@every 0:30:00",
    "relativedelta(days=+2)": "@every 2d",
    "Asset or 0 5 * * *": "0 5 * * *",
    **dict.fromkeys((None, "None", "@once", "@continuous", "Asset", "relativedelta(months=+1)", "AfterWorkday"), ""),
}


def reply(dags, total=None):
    return json.dumps({"dags": dags, "total_entries": len(dags) if total is None else total}, indent=1)


def test_version_2(work):
    dags = [{"dag_id": f"d{n}", "timetable_summary": summary} for n, summary in enumerate(SUMMARIES)]
    dags[0] |= {"is_paused": True, "owners": ["b", "a"], "tags": [{"name": "etl"}], "max_active_runs": 1}
    dags[4] |= {"next_dagrun_run_after": "2027-02-01T00:07:00Z"}
    jobs = source(work, "dags.json", reply(dags)).jobs()
    assert jobs.schedule.fillna("").tolist() == list(SUMMARIES.values())
    assert jobs.not_forecast.notna().tolist() == [True, *(not each for each in list(SUMMARIES.values())[1:])]
    assert jobs.loc[0, ["owner", "tags", "overlap", "timezone", "dialect", "line"]].tolist() == [
        "a, b",
        "etl",
        "queue",
        "UTC",
        "airflow",
        4,
    ]
    assert jobs.next_run[4].minute == 7


def test_version_1(work):
    intervals = [
        {"__type": "CronExpression", "value": "0 2 * * *"},
        {"__type": "TimeDelta", "days": 1, "seconds": 3600, "microseconds": 0},
        {"__type": "RelativeDelta", "years": 0, "months": 1, "day": None},
        None,
    ]
    dags = [{"dag_id": f"d{n}", "schedule_interval": each, "is_active": True} for n, each in enumerate(intervals)]
    dags.append(dags[0] | {"dag_id": "gone", "is_active": False})
    assert source(work, "dags.json", reply(dags)).jobs().schedule.fillna("").tolist() == [
        "0 2 * * *",
        "@every 1d3600s",
        "",
        "",
        "",
    ]


def test_pages_must_all_be_there(work):
    first, second = (reply([{"dag_id": name, "timetable_summary": "@daily"}], 2) for name in "ab")
    with pytest.raises(InputError, match="lists 1 of 2 DAGs"):
        source(work, "dags.json", first).jobs()
    assert source(work, "dags.json", first + second).jobs().name.tolist() == ["a", "b"]


def test_a_dag_that_cannot_be_in_utc_is_told(work):
    dags = [
        {"dag_id": name, "timetable_summary": "0 2 * * *", "next_dagrun_run_after": f"2027-03-02T{hour}:00:00Z"}
        for name, hour in (("utc", "02"), ("elsewhere", "07"))
    ]
    assert [each.problem.job for each in source(work, "dags.json", reply(dags)).check()] == ["elsewhere"]
