"""What a reader takes and what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from slicecast.model.arrays import ints
from slicecast.model.errors import Problem
from slicecast.model.jobs import Keys
from slicecast.model.site import Service
from slicecast.model.texts import Texts
from slicecast.sources.settings import Source


@dataclass(frozen=True)
class SourceFile:
    name: str  # as the user would write it
    text: str
    format: str
    source: Source
    captured: dict[str, str] = field(default_factory=dict)
    folder: str = ""  # the name of the folder that holds it
    named: bool = True  # by the user, and not only found in a folder or by a glob
    data: bytes = b""  # a workbook's, which has no text
    drop_ins: Sequence[SourceFile] = ()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def prefix(self) -> str:
        """What its path captures, which goes before the names of its jobs."""
        return "".join(f"{value}/" for value in self.captured.values())


@dataclass
class Sheet:
    """The jobs of one file, not yet validated. A job has a `name`, or a `program` to make one from."""

    keys: Keys = field(default_factory=lambda: Keys({}, ints([])))
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)
    defaults: dict[str, str] = field(default_factory=dict)  # the scheduler's own, which the source's beat
    services: list[tuple[str, Service]] = field(default_factory=list)  # each of one job
    shared: bool = False  # it bears on other files' jobs, as an export of calendars does


def keys_of(jobs: Sequence[tuple[int, dict[str, str]]]) -> Keys:
    """From each job's line and cells."""
    names = dict.fromkeys(name for _, cells in jobs for name in cells)
    columns = {name: Texts.of([cells.get(name, "") for _, cells in jobs]) for name in names}
    return Keys(columns, ints([line for line, _ in jobs]))
