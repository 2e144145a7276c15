"""The schedule of a GitHub Actions workflow."""

from slicecast.model.errors import Problem
from slicecast.model.jobs import NOT_FORECAST, PROGRAM
from slicecast.sources.documents import at, list_at, text_at, yaml_documents
from slicecast.sources.sheet import Sheet, SourceFile, keys_of


def read(file: SourceFile) -> Sheet:
    jobs, sheet = [], Sheet(defaults={"timezone": "UTC"})
    for workflow in filter(None, yaml_documents(file.name, file.text)):
        name = text_at(workflow, "name") or file.stem
        # A tool that reads `on` as a boolean writes it back as `true`.
        triggers = at(workflow, "on") or at(workflow, "true")
        entries = list_at(triggers, "schedule")
        line = getattr(entries[0] if entries else triggers, "line", 1)
        if at(triggers, "schedule") is None:
            jobs.append((line, {PROGRAM: name, NOT_FORECAST: "a workflow with no schedule"}))
        elif not entries or not all(text_at(entry, "cron") for entry in entries):
            message = "on.schedule must be a list of entries like `- cron: '30 5 * * 1'`."
            sheet.problems.append(Problem(file.name, line, message, name))
        else:
            jobs.append((line, {PROGRAM: name, **_timing(entries), "overlap": _overlap(at(workflow, "concurrency"))}))
    sheet.keys = keys_of(jobs)
    return sheet


def _timing(entries: list[object]) -> dict[str, str]:
    zones, crons = ([text_at(entry, key) for entry in entries] for key in ("timezone", "cron"))
    if len(set(zones)) > 1:
        crons = [f"CRON_TZ={zone} {cron}" if zone else cron for zone, cron in zip(zones, crons, strict=True)]
    zone = zones[0] if len(set(zones)) == 1 else ""
    return {"schedule": "; ".join(crons), "timezone": zone, "dialect": "github", "missed": "skip"}


def _overlap(concurrency: object) -> str:
    """A concurrency group keeps one run going and the latest one waiting."""
    return (
        "replace"
        if text_at(concurrency, "cancel-in-progress").lower() == "true"
        else "latest"
        if concurrency
        else "allow"
    )
