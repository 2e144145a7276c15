"""HTML plus PDF for a large estate against the same for a small one."""

import tempfile
from pathlib import Path

from benchmarks import process
from benchmarks.estates import KINDS, write_estate


def main() -> None:
    for title, schedule in KINDS.items():
        print(title)
        seconds = []
        for size in (100, 100_000):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                write_estate(folder, size, schedule)
                process.slicecast(folder, "build", repeats=1)
                seconds.append(
                    process.slicecast(folder, "report", "month", "--format", "html", "--format", "pdf").seconds
                )
                html = (folder / "reports/month.html").stat().st_size / 1e6
            print(f"  {size:7,} jobs  {seconds[-1]:5.2f} s  {seconds[-1] / seconds[0]:.2f} times  HTML {html:.1f} MB")


if __name__ == "__main__":
    main()
