"""Starts a project: the example, or one for the user's own files."""

import json
import os
from collections.abc import Iterable, Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from os import PathLike
from pathlib import Path
from string import Template

from slicecast.api.project_file import machine_zone
from slicecast.model.errors import InputError, Problem, SlicecastError
from slicecast.model.settings import one_or_many
from slicecast.model.zones import parse_zone
from slicecast.report.files import write_whole
from slicecast.sources.files import gather
from slicecast.sources.settings import Source

_EXAMPLE = ("slicecast.toml", "jobs.csv", "one-time.toml", "night-batch.toml", "weekly.toml", "runs.csv", "hosts")
_FIRST_JOB = """[[jobs]]                        # replace this job with your own
name = "example"
schedule = "30 2 * * 1-5"
duration = "20m"
"""


def demo(folder: str | PathLike[str]) -> Path:
    """Copies the example project, and gives the path of its project file. No file is overwritten."""
    example = files("slicecast.configs")
    copies = dict(copy for name in _EXAMPLE for copy in _copies(example / name, Path(folder)))
    if changed := [path for path, content in copies.items() if path.is_file() and path.read_bytes() != content]:
        raise SlicecastError(f"{changed[0]} exists and is not the example's. Give the demo another folder.")
    for path, content in copies.items():
        write_whole(path, content)
    return Path(folder) / "slicecast.toml"


def _copies(item: Traversable, folder: Path) -> Iterator[tuple[Path, bytes]]:
    if item.is_dir():
        for child in item.iterdir():
            yield from _copies(child, folder / item.name)
    else:
        yield folder / item.name, item.read_bytes()


def init(
    sources: str | PathLike[str] | Iterable[str | PathLike[str]] = (),
    path: str | PathLike[str] = "slicecast.toml",
    *,
    timezone: str | None = None,
) -> Path:
    """Writes a commented project file for these files, folders or globs. It never overwrites one."""
    target, names = Path(path), [os.fspath(source) for source in one_or_many(sources)]
    if os.path.lexists(target):
        raise SlicecastError(f"{target} exists already, and was left as it is. Edit it, or name another with --config.")
    if "-" in names:
        raise SlicecastError("A project cannot read standard input. Save it to a file first.")
    if missing := gather([(Source(path=name), Problem("", 0, "")) for name in names], Path.cwd()).problems:
        raise InputError(missing)
    relative = [name if name[0] in "/~" else Path(os.path.relpath(name, target.parent)).as_posix() for name in names]
    sections = [f"[[sources]]\npath = {json.dumps(name, ensure_ascii=False)}\n" for name in relative]
    template = Template(files("slicecast.configs").joinpath("starter.toml").read_text("utf-8"))
    zone = parse_zone(timezone).key if timezone else machine_zone()
    write_whole(target, template.substitute(timezone=zone, sources="\n".join(sections) or _FIRST_JOB).encode())
    return target
