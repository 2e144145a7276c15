"""Random batches that mix all the job keys and rules, against the step-by-step oracle."""

import json
import os
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest

from slicecast.simulation import loop
from tests.analysis import test_load
from tests.batch_oracle import DAY, Batch

BEGIN = datetime(2027, 2, 27, tzinfo=UTC)  # two days before the window
POOLS = {"db": 2, "cpu": 1, "s2/db": 1, "net": float("inf")}
SEEDS = int(os.environ.get("ORACLE_SEEDS", "160"))
GROUPS = {"etl": ["h1", "h2"]}
EVENTS = ["e1", "e2", "all-done"]


def random_job(rng, name, earlier, repeating):
    def sometimes(chance, **keys):
        return keys if rng.random() < chance else {}

    def some(options):
        return rng.sample(options, min(len(options), rng.choice([1, 1, 2])))

    def event(*suffixes):
        return rng.choice(EVENTS) + rng.choice(["", "", *suffixes])

    job = {
        "name": name,
        "duration": rng.choice([0, 0, 10, 30, 60, 90, 200, 700]),
        "host": rng.choice(["h1", "h2", "h3", "etl"]),
        "server": rng.choice(["s1", "s1", "s2"]),
        "overlap": rng.choice(["allow", "allow", "skip", "queue", "latest", "replace"]),
        "missed": rng.choice(["wait", "skip", "latest"]),
        "critical": rng.random() < 0.2,
        "priority": rng.choice([0, 0, 1, -1]),
        # A negative one is a time of day.
        **sometimes(0.6, start_by=rng.choice([0, 30, 120, 400, -180, -600])),
        **sometimes(0.6, needs={pool: rng.choice([1, 1, 0.5, 0.05, 2]) for pool in some(["db", "cpu", "net"])}),
        **sometimes(0.2, locks={"ledger": rng.choice(["shared", "exclusive"])}),
        **sometimes(0.1, fails=True),
        **sometimes(0.2, confirm=True),
        **sometimes(0.1, target_host="h3"),
        **sometimes(0.35, adds=[event("@next")]),
        **sometimes(0.15, deletes=[event("@any", "@previous")]),
        **sometimes(
            0.2,
            waits_for=[
                "|".join(event("@any", "@previous") for _ in range(rng.choice([1, 2])))
                for _ in range(rng.choice([1, 2]))
            ],
        ),
    }
    if earlier:
        job |= sometimes(0.3, **{rng.choice(["after", "after", "after_if_scheduled", "ordered_by"]): some(earlier)})
        job |= sometimes(0.3, look_back=rng.choice([30, 600]))
    if earlier and rng.random() < 0.3:
        job["triggered_by"] = some(earlier)
    else:
        job |= {
            "minutes": sorted(rng.sample(range(0, 300, 30), rng.choice([1, 1, 2, 4]))),
            "every_days": rng.choice([1, 1, 1, 2]),
        }
    if repeating.intersection(job.get("triggered_by", ())):
        repeating.add(name)
    elif rng.random() < 0.15:
        job["repeat"] = {
            "every": rng.choice([0, 20, 60]),
            "from": rng.choice(["start", "end"]),
            "times": rng.randint(1, 3),
        }
        repeating.add(name)
    return job


def random_batch(seed):
    rng, jobs, repeating = random.Random(seed), [], set()
    for name in rng.sample("abcdefghijkl", rng.randint(3, 8)):
        jobs.append(random_job(rng, name, [job["name"] for job in jobs], repeating))
    rules = [random_rule(rng, jobs) for _ in range(rng.choice([0, 1, 3, 6]))]
    # A second move of a day would make the product begin earlier than the oracle does.
    far = [rule for rule in rules if rule.get("shift") == 1500 or "immediately" in rule]
    rules = [rule for rule in rules if not any(rule is other for other in far[1:])]
    for _ in range(seed % 2 * 3):
        # As in Control-M: an event that is named for the one job that adds it, and is often deleted once it has served.
        adding, waiting = rng.choice(jobs), rng.choice(jobs)
        event, waiting["server"] = [f"{adding['name']}-ok"], adding["server"]
        for job, key in [(adding, "adds"), (waiting, "waits_for"), (waiting, "deletes")][: rng.choice([2, 3])]:
            job[key] = sorted({*job.get(key, []), *event})
    return jobs, rules


