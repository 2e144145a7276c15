"""From 20 jobs to a million, and the cost of reading a little of a large build."""

import sys
import tempfile
from pathlib import Path

from benchmarks import process
from benchmarks.estates import KINDS, usual_schedule, write_estate

READINGS = {
    "the busiest slice's members": "runs month --from 2027-03-10T14:00 --to 2027-03-10T14:15 --format csv",
    "one job's Why": "why month job-0000009",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_estate(folder := Path(name), 20, usual_schedule)
        small, pandas = process.slicecast(folder, "build"), process.cost(folder, sys.executable, "-c", "import pandas")
        print(f"20 jobs: {small.seconds:.2f} s, {small.seconds / pandas.seconds:.2f} times importing pandas")
    for title, schedule in KINDS.items():
        with tempfile.TemporaryDirectory() as name:
            write_estate(folder := Path(name), 100_000, schedule)
            large = process.slicecast(folder, "build")
            print(f"{title}, 100,000 jobs: {large.seconds:.2f} s, {large.megabytes:.0f} MB")
            for words, command in READINGS.items():
                read = process.slicecast(folder, *command.split())
                print(f"  {words}: {read.seconds:.2f} s, {read.seconds / large.seconds:.2f} of the build")
            for days in ("2027-03-01", "2027-03-07"):
                export = process.slicecast(folder, "runs", "month", "--to", days, "--format", "csv", repeats=1)
                print(f"  all runs to {days} as CSV: {export.seconds:.1f} s, {export.megabytes:.0f} MB")
            write_estate(folder, 1_000_000, schedule)
            vast = process.slicecast(folder, "build", repeats=3)
            times = vast.seconds / large.seconds
            print(f"  1,000,000 jobs: {vast.seconds:.2f} s, {times:.1f} times as long, {vast.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
