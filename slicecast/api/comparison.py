"""The result of `whatif` and of `diff`."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from slicecast.api.build import Build
from slicecast.model.settings import as_text
from slicecast.report import impact
from slicecast.report.difference import Difference
from slicecast.report.study import Study

if TYPE_CHECKING:
    import pandas as pd


class Comparison:
    """`sides` name the two builds in a legend, and `command` lists every change.

    `lead` opens the verdict, for a change whose single runs are no news.
    """

    def __init__(
        self,
        before: Build,
        after: Build,
        *,
        kind: str,
        title: str,
        sides: tuple[str, str],
        command: str = "",
        alike: Build | None = None,
        lead: str = "",
    ) -> None:
        self.before, self.after, self._alike = before, after, alike
        self.kind, self.title, self.sides, self.command, self._lead = kind, title, sides, command, lead

    def __repr__(self) -> str:
        return f"<Comparison: {self.title}>"

    @cached_property
    def difference(self) -> Difference:
        return Difference.of(self.before.outlook, self.after.outlook, self._alike.outlook if self._alike else None)

    @property
    def verdict(self) -> str:
        return impact.verdict(self.difference, self._lead, with_runs=not self._lead).sentence

    def regressions(self, tolerance: int | str = 0, *, peaks: bool = True) -> list[str]:
        """A new breach of a limit, a service that fares worse, a newly unreadable job, or a peak that rose by more."""
        rises = impact.rises(self.difference, impact.parse_tolerance(as_text(tolerance)))
        return impact.regressions(self.difference) + rises * peaks

    @property
    def changes(self) -> pd.DataFrame:
        """A row for each thing that differs, told apart by `kind`."""
        from slicecast.api import change_tables

        return change_tables.changes(self.difference)

    @property
    def slices(self) -> pd.DataFrame:
        """Each figure of each shared slice, before and after."""
        from slicecast.api import change_tables

        return change_tables.slices(self.difference)

    def study(self, most: int) -> Study:
        """What the reports are made from."""
        return impact.study(self.difference, self.kind, self.title, self.sides, self.command, self._lead, most)

    def report(self, path: str | PathLike[str]) -> Path:
        from slicecast.report.study_page import MOST_ROWS, write_study

        return write_study(self.study(MOST_ROWS), Path(path))
