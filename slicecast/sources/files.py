"""Finds and opens the files that sources name."""

import glob
import hashlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from slicecast.model.errors import InputError, Problem
from slicecast.model.limits import MAX_DOCUMENT_BYTES, MAX_TABLE_BYTES, MAX_TEXT_BYTES
from slicecast.model.wording import quote
from slicecast.sources import formats
from slicecast.sources.contents import SET_ENCODING, decoded, read_bytes, within
from slicecast.sources.documents import json_documents
from slicecast.sources.settings import FORMATS, Source
from slicecast.sources.sheet import SourceFile

STDIN = "-"
_CAPTURE = re.compile(r"\{([A-Za-z_]\w*)\}", re.ASCII)
_BACKUP = re.compile(r"~$|\.(?:bak|old|orig|swp|dpkg-\w+|rpm(?:new|save|orig))$|^~\$")
_NOT_ENTERED = re.compile(r"\.(?!github$).*|node_modules|site-packages|__pycache__")
_MOST_BYTES = {
    "table": MAX_TABLE_BYTES,
    "": MAX_DOCUMENT_BYTES,
    "kubernetes": MAX_DOCUMENT_BYTES,
    "airflow": MAX_DOCUMENT_BYTES,
    "controlm": MAX_DOCUMENT_BYTES,
}


@dataclass
class Gathered:
    """The files of some sources, read but not parsed."""

    files: list[SourceFile] = field(default_factory=list)
    date_lists: dict[tuple[str, str], SourceFile] = field(default_factory=dict)  # by calendar and key
    history: SourceFile | None = None
    passed_over: list[Problem] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # paths that lead to no jobs
    unreadable: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)  # unreadable, in a source with on_error = "skip"

    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.problems, self.unreadable, self.skipped)).encode())
        for file in (*self.files, *self.date_lists.values(), *filter(None, [self.history])):
            for part in (f"{file.name!r}{len(file.text)}".encode(), file.text.encode(), file.data):
                digest.update(part)
        return digest.hexdigest()


def gather(sources: Sequence[tuple[Source, Problem]], base: Path) -> Gathered:
    """Each source comes with its place in the project file."""
    gathered, seen = Gathered(), set[tuple[object, ...]]()
    for source, place in sources:
        paths = list(_paths(source.path, base, gathered))
        without_jobs = 0
        for name, captured, named in paths:
            if (
                key := ((base / name).resolve(), Path(name).name * name.endswith(".timer"), *captured.values())
            ) in seen:
                gathered.passed_over.append(Problem(name, 0, "read already"))
                continue
            try:
                file = _open(base / name, name, source, captured, named)
            except InputError as error:
                (gathered.skipped if source.on_error == "skip" else gathered.unreadable).extend(error.problems)
                continue
            if isinstance(file, Problem):
                gathered.passed_over.append(file)
                without_jobs += 1
            else:
                gathered.files.append(file)
                seen.add(key)
        if without_jobs == len(paths):
            message = (
                f"{quote(source.path)} matches no file{' of jobs' if paths else ''}. "
                f"Give a file, folder or glob in one of the formats {', '.join(FORMATS)}."
            )
            gathered.problems.append(place._replace(message=message))
    return gathered


