import itertools
import json
import random
import re
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest

from slicecast import SlicecastError
from slicecast.schedules.respelling import later_schedule

HEAD = "name,schedule,duration"


def rows(count, rest, name="j"):
    return "".join(f"\n{name}{n},{rest}" for n in range(count))


def shifts(found):
    return dict(zip(found.moves.job, found.moves.shift_seconds // 60, strict=True))


def peaks(found):
    return found.peak_before, found.peak_after, len(found.moves)


def test_three_jobs_of_ten_minutes_line_up(work):
    project = work.table(HEAD + rows(3, "0 2 * * *,10m"))
    found = project.level("day", max_shift="20m")
    assert peaks(found) == (3, 1, 2)
    assert sorted(found.moves.new_schedule) == ["10 2 * * *", "20 2 * * *"]
    assert found.verdict == "Moving 2 jobs lowers the peak running from 3 to 1."
    assert peaks(project.level("day", max_shift=timedelta(minutes=19))) == (3, 2, 1)
    assert peaks(project.level("day", max_shift="9m")) == (3, 3, 0)
    assert sorted(path.name for path in work.folder.iterdir()) == ["jobs.csv", "slicecast.toml"]


def test_only_the_moves_that_the_final_peak_needs_are_made(work):
    pinned, movable, lesser = "0 2 * * *,5m,yes", "0 5 * * *,5m,", "0 9 * * *,5m,"
    found = work.table(f"{HEAD},pinned" + rows(4, pinned, "p") + rows(7, movable) + rows(4, lesser, "x")).level("day")
    assert peaks(found) == (7, 4, 3)


def test_a_small_gain_is_taken_if_it_needs_few_moves(work):
    table = f"{HEAD},pinned" + rows(500, "0 2 * * *,1h,yes", "p") + rows(2, "0 2 * * *,5m")
    assert peaks(work.table(table).level("day")) == (502, 501, 1)


def test_runs_that_share_a_minute_but_do_not_overlap_stay(work):
    table = f"{HEAD},dialect" + "".join(rows(2, f"{second} 0 2 * * ?,10s,quartz", f"s{second}-") for second in (0, 20))
    found = work.table(table + rows(3, "0 0 5 * * ?,10s,quartz")).level("day", max_shift="1m")
    assert peaks(found) == (3, 2, 1)


def test_jobs_that_must_stay_do_and_are_counted(work):
    project = work.table(
        f"""{HEAD},pinned,jitter,anchor,triggered_by,host
        pinned,0 2 * * *,10m,yes
        jittered,0 2 * * *,10m,,5s
        hashed,H(0-1) 2 * * *,10m
        interval,@every 1d,10m,,,2027-01-01T02:00
        first,59 1 * * *,1m,yes
        triggered,,10m,,,,first
        elsewhere,0 2 * * *,10m,,,,,web
        free,0 2 * * *,10m
        guessed,0 9 * * *"""
    )
    found = project.level("day", where={"host": ""})
    assert (*peaks(found), list(found.moves.job), found.assumed_durations) == (7, 6, 1, ["free"], 1)
    assert found.unmovable == {
        "pinned": 1,
        "assumed start time": 2,
        "outside the filter": 1,
        "start set by another job or an event": 1,
        "cannot be written any later": 1,
    }


def test_with_nothing_to_move_the_result_is_empty(work):
    found = work.table(f"{HEAD},pinned,at" + rows(2, "0 2 * * *,1m,yes") + "\npast,,1d,,2027-02-28T23:00").level("day")
    assert (peaks(found), found.unmovable) == ((3, 3, 0), {"pinned": 2, "already past": 1})
    assert found.verdict == "No moves of up to 30m were found that lower the peak running, which is 3."


def test_hidden_jobs_neither_count_nor_move(work):
    table = f"{HEAD},host" + rows(2, "0 2 * * *,30m,a") + rows(5, "0 2 * * *,30m,b", "h")
    found = work.table(table, forecast='where = { host = "a", schedule = "0 *" }').level("day")
    assert peaks(found) == (2, 1, 1)
    assert found.comparison.after.slices.starts.sum() == 2


def test_starts_are_levelled_by_slice(work):
    project = work.table(HEAD + rows(6, "0 2 * * *,3h"), forecast='slice = "15m"')
    assert peaks(project.level("day", metric="starts")) == (6, 2, 4)
    assert peaks(project.level("day", metric="starts", slice="5m")) == (6, 1, 5)
    assert peaks(project.level("day")) == (6, 6, 0)


def test_a_pool_is_levelled_by_what_jobs_need_of_it(work):
    table = (
        f"{HEAD},needs\nbig,0 2 * * *,30m,cpu=1.5" + rows(3, "0 2 * * *,30m,cpu=0.5") + rows(5, "0 2 * * *,30m", "x")
    )
    found = work.table(table).level("day", metric="cpu")
    assert (found.peak_before, found.peak_after, shifts(found)) == (3, 1.5, {"big": 30})


def test_a_queue_for_a_full_pool_is_spread_out(work):
    project = work.table(f"{HEAD},needs" + rows(6, "0 2 * * *,10m,db=1"), "[pools]\ndb = 4")
    assert peaks(project.level("day", metric="db", max_shift="20m")) == (4, 2, 4)


def test_followers_move_with_the_job_that_they_wait_for(work):
    chains = "".join(f"\na{n},0 2 * * *,1m\nb{n},,4m,a{n}\nc{n},0 2 * * *,5m,,b{n}" for n in range(3))
    found = work.table(f"{HEAD},triggered_by,after{chains}").level("day", max_shift="20m")
    assert peaks(found) == (3, 1, 2)
    assert {job[0] for job in found.moves.job} == {"a"}


WALL = rows(2, "0 2 * * *,10m,yes", "wall")


@pytest.mark.parametrize(("deadline", "expected"), [("02:20", {"a": 10}), ("02:19", {}), ("19m", {}), ("02:05", {})])
def test_no_service_passes_its_deadline_or_ends_later_past_it(work, deadline, expected):
    service = f'[services.s]\njobs = ["a"]\ndeadline = "{deadline}"'
    assert shifts(work.table(f"{HEAD},pinned{WALL}\na,0 2 * * *,10m", service).level("day")) == expected


@pytest.mark.parametrize("forecast", ["", 'exclude = { name = "b" }'])
@pytest.mark.parametrize(("key", "cell"), [("after", "a"), ("waits_for", "done"), ("needs", "db=1")])
def test_a_service_that_a_move_would_hold_up_is_spared(work, key, cell, forecast):
    own = {"after": ",", "waits_for": ",done", "needs": "db=1,"}[key]
    table = f"{HEAD},pinned,{key},adds{WALL}\na,0 2 * * *,30m,,{own}\nb,35 2 * * *,5m,yes,{cell}"
    site = '[pools]\ndb = 1\n[services.s]\njobs = ["b"]\ndeadline = "{}"'
    assert shifts(work.table(table, site.format("02:44"), forecast=forecast).level("day")) == {}
    assert shifts(work.table(table, site.format("02:45"), forecast=forecast).level("day")) == {"a": 10}


@pytest.mark.parametrize(
    ("keys", "a", "others", "site"),
    [
        ("after,start_by", "", "\nb,30 2 * * *,1m,yes,a,02:35", ""),
        ("needs,overlap", "db=1", '\nb,"30,35 2 * * *",1m,yes,db=1,skip', "[pools]\ndb = 1"),
        ("repeat,start_by", "every=1h,04:05", "", ""),
        ("host", "h", "", '[[rules]]\nkind = "downtime"\nwhere = { host = "h" }\nfrom = "02:35"\nto = "03:00"'),
    ],
)
def test_no_run_is_blocked_skipped_or_interrupted_for_a_lower_peak(work, keys, a, others, site):
    assert shifts(work.table(f"{HEAD},pinned,{keys}{WALL}\na,0 2 * * *,30m,,{a}{others}", site).level("day")) == {}


def test_a_harmful_move_does_not_stop_the_others(work):
    table = f"{HEAD},pinned,after,start_by{WALL}\na,0 2 * * *,30m\nb,30 2 * * *,1m,yes,a,02:35"
    found = work.table(table + "\nc,0 2 * * *,5m\nd,0 9 * * *,1m,,c").level("day")
    assert (*peaks(found), list(found.moves.job)) == (4, 3, 1, ["c"])


def test_a_successor_keeps_the_run_that_it_waits_for(work):
    found = work.table(f"{HEAD},pinned,after{WALL}\na,0 * * * *,5m\nb,0 2 * * *,1s,,a").level("day")
    assert (shifts(found), found.unmovable["a successor goes by its due time"]) == ({}, 1)


def test_a_triggered_run_stays_in_its_active_period(work):
    table = f"{HEAD},pinned,triggered_by,active_until{WALL}\na,0 2 * * *,5m\nb,,0s,,a,"
    assert shifts(work.table(table + "2027-03-01T02:05").level("day")) == {}
    assert shifts(work.table(table).level("day")) == {"a": 10}


def test_a_job_with_a_calendar_keeps_its_order_date(work):
    table = f"{HEAD},calendar" + rows(2, "50 5 * * *,10m,{0}")
    site, head = '[calendars.all]\nweekdays = ["mon-sun"]', 'timezone = "UTC"\nday_start = "06:00"'
    assert peaks(work.table(table.format("all"), site, head=head).level("day")) == (2, 2, 0)
    assert peaks(work.table(table.format(""), site, head=head).level("day")) == (2, 1, 1)


def test_runs_are_not_pushed_out_of_the_window(work):
    project = work.table(HEAD + rows(4, "50 11 * * 1,5m"))
    found = project.level("day", duration="12h")
    assert peaks(found) == (4, 2, 2)
    assert found.comparison.after.slices.starts.sum() == 4


def test_runs_are_not_pushed_onto_a_peak_just_past_the_window(work):
    table = f"{HEAD},pinned" + rows(2, "50 23 * * *,10m") + rows(5, "0 0 * * 2,1h,yes", "tuesday")
    assert peaks(work.table(table).level("day")) == (2, 2, 0)
    assert peaks(work.table(table.replace("* * 2", "* * 3")).level("day")) == (2, 1, 1)


def test_a_run_that_a_clock_change_moves_stays(work):
    project = work.table(HEAD + rows(2, "0 2 * * *,10m"), head='timezone = "America/New_York"')
    assert project.level("day", start="2027-03-14").unmovable == {"moved by a clock change": 2}
    assert peaks(project.level("day", start="2027-03-15")) == (2, 1, 1)


def test_a_wrong_respelling_is_caught_by_the_build(work, monkeypatch):
    monkeypatch.setattr("slicecast.api.moves.later_schedule", lambda *_: "0 9 * * *")
    assert peaks(work.table(HEAD + rows(2, "0 2 * * *,10m")).level("day")) == (2, 2, 0)


def test_a_move_names_the_line_to_edit(work):
    work.write("crontab", "# night\n0 2 * * * sleep 60 && backup.sh\n0 7 * * * report.sh\n")
    project = work.project(
        """\
        [[sources]]
        path = "crontab"
        [[overrides]]
        where = { name = "report.sh" }
        set = { schedule = "1 2 * * *" }
        [[jobs]]
        name = "once"
        at = 2027-03-01T02:01:00
        [[jobs]]
        name = "wall"
        schedule = "1 2 * * *"
        pinned = true
        """
    )
    expected = [
        ["backup.sh", "crontab", 2, 60, "0 2 * * *", "1 2 * * *", "schedule"],
        ["report.sh", "slicecast.toml", 6, 60, "1 2 * * *", "2 2 * * *", "schedule"],
        ["once", "slicecast.toml", 9, 60, "2027-03-01T02:01:00", "2027-03-01T02:02:00", "at"],
    ]
    for move in expected:
        assert project.level("day", max_shift="1m", where={"name": move[0]}).moves.to_numpy().tolist() == [move]


def test_the_scenario_moves_those_jobs_and_no_others(work):
    names = ["backup.sh", 'a "quoted\\" [*] name?', "\u202eé\x7f", "a*"]
    work.write("crontab", "0 9 * * * backup.sh\n0 10 * * * backup.sh\n")
    jobs = "".join(f'[[jobs]]\nname = {json.dumps(n)}\nschedule = "0 2 * * *"\n' for n in names)
    text = f'[[sources]]\npath = "crontab"\n{jobs}[[jobs]]\nname = "ab"\nschedule = "0 2 * * *"\npinned = true\n'
    found = work.project(text).level("day")
    assert (*peaks(found), set(found.moves.job)) == (5, 1, 4, set(names))
    written = found.write("moves.toml").read_text()
    for project, scenario in ((work.load(), "moves.toml"), (work.project(text + written), "levelled")):
        tried = project.whatif("day", scenario)
        old, new = (build.runs().set_index("job").start for build in (tried.before, tried.after))
        assert {job: lag.seconds // 60 for job, lag in (new - old).items() if lag} == shifts(found)


def minutely_peak(jobs, moves):
    load = Counter(
        (hour * 60 + minute + moves.get(name, 0) + step) % 1440
        for name, minute, hours, length in jobs
        for hour in hours
        for step in range(length)
    )
    return max(load.values())


def table_of(jobs):
    return HEAD + "".join(f'\n{n},"{m} {",".join(map(str, hours))} * * *",{length}m' for n, m, hours, length in jobs)


@pytest.mark.parametrize("seed", range(4))
def test_every_move_is_needed_whatever_the_order_of_the_jobs(work, seed):
    rng = random.Random(seed)
    hours = [[0], [2], [23], [2, 14], range(24)]
    jobs = [(f"j{n}", rng.choice([0, 0, 15, 50]), rng.choice(hours), rng.choice([1, 7, 20, 90])) for n in range(24)]
    found = work.table(table_of(jobs)).level("day")
    moves = shifts(found)
    assert (found.peak_before, found.peak_after) == (minutely_peak(jobs, {}), minutely_peak(jobs, moves))
    assert moves
    assert all(minutely_peak(jobs, moves | {name: 0}) > found.peak_after for name in moves)
    assert shifts(work.table(table_of(jobs[::-1])).level("day")) == moves


def test_small_estates_come_close_to_the_best_of_all_shifts(work):
    rng, found, best = random.Random(0), [], []
    for _ in range(10):
        jobs = [(f"j{n}", rng.choice([0, 0, 0, 2]), [2], rng.randint(1, 3)) for n in range(5)]
        every = (
            dict(zip([job[0] for job in jobs], each, strict=True)) for each in itertools.product(range(5), repeat=5)
        )
        best.append(min((minutely_peak(jobs, moves), sum(map(bool, moves.values()))) for moves in every))
        found.append(peaks(work.table(table_of(jobs)).level("day", max_shift="4m"))[1:])
    assert [peak for peak, _ in found] == [peak for peak, _ in best]
    assert sum(moves for _, moves in found) <= 1.2 * sum(moves for _, moves in best)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_shift": "30s"}, "max_shift: '30s' is not allowed. Give 1m to 12h"),
        ({"max_shift": 30}, "has no unit"),
        ({"metric": "start"}, "Did you mean 'starts'"),
        ({"metric": "idle"}, "nor a pool that a job needs"),
        ({"where": {"name": "nobody"}}, "No job that 'day' forecasts matches the filter"),
        ({"where": {"hots": "a"}}, "Did you mean 'host'"),
        ({"duration": "101d"}, "covers 101 days; the limit for levelling is 100"),
    ],
)
def test_what_cannot_be_levelled_is_refused(work, options, message):
    with pytest.raises(SlicecastError, match=message):
        work.table(HEAD + rows(2, "0 2 * * *,1m"), "[pools]\nidle = 1").level("day", **options)


def test_the_command_prints_the_moves_in_each_format(work):
    work.table(f"{HEAD},pinned\nwall,0 2 * * *,,yes\n=[red]a,0 2 * * *")
    move = {"job": "=[red]a", "file": "jobs.csv", "line": 3, "shift_seconds": 60, "schedule": "0 2 * * *"}
    assert work.json("level", "day") == {
        "metric": "peak_running",
        "peak_before": 2,
        "peak_after": 1,
        "assumed_durations": 2,
        "unmovable": {"pinned": 1},
        "moves": [move | {"new_schedule": "1 2 * * *", "key": "schedule"}],
    }
    listed = work.run("level", "day", "--format", "csv").stdout.splitlines()
    assert listed[1:] == ["'=[red]a,jobs.csv,3,60,0 2 * * *,1 2 * * *,schedule"]
    shown = work.run("level", "day")
    assert "Moving 1 job lowers the peak running from 2 to 1." in shown.stdout
    assert shown.stdout.splitlines()[-1].split("  ")[0] == "=[red]a"
    assert "Assumed duration of 1m for 2 jobs" in shown.stderr
    assert "Give 1m to 12h" in work.run("level", "day", "--max-shift", "13h", status=2).stderr


def test_the_command_says_what_else_gets_worse(work):
    work.table(
        f"{HEAD},pinned\nw,0 2 * * *,0s,yes\na,0 2 * * *,5m\nb,5 2 * * *,1h,yes",
        forecast='slice = "1m"\nlimits = { peak_running = 1 }',
    )
    assert "With these moves: " in work.run("level", "day", "--metric", "starts").stderr


def test_output_replaces_only_its_own_unedited_scenario(work):
    work.table(HEAD + rows(2, "0 2 * * *,10m"))
    work.run("level", "day", "-o", "moves.toml", "--max-shift", "5m")
    assert "are the same" in work.run("whatif", "day", "moves.toml").stdout
    work.run("level", "day", "-o", "moves.toml", "-o", "report.html", "--where", "name=j*")
    assert (
        work.load().level("day", where={"name": "j*"}).comparison.command
        == "slicecast level day --where 'name=j*' --max-shift 30m"
    )
    assert "lowers the peak running from 2 to 1" in (work.folder / "report.html").read_text()
    work.write("moves.toml", (work.folder / "moves.toml").read_text() + "# agreed with billing\n")
    for name in ("moves.toml", "slicecast.toml", "jobs.csv"):
        content = (work.folder / name).read_bytes()
        assert name in work.run("level", "day", "-o", name, status=1).stderr
        assert (work.folder / name).read_bytes() == content


def test_the_cron_jobs_of_prow_spread_out(shared, work):
    lines = (shared / "samples/estate/k8s-prow-periodics.csv").read_text().splitlines()
    found = work.table("\n".join(line for line in lines if "@every" not in line)).level(
        "day", metric="starts", slice="1m"
    )
    assert found.peak_after <= 3 < 30 < found.peak_before


def test_the_manual_shows_real_output(work):
    page = (Path(__file__).parents[2] / "docs/levelling.md").read_text()
    crontab, console = (re.search(rf"(?s)```{kind}\n(.*?)```", page)[1] for kind in ("cron", "console"))
    work.crontab(crontab, 'defaults = { duration = "10m" }', name="night.cron")
    command, _, output = console.partition("\n")
    assert work.run(*command.split()[2:]).stdout == output
    examples = re.findall(r"\| `(\w+)` \| `(.*)` \| (\d+)m \| `(.*)` \|", page)
    assert [later_schedule(old, dialect, int(by)) for dialect, old, by, _ in examples] == [e[3] for e in examples] != []


def test_a_drop_in_is_the_place_to_edit_and_a_linked_line_stays(work):
    work.write("units/b.timer", "[Timer]\nOnCalendar=hourly\n")
    work.write("units/b.timer.d/o.conf", "[Timer]\nOnCalendar=\nOnCalendar=02:00\n")
    shared = work.write("shared.cron", "0 2 * * * sync.sh\n")
    for host in ("a", "b"):
        (work.folder / f"{host}.cron").symlink_to(shared)
    found = work.project('[[sources]]\npath = "units"\n[[sources]]\npath = "{host}.cron"').level("day")
    assert found.moves[["file", "line"]].to_numpy().tolist() == [["units/b.timer.d/o.conf", 3]]
    assert found.unmovable == {"on a line that other hosts share": 3}
