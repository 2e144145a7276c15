"""`whatif` and `windows` on 100,000 jobs, each beside a plain build."""

import tempfile
from pathlib import Path

import click

from benchmarks import process
from benchmarks.estates import END, KINDS, write_estate

OUTAGE = """
[[scenarios.outage.rules]]
kind = "downtime"
where = { host = "host-7" }
from = 2027-03-07T12:00:00
to = 2027-03-07T14:00:00
"""


@click.command()
@click.option("--jobs", "size", default=100_000, show_default=True)
def main(size: int) -> None:
    for title, schedule in KINDS.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_estate(folder, size, schedule)
            project = folder / "slicecast.toml"
            print(f"{title}: {size:,} jobs")
            for days, end, command in (
                (30, END, ("whatif", "month", "outage")),
                (7, "2027-03-08T00:00:00+00:00", ("windows", "month", "--length", "2h")),
            ):
                project.write_text(project.read_text().replace(END, end).replace(OUTAGE, "") + OUTAGE)
                build, other = process.slicecast(folder, "build").seconds, process.slicecast(folder, *command).seconds
                print(f"  {days:2} days  build {build:.2f} s  {command[0]} {other:.2f} s  {other / build:.2f} times")


if __name__ == "__main__":
    main()