def random_rule(rng, jobs):
    def time(*keys):
        """Of each day or, if dated, of the window's. Each further key is somewhat later."""
        dated, start = rng.random() < 0.5, rng.choice([*range(0, 300, 30), 1380])
        times = [start, start + rng.choice([30, 150])]
        moved = {"days": 1} if not dated and rng.random() < 0.2 else {}
        return (
            {key: each + 2 * DAY if dated else each % DAY for key, each in zip(keys, times, strict=False)}
            | {"dated": dated}
            | moved
        )

    def way(*amounts):
        return {rng.choice(["set", "increase", "decrease"]): rng.choice(amounts)}

    place = rng.choice([{"host": "h1"}, {"host": "h2"}, {"host": "h3"}, {"host": "etl"}, {"server": "s1"}])
    frame = rng.choice(
        [{"between": [60, 240]}, {"between": [1320, 90]}, {"shift": 30}, {"shift": 1500}, {"immediately": True}]
    )
    kinds = {
        "downtime": place | time("from", "to") | {"running": rng.choice(["interrupt", "finish"])},
        "pool": {"pool": rng.choice(list(POOLS)), **way(0, 1, 1, 3), **time("at", "until")},
        "runtime": rng.choice([way(0, 20, 100), {"increase": "100%"}]),
        "time-frame": frame,
        "event": {"event": rng.choice(EVENTS), "action": rng.choice(["add", "add", "delete"]), **time("at")}
        | rng.choice([{}, {"server": "s1"}]),
        "force-ok": time("at"),
        "confirm": rng.choice([time("at"), time("at"), {"at": "never"}, {"at": "due"}]),
        "priority": rng.choice([{"priority": 5}, {"critical": True}, {"priority": -5, "critical": False}]),
        "skip": {"successors": rng.choice(["continue", "block"])},
    }
    kind = rng.choice([*kinds, "downtime", "downtime", "pool", "force-ok"])
    rule = {"kind": kind, **kinds[kind]} | (
        {"dates": rng.choice([[2], [1, 3], [0, 2, 4]])} if rng.random() < 0.3 else {}
    )
    if kind == "pool" and rule["dated"] and "set" not in rule and rng.random() < 0.5:
        del rule["until"]
    names = [job["name"] for job in rng.sample(jobs, rng.choice([1, 2, 3]))]
    return rule if kind in ("downtime", "pool", "event") else rule | {"names": names}


def moment(minutes):
    return BEGIN + timedelta(minutes=minutes)


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {toml(each)}" for key, each in value.items()) + " }"
    return json.dumps(value).replace("Infinity", "inf")


def project_text(jobs, rules):
    lines = [f'timezone = "UTC"\nglobal_events = "all*"\npools = {toml(POOLS)}\nhost_groups = {toml(GROUPS)}']
    for job in jobs:
        keys = {key: value for key, value in job.items() if key not in ("minutes", "every_days")}
        keys |= {
            key: f"{job[key]}m" if job[key] >= 0 else f"{-job[key] // 60:02}:00"
            for key in job.keys() & {"duration", "look_back", "start_by"}
        }
        if "repeat" in job:
            keys["repeat"] = job["repeat"] | {"every": f"{job['repeat']['every']}m"}
        if "minutes" in job:
            days = "*" if job["every_days"] == 1 else "1,3,5,27"
            keys["schedule"] = [f"{minute % 60} {minute // 60} {days} * *" for minute in job["minutes"]]
        lines += ["[[jobs]]", *(f"{key} = {toml(value)}" for key, value in keys.items())]
    return "\n".join([*lines, *(rule_text(rule, number) for number, rule in enumerate(rules))])


def rule_text(rule, number):
    def clock(minutes):
        return f"{minutes // 60:02}:{minutes % 60:02}"

    keys = {key: value for key, value in rule.items() if key not in ("dated", "dates", "names", "host")}
    for key in rule.keys() & {"at", "until", "from", "to"}:
        if not isinstance(rule[key], str):
            keys[key] = moment(rule[key]).isoformat() if rule["dated"] else clock(rule[key])
    for key in rule.keys() & {"shift", *(("set", "increase", "decrease") if rule["kind"] == "runtime" else ())}:
        keys[key] = rule[key] if rule[key] == "100%" else f"{rule[key]}m"
    keys |= {"between": list(map(clock, rule["between"]))} if "between" in rule else {}
    keys |= {"where": {"name": rule["names"]}} if "names" in rule else {}
    if rule["kind"] == "downtime":
        keys["where"] = {"server": keys.pop("server")} if "server" in rule else {"host": rule["host"]}
    if rule["kind"] == "pool":
        keys |= dict(zip(("pool", "server"), rule["pool"].split("/")[::-1], strict=False))
    lines = ["[[rules]]", *(f"{key} = {toml(value)}" for key, value in keys.items())]
    if "dates" in rule:
        dates = [str(moment(day * DAY).date()) for day in rule["dates"]]
        lines += [f'calendar = "c{number}"', f"[calendars.c{number}]", f"dates = {toml(dates)}"]
    return "\n".join(lines)


