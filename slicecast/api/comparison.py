"""The result of `whatif` and of `diff`."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from slicecast.api.build import Build
from slicecast.model.settings import as_text
from slicecast.report import impact
from slicecast.report.difference import Difference
from slicecast.report.files import report_format, write_whole
from slicecast.report.pdf import pdf

if TYPE_CHECKING:
    import pandas as pd


class Comparison:
    """`sides` name the two builds in a legend, and `command` lists every change."""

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
    ) -> None:
        self.before, self.after, self._alike = before, after, alike
        self.kind, self.title, self.sides, self.command = kind, title, sides, command

    def __repr__(self) -> str:
        return f"<Comparison: {self.title}>"

    @cached_property
    def difference(self) -> Difference:
        """What the reports are made from."""
        return Difference.of(self.before.outlook, self.after.outlook, self._alike.outlook if self._alike else None)

    @property
    def verdict(self) -> str:
        return impact.verdict(self.difference).sentence

    def regressions(self, tolerance: int | str = 0) -> list[str]:
        """A new breach of a limit, a service that fares worse, a newly unreadable job, or a peak that rose by more."""
        return impact.regressions(self.difference, impact.parse_tolerance(as_text(tolerance)))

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

    def report(self, path: str | PathLike[str]) -> Path:
        from slicecast.report.impact_page import ImpactPage

        target = Path(path)
        kind = report_format(target, None, ("html", "pdf"))
        page = ImpactPage(self.difference, self.kind, self.title, self.sides, self.command)
        write_whole(target, pdf(page) if kind == "pdf" else page.html().encode())
        return target
