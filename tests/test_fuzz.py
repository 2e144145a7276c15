"""Valid inputs, mangled. Each must give a result or the product's own error."""

import os
import random
import re
from contextlib import suppress

import pytest

import slicecast
from slicecast.api.quiet import parse_hours
from slicecast.model.durations import parse_span
from slicecast.model.forecast import parse_start
from slicecast.model.keys import JOB_KEYS
from slicecast.model.moments import parse_near_moment
from slicecast.model.rules import parse_change, parse_shift, parse_time
from slicecast.report.impact import parse_tolerance
from tests.conftest import NOW

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
ODD = [
    *"019*?/-,;:.#=@%~LWHTZ+()[]{}'\" \t\né²٣\u2028",
    *["", "\\\\", "24", "31", "60", "99", "366", "999999999999", "-1", "1e9", "inf", "nan", "0s", "10y", "true"],
    *["9999-12-31", "0001-01-01", "1970-01-01", "2199-12-31", "24:00", "00:00"],
]
SCHEDULES = {
    "cron": ["*/5 2-4,22 1,15 jan-jun mon-fri", "@every 1h30m", "0 0 L * 5#2", "10~20 3 * * *; @weekly"],
    "kubernetes": ["CRON_TZ=Asia/Tokyo 0 9/2 * * ?", "@every 90s"],
    "quartz": ["0 15 10 LW * ? 2027-2030", "0/20 0 12 ? * 6L", "0 0 0 L-3 * ?"],
    "spring": ["0 0 */2 15W * MON#1"],
    "systemd": ["Mon..Fri *-*~03 10:00/15:30 Europe/Paris", "2027-03-01..10 6,18:00", "quarterly"],
    "croniter": ["H(0-29)/10 H * * L5"],
    "airflow": ["@daily", "1 day, 2:00:00"],
    "eventbridge": ["cron(0 12 ? * 2#1 *)", "rate(5 minutes)", "at(2027-03-01T10:00:00)"],
    "github": ["*/2 * * * 1-5"],
    "rrule": [
        "DTSTART;TZID=Europe/Paris:20270101T023000 RRULE:FREQ=MONTHLY;INTERVAL=2;BYDAY=-1FR,2MO;BYSETPOS=1;COUNT=9",
        "DTSTART:20270301T000000Z RRULE:FREQ=HOURLY;INTERVAL=5;UNTIL=20270401T000000Z EXDATE:20270301T050000Z",
    ],
}
FILES = {
    "cron.d/a": "CRON_TZ=Asia/Tokyo\nRANDOM_DELAY=5\n0 2 * * 1-5 root cd /x; sleep 40; flock -n /l nice a.sh -v\n"
    "@reboot root b",
    "a.timer": "[Timer]\nOnCalendar=Mon *-*-* 02:00\nOnUnitActiveSec=1h 30min\nRandomizedDelaySec=5m\nPersistent=true",
    "a.yaml": "apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: a}\nspec: {schedule: 0 2 * * *, "
    "startingDeadlineSeconds: 60, jobTemplate: {spec: {parallelism: 2, template: {spec: {containers: "
    "[{resources: {requests: {cpu: 500m, memory: 2Gi}}}]}}}}}",
    "a.csv": "name,schedule,duration,at,active_until,repeat,start_by\na,0 2 * * *,1h,,2027-04-01,every=1h,06:00\n"
    "b,,90s,2027-03-01 10:00",
}
PROJECT = """timezone = "Europe/London"
day_start = "06:00"
pools = { db = 2 }
history = { path = "runs.csv", periods = ["c"] }
calendars.c = { weekdays = ["mon-fri"], nth_of_month = [1, -1], except_dates = [2027-03-02] }
services.s = { jobs = "b", deadline = "05:00", days = 0 }
jobs = [
  { name = "a", schedule = "0 22 * * *", duration = "1h", needs = "db=1", host = "h", confirm = true, jitter = "5m" },
  { name = "b", triggered_by = "a", waits_for = "e@previous", fails = true, repeat = { every = "10m", times = 2 } },
]
forecasts.day = { start = "2027-03-01", duration = "1d", slice = "1h", quiet_window = "1h", limits = { starts = 1 } }
scenarios.s.rules = [
  { kind = "pool", pool = "db", increase = 1, at = "08:00", until = "18:00", calendar = "c", days = 0 },
  { kind = "runtime", where = { name = "a" }, increase = "20%" },
  { kind = "time-frame", shift = "-30m" },
  { kind = "time-frame", between = ["22:00", "02:00"] },
  { kind = "event", event = "e", at = "23:00", order_date = 2027-03-01, days = 1 },
  { kind = "force-ok", at = 2027-03-01T23:59:00 },
  { kind = "confirm", at = "23:10" },
  { kind = "downtime", where = { host = "h" }, from = 2027-03-01T23:30:00, to = "01:00" },
]
"""
RUNS = """job,start,end,status
a,2027-02-01 22:00,2027-02-01 23:10,ok
b,1803085200,1803085800,0
a,2027-03-01 22:00,,running"""


