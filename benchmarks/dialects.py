"""The same estate in each dialect against `cron`, and reading CronJobs against only parsing their YAML."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import yaml

import slicecast
from benchmarks import process
from benchmarks.estates import KINDS, usual_schedule, write_estate
from slicecast.schedules.fields import WEEKDAY_NAMES


def numbers(field: str, lo: int, hi: int) -> list[int]:
    values = []
    for item in field.split(","):
        span, _, step = item.partition("/")
        first, _, last = (f"{lo}-{hi}" if span == "*" else span).partition("-")
        values += range(int(first), int(last or first) + 1, int(step or 1))
    return values


def respell(dialect: str, schedule: str) -> str:
    minute, hour, day, month, weekday = schedule.split()
    names = ",".join(WEEKDAY_NAMES[n][:3].upper() for n in numbers(weekday, 0, 6)) if weekday != "*" else ""
    days = f"? {month} {names}" if names else f"{day} {month} ?"
    if dialect == "systemd":
        return f"{names} *-*-{day.replace('-', '..')} {hour.replace('-', '..')}:{minute}".replace("*/", "0/").strip()
    if dialect == "rrule":
        parts = {"BYMINUTE": numbers(minute, 0, 59), "BYHOUR": numbers(hour, 0, 23)}
        parts |= {"BYMONTHDAY": numbers(day, 1, 31) * (day != "*"), "BYDAY": [n[:2] for n in names.split(",") if n]}
        return "RRULE:FREQ=DAILY" + "".join(f";{k}={','.join(map(str, v))}" for k, v in parts.items() if v)
    forms = {
        "quartz": f"0 {minute} {hour} {days}",
        "spring": f"0 {schedule}",
        "eventbridge": f"cron({minute} {hour} {days} *)",
    }
    return forms.get(dialect, schedule)


def builds() -> None:
    dialects = (
        "cron",
        "kubernetes",
        "quartz",
        "spring",
        "systemd",
        "croniter",
        "airflow",
        "eventbridge",
        "github",
        "rrule",
    )
    for title, schedule in KINDS.items():
        print(f"{title}: 100,000 jobs")
        seconds = []
        for dialect in dialects:
            with tempfile.TemporaryDirectory() as name:
                write_estate(Path(name), 100_000, lambda rng, d=dialect, s=schedule: respell(d, s(rng)), dialect)
                seconds.append(process.slicecast(Path(name), "build", repeats=3).seconds)
            print(f"  {dialect:12} {seconds[-1]:5.2f} s  {seconds[-1] / seconds[0]:.2f} times")


def cron_job(number: int, rng: random.Random) -> dict[str, object]:
    container = {
        "name": "main",
        "image": f"registry.example/job-{number}:1.0",
        "args": ["run", "--shard", str(number)],
        "resources": {"requests": {"cpu": f"{rng.randrange(1, 20) * 100}m", "memory": f"{rng.randrange(1, 9)}Gi"}},
    }
    return {
        "apiVersion": "batch/v1",
        "kind": "CronJob",
        "metadata": {
            "name": f"job-{number}",
            "namespace": f"team-{number % 40}",
            "labels": {"app": f"app-{number % 300}"},
        },
        "spec": {
            "schedule": usual_schedule(rng),
            "concurrencyPolicy": "Forbid",
            "jobTemplate": {"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}},
        },
    }


def median_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def reading() -> None:
    rng = random.Random(0)
    text = yaml.dump_all((cron_job(number, rng) for number in range(10_000)), Dumper=yaml.CSafeDumper)
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "jobs.yaml").write_text(text)
        (Path(name) / "slicecast.toml").write_text('timezone = "UTC"\n[[sources]]\npath = "jobs.yaml"\n')
        ours = median_seconds(lambda: slicecast.load(name).jobs())
    theirs = median_seconds(lambda: list(yaml.load_all(text, yaml.CSafeLoader)))
    print(f"10,000 CronJobs: the C loader {theirs:.2f} s, load().jobs() {ours:.2f} s, {ours / theirs:.2f} times")


if __name__ == "__main__":
    builds()
    reading()
