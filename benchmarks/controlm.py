"""One estate as Control-M's JSON, as its XML and as a CSV table: `slicecast build` on each, side by side."""

import csv
import json
import random
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

import click

import slicecast
from benchmarks import process

FOLDER_SIZE, POOLS = 10, 20
MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
PROJECT = """\
timezone = "UTC"
day_start = "06:00"
default_duration = "5m"
[[sources]]
path = "{path}"
first_weekday = "mon"
[pools]
{pools}
[calendars.BANK]
weekdays = ["mon-fri"]
except_dates = [2027-03-26, 2027-03-29]
[calendars.weekdays]
weekdays = ["mon-fri"]
[calendars.first]
of = "BANK"
nth_of_month = [1]
[forecasts.ahead]
slice = "15m"
start = 2027-03-01
duration = "{duration}"
"""
# By the table's calendar: the share of folders, JSON's When, and XML's attributes.
RULES = {
    "": (55, {"WeekDays": ["NONE"], "MonthDays": ["ALL"], "DaysRelation": "OR"}, 'DAYS="ALL"'),
    "weekdays": (25, {"WeekDays": ["MON", "TUE", "WED", "THU", "FRI"]}, 'WEEKDAYS="1,2,3,4,5"'),
    "BANK": (15, {"MonthDaysCalendar": "BANK"}, 'DAYSCAL="BANK"'),
    "first": (5, {"MonthDays": ["D1"], "MonthDaysCalendar": "BANK"}, 'DAYS="D1" DAYSCAL="BANK"'),
}
# What a real export writes on every job, whether it matters or not.
XML_PADDING = (
    'CREATED_BY="admin" CRITICAL="0" TASKTYPE="Command" CYCLIC="0" INTERVAL="00001M" CONFIRM="0" RETRO="0" MAXWAIT="0" '
    'MAXRERUN="0" AUTOARCH="1" MAXDAYS="0" MAXRUNS="0" DAYS_AND_OR="O" SHIFT="Ignore Job" SHIFTNUM="+00" SYSDB="1" '
    'IND_CYCLIC="S" CREATION_USER="admin" CREATION_DATE="20250101" CREATION_TIME="120000" APPL_TYPE="OS" '
    'RULE_BASED_CALENDAR_RELATIONSHIP="O" MULTY_AGENT="N" USE_INSTREAM_JCL="N" VERSION_SERIAL="1" CYCLIC_TOLERANCE="0" '
    'CYCLIC_TYPE="C" END_FOLDER="N" '
) + " ".join(f'{month}="1"' for month in MONTHS)


class Job(NamedTuple):
    folder: str
    name: str
    host: str
    application: str
    rule: str
    minute: int  # of the day
    waits: str
    adds: str
    pool: str

    @property
    def command(self) -> str:
        return f"/opt/batch/{self.name}.sh --date %%ODATE"