def listed(build):
    def minutes(column):
        return [-1 if pd.isna(time) else (time - BEGIN) // timedelta(minutes=1) for time in column]

    runs = build.runs(due=True)
    days = [(day - BEGIN.date()).days for day in runs.order_date]
    return sorted(
        zip(
            runs.job,
            days,
            minutes(runs.due),
            minutes(runs.start),
            minutes(runs.end),
            runs.status,
            runs.forced_ok,
            strict=True,
        )
    )


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_run_equals_the_oracle(work, seed, monkeypatch):
    monkeypatch.setattr(loop, "MOST_QUEUES_TRIED", [12, 0, 1][seed % 3])
    jobs, rules = random_batch(seed)
    work.project(head=project_text(jobs, rules)).build("day", slice="30m")
    build, batch = work.load().stored("day"), Batch(jobs, POOLS, rules, GROUPS, days=6)
    expected = [
        (
            run.name,
            run.day,
            run.due,
            *((-1, -1) if run.start is None else (run.start, run.end)),
            run.status,
            run.start is not None and run.counts_from is not None,
        )
        for run in batch.runs
        if 2 * DAY <= run.due < 3 * DAY
    ]
    assert listed(build) == sorted(expected)

    started = [run for run in batch.runs if run.start is not None]
    for place, row in enumerate(build.slices.itertuples()):
        minutes = range(2 * DAY + 30 * place, 2 * DAY + 30 * place + 30, 10)
        running = [[run for run in started if run.start <= minute < run.end] for minute in minutes]
        held = [
            sum(
                run.ready is not None and run.ready <= minute < (run.end if run.start is None else run.start)
                for run in batch.runs
                if run.end is not None
            )
            for minute in minutes
        ]
        assert (row.peak_running, row.peak_waiting) == (max(map(len, running)), max(held))
        for pool, peak in row.pools.items():
            assert peak == float(max(sum(batch.needs(run.job).get(pool, 0) for run in runs) for runs in running))
            assert peak <= POOLS[pool] or any(rule.get("pool") == pool for rule in rules)


@pytest.mark.parametrize("seed", range(SEEDS // 20))
def test_a_backlog_starts_the_same_runs_as_trying_every_queue(work, seed, monkeypatch):
    rng = random.Random(seed)
    rows = (
        f"j{n},{rng.randrange(0, 60, 10)} {rng.randrange(4)} * * *,{rng.randrange(0, 90, 10)}m,{rng.random() < 0.05},"
        f"{rng.randrange(3)},{rng.choice(['', '', '2h'])},"
        f'"a={rng.randint(1, 6) / 2}, {rng.choice("bc")}={rng.randint(0, 4)}",k{rng.randrange(40)}=exclusive'
        for n in range(150)
    )
    table = "name,schedule,duration,critical,priority,start_by,needs,locks\n" + "\n".join(rows)
    resized = '[[rules]]\nkind = "pool"\npool = "a"\nset = 2\nat = "02:30"\nuntil = "04:00"'
    project = work.table(table, f"[pools]\na = 12\nb = 6\nc = 7\n{resized}")
    with_backlogs = listed(project.build("day"))
    monkeypatch.setattr(loop, "MOST_QUEUES_TRIED", 1000)
    assert with_backlogs == listed(project.build("day"))
    assert sum(start > due for _, _, due, start, *_ in with_backlogs) > 60


def test_the_random_batches_reach_every_status():
    batches = (Batch(*(random_batch(seed)[0], POOLS, random_batch(seed)[1], GROUPS), days=3) for seed in range(60))
    statuses = Counter(run.status for batch in batches for run in batch.runs)
    assert all(statuses[status] >= 3 for status in ("ok", "failed", "interrupted", "replaced", "skipped", "blocked"))


@pytest.mark.parametrize("seed", range(15))
def test_neither_the_order_of_jobs_nor_a_filter_changes_a_run(work, seed):
    jobs, rules = random_batch(seed)
    runs = listed(work.project(head=project_text(jobs, rules)).build("day"))
    project = work.project(head=project_text(jobs[::-1], rules))
    assert listed(project.build("day")) == runs
    shown = [job["name"] for job in jobs[::2]]
    assert listed(project.build("day", where={"name": shown})) == [run for run in runs if run[0] in shown]


@pytest.mark.parametrize("seed", range(13))
def test_a_job_gives_the_same_runs_on_the_array_path_and_in_the_loop(work, seed):
    rng, (zone, change) = random.Random(seed), test_load.CHANGES[seed]
    start = int(datetime.fromisoformat(change).timestamp()) - 50_000
    jobs = [
        test_load.random_job(rng, f"job-{n}", zone, start, start + 200_000) | {"needs": "wide=1", "fails": n == 0}
        for n in range(6)
    ]
    builds = [
        work.project(
            "".join(map(test_load.as_toml, jobs)), head=f'timezone = "{zone}"\npools = {{ wide = {size} }}'
        ).build("day", start=test_load.iso(start), end=test_load.iso(start + 200_000))
        for size in ("inf", 1_000_000)
    ]
    assert [build.outlook.plan.looped.tolist() for build in builds] == [[False] * 6, [True] * 6]
    pd.testing.assert_frame_equal(builds[0].runs(running=True), builds[1].runs(running=True))
    pd.testing.assert_frame_equal(builds[0].slices, builds[1].slices)
