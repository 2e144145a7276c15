"""Writes a file whole or not at all."""

import os
import re
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

from slicecast.model.errors import SlicecastError
from slicecast.model.wording import quote

_ABANDONED_AFTER = 3600


def file_name(text: str) -> str:
    return re.sub(r"[^\w -]", "_", text)[:60]


def require_ending(path: Path, kind: str) -> None:
    """A slip of the hand must not put a report over the store or a source."""
    if path.suffix.lower() not in ("", f".{kind}", ".htm" * (kind == "html")):
        raise SlicecastError(f"{path} is no name for a file of {kind}. End it in .{kind}.")


def report_format(path: Path, named: str | None, allowed: tuple[str, ...]) -> str:
    """The one that is named, or else the one that the path ends in."""
    if (kind := (named or path.suffix[1:]).lower()) not in allowed:
        endings = ", ".join(f".{ending}" for ending in allowed)
        raise SlicecastError(f"{quote(named or path)} names no report format. End the file's name in one of {endings}.")
    require_ending(path, kind)
    return kind


def write_whole(path: Path, content: bytes) -> None:
    try:
        if path.exists() and not path.is_file():
            # Renaming would replace a device or a pipe, such as /dev/stdout.
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise SlicecastError(
            f"{path} cannot be written: {error.strerror}. Check the path, its rights and the free disk space."
        ) from None


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Only a killed writer leaves a draft behind.
    for old in path.parent.glob(".slicecast-*.tmp"):
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > _ABANDONED_AFTER:
                old.unlink()
    draft = path.with_name(f".slicecast-{secrets.token_hex(6)}.tmp")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