def _paths(pattern: str, base: Path, gathered: Gathered) -> Iterator[tuple[str, dict[str, str], bool]]:
    """Each file, what its path captures, and whether the user named that very file."""
    pattern = os.path.normpath(os.path.expanduser(pattern)) if pattern else ""  # noqa: PTH111
    if pattern == STDIN or (pattern and os.path.lexists(base / pattern)):
        matches, named = [(pattern, dict[str, str]())], True
    else:
        matches, named = (
            _matches(pattern, base),
            not re.search(r"[*?\[]", _CAPTURE.sub("*", pattern).rpartition("/")[2]),
        )
    for match, captured in matches:
        if not (base / match).is_dir():
            yield match, captured, named
            drop_ins = sorted((base / f"{match}.d").glob("*.conf")) if match.endswith(".timer") else []
            yield from ((f"{match}.d/{path.name}", captured, True) for path in drop_ins)
            continue

        def unreadable(error: OSError) -> None:
            gathered.problems.append(Problem(str(error.filename), 0, f"cannot be read: {error.strerror}."))

        for folder, folders, names in (base / match).walk(on_error=unreadable):
            folders[:] = sorted(name for name in folders if not _NOT_ENTERED.fullmatch(name))
            for name in sorted(name for name in names if name[0] != "."):
                yield (match / folder.relative_to(base / match) / name).as_posix(), captured, False


def _matches(pattern: str, base: Path) -> list[tuple[str, dict[str, str]]]:
    keys = _CAPTURE.findall(pattern)
    shape = glob.translate(_CAPTURE.sub("\0", pattern), recursive=True).replace("\0", "([^/]+)")
    paths = sorted(glob.glob(_CAPTURE.sub("*", pattern), root_dir=base, recursive=True))  # noqa: PTH207
    found = ((path, re.match(shape, path)) for path in paths)
    return [(path, dict(zip(keys, match.groups(), strict=True))) for path, match in found if match]


def open_file(path: Path, name: str, source: Source, kind: str) -> SourceFile:
    if name == STDIN:
        name, data = "stdin", sys.stdin.buffer.read(MAX_TABLE_BYTES + 1)
        within(len(data), name, MAX_TABLE_BYTES)
    else:
        data = read_bytes(path, name, _MOST_BYTES.get(kind, MAX_TEXT_BYTES))
    if path.suffix.lower() in formats.WORKBOOKS and data:
        return SourceFile(name, "", kind, source, data=data)
    return SourceFile(name, decoded(data, name, source.encoding, SET_ENCODING), kind, source)


def _open(path: Path, name: str, source: Source, captured: dict[str, str], named: bool) -> SourceFile | Problem:
    """The file, or why it is passed over."""
    name, folder = name.encode(errors="replace").decode(), path.absolute().parent.name
    kind = source.format or formats.by_name(path, folder)
    # A timer that is a link to /dev/null is masked, and hides its namesakes.
    is_plain = path.is_file() or (kind == "systemd" and path.resolve() == Path(os.devnull))
    if not named and (not is_plain or (_BACKUP.search(path.name) and folder != "cron.d")):
        return Problem(name, 0, "a backup, or not a plain file")
    is_document = path.suffix.lower() in formats.DOCUMENTS
    if not (kind or named or is_document or (kind := formats.by_shape(_head(path, source), source, named=False))):
        return Problem(name, 0, "not a known format")
    file = open_file(path, name, source, kind)
    if not kind:
        kind = (formats.of_document if is_document else formats.by_shape)(file.text, source, named=named)
    if not kind and named and not file.text.strip():
        raise InputError([Problem(file.name, 0, "is empty. If it is an export, it may have failed.")])
    if not kind and named and path.suffix.lower() == ".json":
        json_documents(name, file.text)
    if not kind and named:
        message = (
            f"is not in a format that slicecast can tell. If it is one of {', '.join(FORMATS)}, "
            "say so with the source's `format`, or with --source-format."
        )
        raise InputError([Problem(file.name, 0, message)])
    if not named and not source.format and not (kind and formats.holds_jobs(kind, file.text, source)):
        return Problem(name, 0, "holds no jobs")
    return replace(file, format=kind, captured=captured, folder=folder, named=named or bool(source.format))


def _head(path: Path, source: Source) -> str:
    try:
        with path.open("rb") as stream:
            return stream.read(formats.SNIFFED_BYTES).decode(source.encoding, "replace")
    except OSError as error:
        raise InputError([Problem(str(path), 0, f"cannot be read: {error.strerror}.")]) from None
