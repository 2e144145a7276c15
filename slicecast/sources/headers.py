"""What the headers of a table mean."""

import difflib
import re
from functools import cache
from typing import NamedTuple

from slicecast.model.durations import UNITS
from slicecast.model.keys import DURATION_KEYS, JOB_KEYS, LABEL

COMMAND, LABELS, DISABLED = "command", "labels", "disabled"

_OTHER_NAMES = {
    "name": "job job_name task task_name cronjob cron_job",
    "schedule": "cron crontab cron_expression cron_expr cron_schedule cron_spec schedule_expression",
    "at": "run_at",
    "after": "depends_on dependencies predecessor predecessors",
    "timezone": "tz",
    "duration": "runtime expected_duration estimated_duration est_duration average_duration avg_duration avg_runtime",
    "enabled": "active is_active is_enabled",
    DISABLED: "disabled is_disabled suspend suspended is_suspended paused is_paused",
    "host": "hostname",
    "application": "app",
    COMMAND: "command cmd command_line script",
    LABELS: "labels",
}
_KEYS = {name.replace("_", ""): key for key, names in _OTHER_NAMES.items() for name in names.split()}
_KEYS |= {key.replace("_", ""): key for key in JOB_KEYS}

_SECRET = re.compile(
    r"command|cmd|argument|passw|passphrase|secret|token|credential|apikey|accesskey|privatekey|connection|webhook"
    r"|(?:^|_)(?:arg[sv]?|kwargs|env|envs|envvars|environment|vars?|variables?|params?|parameters?|options|opts|flags"
    r"|script|program|exec|action|entrypoint|shell|sql|query|payload|headers|pass|pwd|pw|key|auth|dsn|url|uri)(?:_|\d*$)"
)


class Column(NamedTuple):
    key: str  # of the job table, or COMMAND, LABELS or DISABLED
    unit: str = ""

    @property
    def is_label(self) -> bool:
        return self.key.startswith(LABEL)


def spelling(header: str) -> str:
    """'Job Name', 'jobName' and 'JOB-NAME' are all job_name."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))).lower()


def meaning(header: str) -> Column:
    words = spelling(header)
    if header.strip().startswith(LABEL):
        return Column(header.strip())
    if key := _KEYS.get(words.replace("_", "")):
        return Column(key)
    stem, _, unit = words.rpartition("_")
    if unit in UNITS and (key := _KEYS.get(stem.removesuffix("_in").replace("_", ""))) in DURATION_KEYS:
        return Column(key, unit)
    if (noted := re.fullmatch(r"(.+?)\s*[(\[](.*)[)\]]\s*", header)) and not (plain := meaning(noted[1])).is_label:
        layout = re.fullmatch(r"(?i)\s*(h|m)\w*:(m|s)\w*\s*", noted[2])
        return (
            plain._replace(unit=":".join(layout.groups()).lower()) if layout and plain.key in DURATION_KEYS else plain
        )
    return Column(LABEL + words)


@cache
def may_hold_secrets(header: str) -> bool:
    return bool(_SECRET.search(spelling(header)))


def hinted_key(header: str) -> str:
    """The job key that this header speaks of, though it is not one: `Max Duration`, `End Date`."""
    hints = {
        "duration": r"(?:^|_)(?:duration|run_?time)(?:_|$)",
        "timezone": r"(?:^|_)time_?zone(?:_|$)",
        "active_from": r"^(?:start_date|valid_from|effective_from)$",
        "active_until": r"^(?:end_date|valid_(?:to|until)|expir\w+|active_to)$",
    }
    return next((key for key, hint in hints.items() if re.search(hint, spelling(header))), "")


def near_miss(header: str) -> str:
    """The job key that this header, which is not one, was probably meant to be."""
    word = spelling(header).replace("_", "")
    keys = {key.replace("_", ""): key for key in (*JOB_KEYS, "runtime", "suspend", "job_name")}
    swapped = [key for key in keys if len(key) > 2 and key[0] == word[:1] and sorted(key) == sorted(word)]
    nearest = swapped or difflib.get_close_matches(word[:40], keys, n=1, cutoff=0.85)
    return keys[nearest[0]] if nearest else ""
