"""How users' values and numbers stand in a message."""

import difflib
import re
from collections.abc import Iterable, Sequence

from slicecast.model.secrets import redact

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """On one line, and with no character that steers a terminal or reorders the text around it."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def quote(value: object) -> str:
    """A user's value, short and on one line."""
    return repr(short(redact(str(value))))


def short(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else all of them."""
    words = list(known)
    if nearest := difflib.get_close_matches(str(word).lower(), words, n=1):
        return f"Did you mean {quote(nearest[0])}?"
    return f"Use one of: {', '.join(words[:40])}." if words else ""


def listed(names: Sequence[str], most: int) -> str:
    """'a, b and c', or 'a, b, c and 4 more'."""
    parts = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else names
    return " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1] if parts else "")))


def count(number: int, noun: str, plural: str = "") -> str:
    """'1 job', '1,200 jobs'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
