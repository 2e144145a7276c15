"""One run of the command: its global options, notices and progress."""

import os
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import click

from slicecast.model.wording import printable

if TYPE_CHECKING:
    from rich.progress import Progress

    from slicecast.api.project import Project

_PATIENCE_SECONDS = 0.5
_STRICT_FAILURE = 3


def styled(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    """click drops the styles where the output is not a terminal."""
    text = "\n".join(map(printable, text.split("\n")))
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def say_error(message: str) -> None:
    click.echo(f"{styled('Error:', 'red', bold=True)} {styled(message)}", err=True)


@dataclass
class Session:
    config: str
    now: str | None
    quiet: bool
    _began: float = field(default_factory=time.monotonic)
    _bar: Progress | None = None

    def project(self) -> Project:
        from slicecast.api.opening import load

        return load(self.config, now=self.now, notify=self.notice, progress=self.progress)

    def say(self, text: str = "") -> None:
        """An account of what was done."""
        self.end_progress()
        if not self.quiet:
            click.echo(text)

    def wrote(self, path: Path) -> None:
        self.end_progress()
        if not self.quiet:
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            click.echo(f"Wrote {printable(str(shown))}", err=True)

    def notice(self, text: str) -> None:
        self.end_progress()
        if not self.quiet:
            click.echo(styled(text, "yellow"), err=True)

    def fail_strictly(self, reasons: list[str]) -> None:
        if reasons:
            say_error("\n".join(reasons))
            raise SystemExit(_STRICT_FAILURE)

    def progress(self, step: str, done: float) -> None:
        """A bar appears only on a terminal, and only once the work has proved long."""
        if self.quiet or not sys.stderr.isatty() or time.monotonic() - self._began < _PATIENCE_SECONDS:
            return
        if not self._bar:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

            columns = (SpinnerColumn(), TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn())
            self._bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(step, total=1)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=step, completed=done, refresh=not done)

    def end_progress(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
