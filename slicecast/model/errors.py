"""What goes wrong."""

from collections.abc import Iterable
from typing import NamedTuple

_MOST_PROBLEMS_SHOWN = 200


class SlicecastError(Exception):
    """A fault that the user can mend. Its text is the whole message."""


class BadValueError(SlicecastError, ValueError):
    """A value that cannot be read. Whoever knows its file and line adds them."""


class Problem(NamedTuple):
    """Something to tell about a place in the user's files."""

    file: str
    line: int
    message: str
    job: str = ""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        return ": ".join(part for part in (self.place, self.job, self.message) if part)


class InputError(SlicecastError):
    """Every problem that was found in the input."""

    def __init__(self, problems: Iterable[Problem], advice: str = "") -> None:
        self.problems = sorted(set(problems))
        lines = [str(problem) for problem in self.problems[:_MOST_PROBLEMS_SHOWN]]
        if len(self.problems) > 1:
            lines = [f"{len(self.problems):,} problems", *(f"  {line}" for line in lines)]
        if len(self.problems) > _MOST_PROBLEMS_SHOWN:
            lines.append("  ... `slicecast check` lists them all.")
        super().__init__("\n".join([*lines, advice] if advice else lines))
