"""Tells a file's format from its name, or from its shape."""

import re
from pathlib import Path

from slicecast.sources.crontab import looks_like_crontab
from slicecast.sources.delimited import find_header
from slicecast.sources.documents import is_json
from slicecast.sources.settings import Source
from slicecast.sources.table import job_header_score

WORKBOOKS = (".xlsx", ".xlsm")
DOCUMENTS = (".yaml", ".yml", ".json", ".jsonl", ".ndjson")
SNIFFED_BYTES = 64_000

_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".tab", *WORKBOOKS), "table"),
    **dict.fromkeys((".cron", ".crontab"), "crontab"),
    ".toml": "toml",
    ".timer": "systemd",
}
_CRON_JOB = re.compile(r"""kind["']?\s*:\s*["']?(?i:CronJob)""")
_KUBERNETES = re.compile(r"""(?m)^\W*apiVersion["']?\s*:|"apiVersion"\s*:""")
_WORKFLOW = re.compile(r"""(?:^|[\r\n])["']?(?:on|true)["']?\s*:""")
_DAGS = re.compile(r"""["\n]dags"?\s*:\s*(?:\[\s*(?:\]|\{)|-)""")
_CONTROLM_JSON = re.compile(
    r'"Type"\s*:\s*"(?:Job:|Calendar:|WorkloadPolicy"|(?:Simple)?Folder"\s*,\s*"ControlmServer")'
)
_CONTROLM_XML = re.compile(r"<DEF(?:TABLE|FOLDER|JOB|CAL)\b")


def by_name(path: Path, folder: str) -> str:
    if folder == "cron.d" or (folder, path.name) == ("etc", "crontab"):
        return "system-crontab"
    if path.name == "crontab" or folder == "crontabs":
        return "crontab"
    if folder.endswith("timer.d") and path.suffix == ".conf":
        return "systemd"
    return _SUFFIXES.get(path.suffix.lower(), "")


def of_document(text: str, source: Source, *, named: bool) -> str:
    """For YAML and JSON. Searching is far quicker than parsing every such file of a repository."""
    if is_json(text) and _CONTROLM_JSON.search(text):
        return "controlm"
    if _CRON_JOB.search(text) or (named and _KUBERNETES.search(text)):
        return "kubernetes"
    if _DAGS.search(text) and re.search("dag_id|total_entries", text):
        return "airflow"
    if _WORKFLOW.search(text) and ((named and "jobs" in text) or re.search(r"""\bcron["']?\s*:""", text)):
        return "github"
    if not is_json(text):
        return ""
    # In a repository, many a settings file has a `schedule`. Only a list of rows is taken for jobs unasked.
    first_row = re.match(r'\s*(?:\{\s*"jobs"\s*:\s*)?\[\s*\{([^{}]*)|\s*\{([^\n]*)\}\s*\n\s*\{', text[:SNIFFED_BYTES])
    keys = re.findall(r'"([^"]*)"\s*:', first_row[0]) if first_row else []
    return "table" if named or job_header_score(source)(keys) > 1 else ""


def by_shape(text: str, source: Source, *, named: bool) -> str:
    head = text[:SNIFFED_BYTES]
    if "\0" in head:
        return ""
    if re.match(r"\ufeff?\s*<", head) and _CONTROLM_XML.search(head):
        return "controlm"
    if looks_like_crontab(head):
        return "crontab"
    if re.match(r"(?:\s|#.*\n)*+\[\[\s*jobs\s*\]\]", head):
        return "toml"
    if named and re.search(r"(?m)^\[Timer\]", head):
        return "systemd"
    if named and (kind := of_document(text, source, named=True)):
        return kind
    header = find_header(head, job_header_score(source))
    # Prose and code mention a schedule too, but not as one of a row of short titles.
    titles = header and len(header.cells) > 1 and all(re.fullmatch(r"[\w ()./-]{0,40}", c) for c in header.cells)
    return "table" if titles and (named or (header and header.line == 1)) else ""


def holds_jobs(kind: str, text: str, source: Source) -> bool:
    """For a file that was only found in a folder."""
    if kind == "toml":
        is_project = re.search(r"(?m)^\s*\[+\s*(?:sources|forecasts)\b", text)
        return bool(re.search(r"(?m)^\s*(?:\[\[\s*jobs\s*\]\]|jobs\s*=\s*\[)", text)) and not is_project
    return kind != "table" or not text or is_json(text) or find_header(text, job_header_score(source)) is not None
