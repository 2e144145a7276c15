"""Writes a file whole or not at all."""

import os
import secrets
import shutil
from pathlib import Path

from slicecast.model.errors import SlicecastError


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