def mangled(rng, text):
    words = re.findall(r"\d+|[A-Za-z]+|(?s:.)", text)
    for _ in range(rng.choice([1, 1, 2, 3])):
        place = rng.randrange(len(words))
        words[place] = rng.choice([rng.choice(ODD), rng.choice(words), words[place] + rng.choice(ODD), ""])
    return "".join(words)


def with_another_value(rng, text):
    """Still TOML, so that the change gets past its parser."""
    value = rng.choice(list(re.finditer(r'(?<== )(?:"[^"]*"|[\w:-]+)|(?<=\[)"[^"]*"', text)))
    other = rng.choice(
        [*(f'"{word}"' for word in ODD if word.isprintable() and word != '"'), "0", "-1", "366", "[]", "{}"]
    )
    new = rng.choice([other, other, '"' + mangled(rng, value[0].strip('"') or " ").replace('"', "") + '"'])
    return text[: value.start()] + new + text[value.end() :]


def test_values():
    texts = ["1h30m", "2 days, 01:30:00", "P1DT2H", "2027-03-07T14:30:00+01:00", "7 Mar 2027 2pm", "+1mo", "20%"]
    texts += ["22:00-06:00", "db=1, cpu=0.5", "every=10m, from=end, times=5", "a|b@next, c", "Europe/Paris", "-30m"]
    parsers = {
        parse_span,
        parse_near_moment,
        parse_start,
        parse_time,
        parse_change,
        parse_shift,
        parse_hours,
        parse_tolerance,
    }
    rng, results = random.Random(0), 0
    for text in (mangled(rng, rng.choice(texts)) for _ in range(10 * ROUNDS)):
        for parse in (parsers | set(JOB_KEYS.values())) - {str}:
            with suppress(slicecast.SlicecastError):
                parse(text)
                results += 1
    assert results > 5 * ROUNDS


@pytest.mark.parametrize("dialect", SCHEDULES)
def test_schedules(work, dialect):
    rng = random.Random(dialect)
    schedules = [*SCHEDULES[dialect][:1], *(mangled(rng, rng.choice(SCHEDULES[dialect])) for _ in range(5 * ROUNDS))]
    rows = (f'j{n},{dialect},"{text.replace(chr(34), "")}"' for n, text in enumerate(schedules))
    project = work.table("name,dialect,schedule\n" + "\n".join(rows), 'on_error = "skip"')
    build, jobs = project.build("day", duration="35d", slice="1d"), project.jobs()
    assert 0 < len(jobs) < len(schedules)
    assert all(problem.line > 1 and len(problem.message) < 700 for problem in build.unreadable)


@pytest.mark.parametrize("name", FILES)
def test_files(work, name):
    rng, built = random.Random(name), 0
    for _ in range(ROUNDS):
        work.write(name, mangled(rng, FILES[name]))
        with suppress(slicecast.SlicecastError):
            built += bool(slicecast.preview(name, now=NOW, timezone="UTC", notify=work.notices.append).verdict)
    assert built


def test_the_project_file_and_history(work):
    rng, answered = random.Random(0), 0
    for round_ in range(ROUNDS):
        work.write("slicecast.toml", with_another_value(rng, PROJECT) if round_ % 4 else PROJECT)
        work.write("runs.csv", RUNS if round_ % 4 else mangled(rng, RUNS))
        with suppress(slicecast.SlicecastError):
            project = work.load("2027-03-03")
            found = project.whatif("day", "s")
            answered += bool(found.study(3).verdict and len(found.changes) and found.after.why("b").cause)
            project.build("day")
            project.backtest("day").study(3)
    assert answered >= ROUNDS // 20
