"""Times a command as a whole process."""

import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# A child's peak memory starts from its parent's, so a small parent does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def slicecast(folder: Path, *arguments: str, repeats: int = 5) -> Cost:
    return cost(folder, str(Path(sys.executable).with_name("slicecast")), *arguments, repeats=repeats)


def cost(folder: Path, *words: str, repeats: int = 5) -> Cost:
    """The median time and the highest memory."""
    command = [sys.executable, "-c", _MEASURE, *words]
    costs = [subprocess.check_output(command, cwd=folder, text=True).split() for _ in range(repeats)]
    unit = 1 if sys.platform == "darwin" else 1024
    return Cost(statistics.median(float(time) for time, _ in costs), max(int(peak) for _, peak in costs) * unit / 1e6)
