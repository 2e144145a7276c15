"""Finds the files that sources name, and tells their formats."""

import glob
import hashlib
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from slicecast.model.errors import InputError, Problem
from slicecast.model.limits import MAX_TABLE_BYTES, MAX_TEXT_BYTES
from slicecast.model.wording import quote
from slicecast.sources.crontab import looks_like_crontab
from slicecast.sources.settings import FORMATS, Source
from slicecast.sources.sheet import SourceFile
from slicecast.sources.table import find_header

STDIN = "-"
_CAPTURE = re.compile(r"\{([A-Za-z_]\w*)\}", re.ASCII)
_SUFFIXES = {
    ".csv": "table",
    ".tsv": "table",
    ".tab": "table",
    ".toml": "toml",
    ".cron": "crontab",
    ".crontab": "crontab",
}
_BACKUP = re.compile(r"~$|\.(?:bak|old|orig|swp|dpkg-\w+|rpm(?:new|save|orig))$|^~\$")
_SNIFFED_BYTES = 64_000


def read_text(path: Path, name: str, encoding: str = "utf-8", most: int = MAX_TEXT_BYTES, advice: str = "") -> str:
    try:
        if path.stat().st_size > most:
            raise _too_large(name, most)
        with path.open("rb") as stream:
            return _decoded(stream.read(most + 1), name, encoding, most, advice)
    except OSError as error:
        raise InputError([Problem(name, 0, f"cannot be read: {error.strerror}.")]) from None


def _too_large(name: str, most: int) -> InputError:
    return InputError(
        [Problem(name, 0, f"is larger than the limit of {most >> 20:,} MB. Split it into several files.")]
    )


def _decoded(data: bytes, name: str, encoding: str, most: int, advice: str) -> str:
    if len(data) > most:
        raise _too_large(name, most)
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
        fault = text.find("\0")
    except UnicodeDecodeError as error:
        fault = error.start
    if fault >= 0:
        message = f"is not {encoding.upper()} text. Save it as UTF-8{advice}."
        raise InputError([Problem(name, data.count(b"\n", 0, fault) + 1, message)])
    return text


@dataclass
class Gathered:
    """The files of some sources, read but not parsed."""

    files: list[SourceFile] = field(default_factory=list)
    passed_over: list[Problem] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # paths that lead to no jobs
    unreadable: list[Problem] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)  # unreadable, in a source with on_error = "skip"

    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.problems, self.unreadable, self.skipped)).encode())
        for file in self.files:
            digest.update(f"{file.name!r}{len(file.text)}{file.text}".encode())
        return digest.hexdigest()


def gather(sources: Sequence[tuple[Source, Problem]], base: Path) -> Gathered:
    """Each source comes with its place in the project file."""
    gathered, seen = Gathered(), set[tuple[object, ...]]()
    for source, place in sources:
        paths = list(_paths(source.path, base, gathered))
        without_jobs = 0
        for name, captured, named in paths:
            if (key := ((base / name).resolve(), *captured.values())) in seen:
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
                "Give a CSV, TSV or TOML file, a crontab, or a folder or glob of them."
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
            continue

        def unreadable(error: OSError) -> None:
            gathered.problems.append(Problem(str(error.filename), 0, f"cannot be read: {error.strerror}."))

        for folder, folders, names in (base / match).walk(on_error=unreadable):
            folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
            for name in sorted(name for name in names if name[0] != "."):
                yield (match / folder.relative_to(base / match) / name).as_posix(), captured, False


def _matches(pattern: str, base: Path) -> list[tuple[str, dict[str, str]]]:
    keys = _CAPTURE.findall(pattern)
    shape = glob.translate(_CAPTURE.sub("\0", pattern), recursive=True).replace("\0", "([^/]+)")
    paths = sorted(glob.glob(_CAPTURE.sub("*", pattern), root_dir=base, recursive=True))  # noqa: PTH207
    found = ((path, re.match(shape, path)) for path in paths)
    return [(path, dict(zip(keys, match.groups(), strict=True))) for path, match in found if match]


def _open(path: Path, name: str, source: Source, captured: dict[str, str], named: bool) -> SourceFile | Problem:
    """The file, or why it is passed over."""
    advice = ', or give the source its encoding, like encoding = "cp1252" or "utf-16"'
    if name == STDIN:
        text = _decoded(sys.stdin.buffer.read(MAX_TABLE_BYTES + 1), "stdin", source.encoding, MAX_TABLE_BYTES, advice)
        return SourceFile("stdin", text, source.format or _by_shape(text, source) or _unknown("stdin"), source)
    name = name.encode(errors="replace").decode()
    folder = path.absolute().parent.name
    if not named and (not path.is_file() or (_BACKUP.search(path.name) and folder != "cron.d")):
        return Problem(name, 0, "a backup, or not a plain file")
    kind = source.format or _by_name(path, folder)
    if not kind and not named and not (kind := _by_shape(_head(path, source), source)):
        return Problem(name, 0, "not a known format")
    text = read_text(path, name, source.encoding, MAX_TABLE_BYTES if kind in ("table", "") else MAX_TEXT_BYTES, advice)
    if not named and not source.format and not _holds_jobs(kind, text, source):
        return Problem(name, 0, "holds no jobs")
    return SourceFile(name, text, kind or _by_shape(text, source) or _unknown(name), source, captured, folder)


def _head(path: Path, source: Source) -> str:
    try:
        with path.open("rb") as stream:
            return stream.read(_SNIFFED_BYTES).decode(source.encoding, "replace")
    except OSError as error:
        raise InputError([Problem(str(path), 0, f"cannot be read: {error.strerror}.")]) from None


def _by_name(path: Path, folder: str) -> str:
    if folder == "cron.d" or (folder, path.name) == ("etc", "crontab"):
        return "system-crontab"
    if path.name == "crontab" or folder == "crontabs":
        return "crontab"
    return _SUFFIXES.get(path.suffix.lower(), "")


def _by_shape(text: str, source: Source) -> str:
    head = text[:_SNIFFED_BYTES]
    if "\0" in head:
        return ""
    if looks_like_crontab(head):
        return "crontab"
    if re.match(r"(?:\s|#.*\n)*+\[\[\s*jobs\s*\]\]", head):
        return "toml"
    header = find_header(head, source)
    # Prose and code mention a schedule too, but not as one of a row of short titles.
    titles = header and len(header.cells) > 1 and all(re.fullmatch(r"[\w ()./-]{0,40}", c) for c in header.cells)
    return "table" if titles else ""


def _holds_jobs(kind: str, text: str, source: Source) -> bool:
    if kind == "toml":
        is_project = re.search(r"(?m)^\s*\[+\s*(?:sources|forecasts)\b", text)
        return bool(re.search(r"(?m)^\s*(?:\[\[\s*jobs\s*\]\]|jobs\s*=\s*\[)", text)) and not is_project
    return kind != "table" or find_header(text, source) is not None


def _unknown(name: str) -> str:
    message = (
        f"is not in a format that slicecast can tell. If it is one of {', '.join(FORMATS)}, "
        "say so with the source's `format`, or with --source-format."
    )
    raise InputError([Problem(name, 0, message)])
