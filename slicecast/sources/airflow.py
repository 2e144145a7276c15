"""The reply of Airflow's `GET /dags`, in versions 1 and 2 of its API."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from slicecast.model.errors import InputError, Problem
from slicecast.model.jobs import NOT_FORECAST
from slicecast.model.keys import LABEL
from slicecast.sources.documents import at, documents, lines_of, list_at, text_at
from slicecast.sources.sheet import Sheet, SourceFile, keys_of

_UNTIMED = {
    "": "started only by hand or by the API",
    "None": "started only by hand or by the API",
    "@once": "runs once, when it is first unpaused",
    "@continuous": "runs back to back, with no clock",
    "Asset": "started by assets",
    "Dataset": "started by assets",
}
_FIXED_UNITS = {"weeks": "w", "days": "d", "hours": "h", "minutes": "m", "seconds": "s"}


def read(file: SourceFile) -> Sheet:
    pages = [
        page
        for document in documents(file.name, file.text)
        for page in (document if isinstance(document, list) else [document])
    ]
    dags = [dag for page in pages for dag in list_at(page, "dags")]
    total = max((int(text) for page in pages if (text := text_at(page, "total_entries")[:12]).isdecimal()), default=0)
    if (listed := len({text_at(dag, "dag_id") for dag in dags})) < total:
        message = (
            f"lists {listed:,} of {total:,} DAGs, since Airflow's reply is paged. "
            "Fetch the other pages with ?limit=100&offset=..., and put them in this file one after another."
        )
        raise InputError([Problem(file.name, 1, message)])
    jobs, sheet = [], Sheet(defaults={"timezone": "UTC"})
    for dag, line in zip(dags, lines_of(dags, "dag_id", file.text), strict=True):
        cells = _identity(dag) | _timing(dag)
        jobs.append((line, cells))
        if doubt := _doubt(dag, cells, file):
            sheet.warnings.append(Problem(file.name, line, doubt, cells["name"]))
    sheet.keys = keys_of(jobs)
    return sheet


def _identity(dag: Any) -> dict[str, str]:
    return {
        "name": text_at(dag, "dag_id"),
        "description": text_at(dag, "description"),
        "owner": ", ".join(sorted(owner for owner in list_at(dag, "owners") if isinstance(owner, str))),
        LABEL + "tags": ", ".join(sorted(text_at(tag, "name") or text_at(tag) for tag in list_at(dag, "tags"))),
        "enabled": "false" if text_at(dag, "is_paused") == "true" else "",
        "overlap": "queue" if text_at(dag, "max_active_runs") == "1" else "allow",
        "timezone": re.sub(r"^\w*Timezone\('(.*)'\)$", r"\1", text_at(dag, "timezone")),
    }


def _summary(dag: Any) -> str:
    """As version 2 words it."""
    interval = at(dag, "schedule_interval")
    if text_at(interval, "__type") in ("TimeDelta", "RelativeDelta"):
        parts = {unit: text_at(interval, unit) for unit in interval if unit not in ("__type", "microseconds")}
        return f"relativedelta({', '.join(f'{unit}=+{n}' for unit, n in parts.items() if n not in ('', '0'))})"
    return text_at(dag, "timetable_summary") or text_at(interval, "value") or text_at(interval)


def _next_run(dag: Any) -> str:
    return text_at(dag, "next_dagrun_run_after") or text_at(dag, "next_dagrun_create_after")


def _timing(dag: Any) -> dict[str, str]:
    if text_at(dag, "is_stale") == "true" or text_at(dag, "is_active") == "false":
        return {NOT_FORECAST: "its file is gone from Airflow"}
    if text_at(dag, "is_subdag") == "true":
        return {NOT_FORECAST: "started by its parent DAG"}
    summary = re.sub(r"^(?:Asset|Dataset) (?:or|and) ", "", _summary(dag))
    if summary in _UNTIMED:
        return {NOT_FORECAST: _UNTIMED[summary]}
    steps = re.findall(r"(\w+)=\+?([\d.]+)", summary) if summary.startswith("relativedelta(") else []
    if steps and all(unit in _FIXED_UNITS for unit, _ in steps):
        summary = "".join(amount + _FIXED_UNITS[unit] for unit, amount in steps)
    elif not re.fullmatch(r"(?:\d+ days?, )?\d+:\d\d:\d\d(?:\.\d+)?", summary):
        if re.match(r"@[a-z]+$|[\d*][^ :]* [\d*]", summary):
            return {"schedule": summary.replace(", ", "; "), "dialect": "airflow"}
        return {NOT_FORECAST: "has a timetable that only Airflow can work out"}
    return {"schedule": f"@every {summary}", "dialect": "airflow", "anchor": _next_run(dag)}


def _doubt(dag: Any, cells: dict[str, str], file: SourceFile) -> str:
    if re.match(r"(?:Asset|Dataset) (?:or|and) ", _summary(dag)):
        return "also depends on assets. Only its clock is forecast."
    schedule = cells.get("schedule", "")
    if schedule and "anchor" not in cells and not (cells["timezone"] or file.source.defaults.timezone):
        from croniter import croniter

        # The list does not give a DAG's zone, but its next run shows when that cannot be UTC.
        with suppress(ValueError):
            moment = datetime.fromisoformat(_next_run(dag)).astimezone(UTC)
            if not any(croniter.match(each, moment) for each in schedule.split("; ")):
                return "runs next at a time that its schedule does not give in UTC. Set its timezone with an override."
    return ""