def estate(size: int, *, linked: bool) -> list[list[Job]]:
    """Linked, each folder is a chain of events, and one job in five needs a pool."""
    rng, folders = random.Random(size), []
    for number in range(size // FOLDER_SIZE):
        folder, application, minute = f"F{number:05}", f"app-{rng.randrange(40)}", (360 + rng.randrange(240) * 5) % 1440
        (rule,) = rng.choices(list(RULES), [share for share, *_ in RULES.values()])
        events = ["", *(f"{folder}-{step}-OK" * linked for step in range(FOLDER_SIZE - 1)), ""]
        pools = [f"P{rng.randrange(POOLS)}" * (linked and rng.random() < 0.2) for _ in range(FOLDER_SIZE)]
        folders.append(
            [
                Job(
                    folder,
                    f"{folder}_J{n}",
                    f"host-{rng.randrange(500)}",
                    application,
                    rule,
                    minute,
                    *events[n : n + 2],
                    pool,
                )
                for n, pool in enumerate(pools)
            ]
        )
    return folders


def write_csv(path: Path, folders: list[list[Job]]) -> None:
    header = "name,folder,server,host,application,owner,schedule,calendar,start_by,waits_for,deletes,adds,needs,command"
    rows = [
        (
            *(f"{job.folder}/{job.name}", job.folder, "main", job.host, job.application, "batch"),
            *(f"{job.minute % 60} {job.minute // 60} * * *", job.rule, "05:59:59"),
            *(job.waits, job.waits, job.adds, job.pool and f"{job.pool}=1", job.command),
        )
        for jobs in folders
        for job in jobs
    ]
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([header.split(","), *rows])


def write_json(path: Path, folders: list[list[Job]]) -> None:
    def written(job: Job) -> dict[str, object]:
        events = (("WaitForEvents", job.waits), ("DeleteEvents", job.waits), ("AddEvents", job.adds))
        return {
            "Type": "Job:Command",
            "Host": job.host,
            "CreatedBy": "admin",
            "RunAs": "batch",
            "Application": job.application,
            "Command": job.command,
            "When": RULES[job.rule][1] | {"FromTime": f"{job.minute // 60:02}{job.minute % 60:02}"},
            **{kind: {"Type": kind, "Events": [{"Event": event}]} for kind, event in events if event},
            **({job.pool: {"Type": "Resource:Pool", "Quantity": "1"}} if job.pool else {}),
        }

    head = {"Type": "SimpleFolder", "ControlmServer": "main"}
    document = {jobs[0].folder: head | {job.name: written(job) for job in jobs} for jobs in folders}
    path.write_text(json.dumps(document, indent=2))


def write_xml(path: Path, folders: list[list[Job]]) -> None:
    lines = ['<?xml version="1.0" encoding="utf-8"?>', "<DEFTABLE>"]
    for jobs in folders:
        lines.append(f'  <FOLDER DATACENTER="main" FOLDER_NAME="{jobs[0].folder}" FOLDER_ORDER_METHOD="SYSTEM">')
        for job in jobs:
            lines.append(
                f'    <JOB JOBNAME="{job.name}" APPLICATION="{job.application}" NODEID="{job.host}" RUN_AS="batch" '
                f'CMDLINE={quoteattr(job.command)} TIMEFROM="{job.minute // 60:02}{job.minute % 60:02}" '
                f'{RULES[job.rule][2]} PARENT_FOLDER="{job.folder}" {XML_PADDING}>'
            )
            parts = (
                ("INCOND", job.waits, 'ODATE="ODAT" AND_OR="A"'),
                ("QUANTITATIVE", job.pool, 'QUANT="1" ONFAIL="R" ONOK="R"'),
                ("OUTCOND", job.waits, 'ODATE="ODAT" SIGN="-"'),
                ("OUTCOND", job.adds, 'ODATE="ODAT" SIGN="+"'),
            )
            lines += [*(f'      <{tag} NAME="{name}" {rest} />' for tag, name, rest in parts if name), "    </JOB>"]
        lines.append("  </FOLDER>")
    path.write_text("\n".join([*lines, "</DEFTABLE>"]))


WRITERS = {"csv": write_csv, "json": write_json, "xml": write_xml}
CASES = (("Chains of events, with pools", True, "1d"), ("No job waits", False, "30d"), ("No job waits", False, "1d"))


def write_project(folder: Path, kind: str, folders: list[list[Job]], duration: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    WRITERS[kind](folder / f"jobs.{kind}", folders)
    pools = "\n".join(f"P{pool} = {max(len(folders) // 1000, 1)}" for pool in range(POOLS))
    (folder / "slicecast.toml").write_text(PROJECT.format(path=f"jobs.{kind}", pools=pools, duration=duration))


@click.command()
@click.option("--jobs", "size", default=60_000, show_default=True)
@click.option("--repeats", default=3, show_default=True)
def main(size: int, repeats: int) -> None:
    for title, linked, duration in CASES:
        with tempfile.TemporaryDirectory() as name:
            folders, places = estate(size, linked=linked), {kind: Path(name, kind) for kind in WRITERS}
            for kind, place in places.items():
                write_project(place, kind, folders, duration)
            # In turns, so that a busy spell of the machine falls on all three.
            rounds = [
                [process.slicecast(place, "build", repeats=1) for place in places.values()] for _ in range(repeats)
            ]
            table, *exports = (slicecast.load(place).stored("ahead").slices for place in places.values())
            if not all(map(table.equals, exports)):
                raise click.ClickException("The three forecasts differ.")
            print(f"{title}: {size:,} jobs, {table.starts.sum():,} runs in {duration}")
            seconds = [statistics.median(cost.seconds for cost in costs) for costs in zip(*rounds, strict=True)]
            for (kind, place), taken, cost in zip(places.items(), seconds, rounds[0], strict=True):
                print(
                    f"  {kind:4}  {(place / f'jobs.{kind}').stat().st_size / 1e6:3.0f} MB file  {taken:6.2f} s  "
                    f"{cost.megabytes:4.0f} MB  {taken / seconds[0]:.2f} times the table's time"
                )


if __name__ == "__main__":
    main()
