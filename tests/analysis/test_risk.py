"""Against cases whose probabilities are known exactly. 4,000 draws put an estimate within 0.03 at four sigma."""

import socket
import subprocess
import sys

import pandas as pd
import pytest
from pypdf import PdfReader

from slicecast import SlicecastError
from slicecast.api import workers

CHAIN = "name,schedule,after\na,0 1 * * *\nb,0 1 * * *,a\nfree,0 5 * * *\nsteady,0 5 * * *"
MINUTES = {"a": [10, 20, 30, 40], "b": [10, 20, 30], "free": [30, 30, 30, 90], "steady": [10, 200]}
SITE = """
[history]
path = "runs.csv"
[[overrides]]
where = { name = "steady" }
set = { duration = "10m" }
[services.s]
jobs = "b"
deadline = "01:50"
"""


@pytest.fixture
def chain(work):
    rows = (f"{job},2027-02-{day + 1:02} 01:00,{m}m" for job, times in MINUTES.items() for day, m in enumerate(times))
    work.write("runs.csv", "job,start,duration\n" + "\n".join(rows))
    return work.table(CHAIN, SITE)


def test_a_services_chance_of_being_late(chain):
    found = chain.risk("day", trials=100, duration="40d")
    # Of the twelve pairs of run times, 30+30, 40+20 and 40+30 pass 50 minutes.
    assert found.services.chance_late.mean() == pytest.approx(3 / 12, abs=0.03)
    assert found.services.chance_late.nunique() > 5
    # The sums are 20, 30, 30, 40, 40, 40, 50, 50, 50, 60, 60 and 70.
    assert found.services.end_p90.dt.strftime("%H:%M").mode().tolist() == ["02:00"]
    hours = found.slices.groupby(found.slices.start.dt.hour).median(numeric_only=True)
    assert hours.loc[5:7, ["peak_running_p50", "peak_running_p90"]].to_numpy().tolist() == [[2, 2], [0, 1], [0, 0]]
    assert hours.busy_seconds_p90[6] == 1800


@pytest.mark.parametrize("job", ["0 9 * * *,cron,4h", "@every 24h,cron,", "H H * * *,croniter,"])
def test_an_assumed_start_is_drawn_afresh(work, job):
    site = '[services.s]\njobs = "a"\ndeadline = "1m"\n[services.t]\njobs = "b"\ndeadline = "1m"'
    project = work.table(f"name,duration,schedule,dialect,jitter\na,1m,{job}\nb,1m,0 0 * * *", site)
    ends = project.risk("day", trials=300).services.set_index("service")
    hours = [end.hour + end.minute / 60 for end in ends.loc["s", ["end_p50", "end_p90"]]]
    # Even over 09:00 to 13:00, or over the day.
    assert hours == (pytest.approx([11, 12.6], abs=0.45) if job.endswith(",4h") else pytest.approx([12, 21.6], abs=2.7))
    assert ends.end_p50["t"] == ends.end_p90["t"]


def test_the_seed_alone_decides_and_rules_apply_to_the_draws(chain, work):
    first = chain.risk("day", trials=20, seed=7)
    lines = CHAIN.splitlines()
    again = work.table(
        "\n".join([lines[0], *lines[:0:-1]]), SITE + '[scenarios.slow]\nrules = [{ kind = "runtime", increase = "1h" }]'
    )
    pd.testing.assert_frame_equal(first.slices, again.risk("day", trials=20, seed=7).slices)
    assert not first.slices.equals(again.risk("day", trials=20, seed=8).slices)
    slow = again.risk("day", trials=20, scenario="slow")
    assert (slow.services.chance_late.tolist(), slow.slices.peak_running_p50[6]) == ([1], 2)


def test_a_real_cluster_gives_the_same_answer(chain, work):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None
    ) as cluster:
        there = work.json("risk", "day", "--trials", "30", "--seed", "3", "--cluster", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 8
    assert there == work.json("risk", "day", "--trials", "30", "--seed", "3")
    assert [row["kind"] for row in there] == ["slice"] * 24 + ["service"]


def test_a_cluster_that_does_not_answer(chain, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_WAIT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(SlicecastError, match=r"No Dask scheduler answers at 'tcp://127\.0\.0\.1"):
            chain.risk("day", cluster=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_a_plain_script_needs_no_main_guard(chain, work):
    work.write("script.py", 'import slicecast\nprint("once")\nslicecast.load().risk("day", trials=4)')
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "once\n"


def test_the_report_and_what_it_cannot_know(chain, work, visit):
    said = " ".join(work.run("risk", "day", "--trials", "40", "-o", "r.html", "-o", "r.pdf").stdout.split())
    assert "Run times vary for 3 of 4 jobs" in said
    page = visit(work.folder / "r.html", scripts=False)
    assert page.locator(".legend").first.inner_text().split() == ["P50", "P90"]
    assert "chance of being late for Mon 01:50" in page.inner_text("#services")
    assert "At risk".upper() in PdfReader("r.pdf").pages[0].extract_text()
    assert "pass the limit" in work.run("risk", "day", "--trials", "100000", "--slice", "1m", status=1).stderr
    work.table(CHAIN)
    assert "Every trial is the same" in work.run("risk", "day", "--trials", "2").stderr


def test_a_start_that_is_drawn_across_midnight_is_told_against_one_deadline(work):
    table = "name,schedule,jitter,duration\na,30 23 * * *,1h,20m"
    services = work.table(table, '[services.s]\njobs = "a"\ndeadline = "01:00"').risk("day", trials=40).services
    slack = (services.deadline - services.end_p90).dt.total_seconds()
    assert slack.between(600, 4200).all()
    assert (services.chance_late == 0).all()


def test_a_pace_that_rests_on_the_run_time_keeps_to_the_average(work):
    work.write("a.timer", "[Timer]\nOnUnitInactiveSec=30m")
    work.write("runs.csv", "job,start,duration\na,2027-02-01 01:00,10m\na,2027-02-01 02:00,50m")
    project = work.project('[[sources]]\npath = "a.timer"\n[history]\npath = "runs.csv"', forecast='slice = "1d"')
    assert project.risk("day", trials=4).slices.starts_p50.tolist() == [24]
