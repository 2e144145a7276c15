"""Reads a file's bytes or text, within a limit."""

from pathlib import Path

from slicecast.model.errors import InputError, Problem
from slicecast.model.limits import MAX_TEXT_BYTES

SET_ENCODING = ', or give the source its encoding, like encoding = "cp1252" or "utf-16" (for preview: --encoding)'


def read_text(path: Path, name: str) -> str:
    return decoded(read_bytes(path, name, MAX_TEXT_BYTES), name, "utf-8")


def read_bytes(path: Path, name: str, most: int) -> bytes:
    try:
        within(path.stat().st_size, name, most)
        with path.open("rb") as stream:
            data = stream.read(most + 1) if not path.is_file() else stream.read()
    except OSError as error:
        raise InputError([Problem(name, 0, f"cannot be read: {error.strerror}.")]) from None
    within(len(data), name, most)
    return data


def within(size: int, name: str, most: int) -> None:
    if size > most:
        message = f"is larger than the limit of {most >> 20:,} MB. Split it into several files."
        raise InputError([Problem(name, 0, message)])


def decoded(data: bytes, name: str, encoding: str, advice: str = "") -> str:
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
        fault = text.find("\0")
    except UnicodeDecodeError as error:
        fault = error.start
    if fault >= 0:
        message = f"is not {encoding.upper()} text. Save it as UTF-8{advice}."
        raise InputError([Problem(name, data.count(b"\n", 0, fault) + 1, message)])
    return text
