"""Keeps passwords out of everything that is stored or shown."""

import re

_HINT = re.compile(r"://|pass|pwd|secret|token|key|bearer|credential", re.IGNORECASE)
_SECRET = re.compile(
    r"(://[^/\s:@]*:)[^\s@]+(?=@)"
    r"|((?:password|passwd|passphrase|pwd|secret|token|credentials?|(?:api|access|secret)[-_]?key)"
    r"""["']?\s*=\s*|\bpassword["']?:\s*|--(?:password|token|secret|api-key)\s+|authorization:\s*bearer\s+)"""
    r"""(?:"[^"\n]*"|'[^'\n]*'|\S+)""",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """Blanks what is plainly a password in free text: `token=...`, or the one in a URL."""
    return _SECRET.sub(r"\1\2***", text) if _HINT.search(text) else text
