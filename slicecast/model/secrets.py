"""Keeps passwords out of everything that is stored or shown."""

import re

_HINT = re.compile(r"[=@]|--|password|bearer", re.IGNORECASE)
_SECRET = re.compile(
    r"(://[^/\s:@]*:|\b(?:sqlplus|connect)\s+\w+/)[^\s@]+(?=@)"
    r"|((?:pass(?:word|wd|phrase)?|pwd|secret|token|credentials?|(?:api|access|secret)[-_]?key)"
    r"""["']?\s*=\s*|\bpassword["']?:\s*|--(?:password|token|secret|api-key)\s+|authorization:\s*bearer\s+)"""
    r"""(?:"[^"\n]*"|'[^'\n]*'|\S+)""",
    re.IGNORECASE,
)
_COMMAND_LINE = re.compile(r"(?:[~.]{0,2}|\$\w+)/[^\s/]+(?:/\S+|\.\w+)\s+\S|[a-z][\w./-]*(?:\s+\S+){0,8}?\s+--?[a-z]")


def redact(text: str) -> str:
    """Blanks what is plainly a password in free text: `token=...`, or the one in a URL."""
    return _SECRET.sub(r"\1\2***", text) if _HINT.search(text) else text


def is_command_line(text: str) -> bool:
    """A path with arguments, or a program with options."""
    return " " in text and bool(_COMMAND_LINE.match(text))


def withheld(text: str) -> str:
    """Free text as it may be kept."""
    return f"{text.split()[0]} ***" if is_command_line(text) else redact(text)
