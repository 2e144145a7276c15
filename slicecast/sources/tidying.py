"""Makes the text of job keys uniform, and free of secrets."""

import re
from contextlib import suppress

from slicecast.model.errors import BadValueError
from slicecast.model.keys import BOOLEAN_KEYS, JOB_KEYS, LABEL
from slicecast.model.secrets import withheld
from slicecast.model.settings import as_text
from slicecast.model.texts import Texts
from slicecast.model.zones import parse_zone

_FREE_TEXT = ("description", "host", "target_host", "server", "application", "folder", "owner")


def tidy(column: str, texts: Texts) -> Texts:
    """One spelling for each meaning, so that filters and groups find them all. Bad values stay as typed."""
    if column == "schedule":
        return texts.map(lambda cell: " ".join(cell.replace("\n", "; ").replace("–", "-").split()))
    if column.startswith(LABEL) and re.search(r"(?i)passw|secret|token|credential", column):
        return texts.map(lambda cell: cell and "***")
    if column in _FREE_TEXT or column.startswith(LABEL):
        return texts.map(withheld)
    if column not in (*BOOLEAN_KEYS, "timezone", "overlap", "missed", "roll", "dialect"):
        return texts

    def spelt(cell: str) -> str:
        with suppress(BadValueError):
            return cell and (parse_zone(cell).key if column == "timezone" else as_text(JOB_KEYS[column](cell)).lower())
        return cell

    return texts.map(spelt)
