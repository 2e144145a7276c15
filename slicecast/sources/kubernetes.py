"""Kubernetes CronJobs: one object, several documents, or a list, in YAML or JSON."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import Any

from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.jobs import NOT_FORECAST, PROGRAM
from slicecast.model.keys import LABEL, parse_boolean
from slicecast.model.wording import quote
from slicecast.sources.documents import at, documents, lines_of, list_at, text_at
from slicecast.sources.headers import may_hold_secrets
from slicecast.sources.sheet import Sheet, SourceFile, keys_of

_TEMPLATE = "a template: run `helm template`, or the like, and read its output"
_PATCH = "a patch with no schedule: run `kustomize build` and read its output"
_OVERLAP = {"": "allow", "Allow": "allow", "Forbid": "latest", "Replace": "replace"}
_POOL_UNITS = {"cpu": 1, "memory": 2**30}
_SUFFIXES = {"n": Decimal("1e-9"), "u": Decimal("1e-6"), "m": Decimal("1e-3"), "": Decimal(1)}
_SUFFIXES |= {letter: Decimal(1000**power) for power, letter in enumerate("kMGTPE", 1)}
_SUFFIXES |= {f"{letter}i": Decimal(1024**power) for power, letter in enumerate("KMGTPE", 1)}
_PLACEHOLDER = re.compile(r"\{\{|\$[({A-Za-z]")


def read(file: SourceFile) -> Sheet:
    try:
        cron_jobs = [job for document in documents(file.name, file.text) for job in _cron_jobs(document)]
    except InputError as error:
        if "{{" not in file.text or "limit" in str(error):
            raise
        return Sheet(keys_of([(error.problems[0].line, {PROGRAM: file.stem, NOT_FORECAST: _TEMPLATE})]))
    jobs, sheet = [], Sheet(defaults={"timezone": "UTC"})
    lines = lines_of([job.get("spec") or job for job in cron_jobs], "schedule", file.text)
    for job, line in zip(cron_jobs, lines, strict=True):
        name = "/".join(filter(None, (text_at(job, "metadata", key) for key in ("namespace", "name")))) or file.stem
        try:
            jobs.append((line, {PROGRAM: name, **_identity(job), **_timing(job)}))
        except BadValueError as error:
            sheet.problems.append(Problem(file.name, line, str(error), name))
    sheet.keys = keys_of(jobs)
    return sheet


def _cron_jobs(document: Any, implied_kind: str = "") -> Iterator[dict[str, Any]]:
    kind = text_at(document, "kind") or implied_kind
    if isinstance(document, dict) and (
        kind == "CronJob" or (kind.lower().startswith("cronjob") and "spec" in document)
    ):
        yield document
    # The API leaves the kind off the items of a typed list.
    for item in document if isinstance(document, list) else list_at(document, "items") * kind.endswith("List"):
        yield from _cron_jobs(item, kind.removesuffix("List"))


def _identity(job: dict[str, Any]) -> dict[str, str]:
    namespace, labels = text_at(job, "metadata", "namespace"), at(job, "metadata", "labels")
    kept = (
        {key: text_at(labels, key) for key in labels if not may_hold_secrets(key)} if isinstance(labels, dict) else {}
    )
    return {
        **{LABEL + key: value for key, value in kept.items()},
        LABEL + "namespace": namespace,
        "application": kept.get("app.kubernetes.io/name") or kept.get("app", ""),
        "system": "true" if namespace == "kube-system" else "",
    }


def _timing(job: dict[str, Any]) -> dict[str, str]:
    if (kind := text_at(job, "kind")) not in ("", "CronJob"):
        raise BadValueError(f"kind {quote(kind)} is not one that Kubernetes knows. Write CronJob.")
    spec = job.get("spec")
    schedule, zone, policy = (text_at(spec, key) for key in ("schedule", "timeZone", "concurrencyPolicy"))
    if not schedule:
        if at(spec, "schedule") is not None:
            raise BadValueError("spec.schedule must be one cron expression, in quotes.")
        return {NOT_FORECAST: _PATCH}
    if _PLACEHOLDER.search(schedule + zone + policy + text_at(spec, "suspend")):
        return {NOT_FORECAST: _TEMPLATE}
    if policy not in _OVERLAP:
        raise BadValueError(f"concurrencyPolicy {quote(policy)} is not allowed. Use Allow, Forbid or Replace.")
    deadline = text_at(spec, "startingDeadlineSeconds")
    return {
        "schedule": schedule,
        "dialect": "kubernetes",
        "timezone": zone,
        "enabled": "false" if parse_boolean(text_at(spec, "suspend") or "false") else "",
        "overlap": _OVERLAP[policy],
        "missed": "latest",
        "start_by": deadline and f"{deadline}s",
        "anchor": text_at(job, "status", "lastScheduleTime") if "@every" in schedule else "",
        "needs": _needs(at(spec, "jobTemplate", "spec")),
    }


def _needs(template: Any) -> str:
    """A pod is placed by its containers and sidecars together, or by its largest init container if that is more."""
    pod, needs = at(template, "template", "spec"), []
    starters = list_at(pod, "initContainers")
    lasting = [*list_at(pod, "containers"), *(each for each in starters if text_at(each, "restartPolicy") == "Always")]
    pods = _quantity(text_at(template, "parallelism") or "1")
    pods = min(pods, _quantity(text_at(template, "completions"))) if text_at(template, "completions") else pods
    for pool, unit in _POOL_UNITS.items():
        amount = max([sum(_request(each, pool) for each in lasting), *(_request(each, pool) for each in starters)])
        if amount := round(amount * pods / unit, 6):
            needs.append(f"{pool}={amount.normalize():f}")
    return ", ".join(needs)


def _request(container: Any, resource: str) -> Decimal:
    """A limit with no request is the request."""
    resources = at(container, "resources")
    return _quantity(text_at(resources, "requests", resource) or text_at(resources, "limits", resource) or "0")


@cache
def _quantity(text: str) -> Decimal:
    found = re.fullmatch(r"\+?((?:\d{1,15}\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?)([a-zA-Z]*)", text, re.ASCII)
    if found and found[2] in _SUFFIXES and (amount := Decimal(found[1]) * _SUFFIXES[found[2]]) < 2**60 // 1000:
        return amount
    raise BadValueError(f"{quote(text)} is not a quantity. Write it like 2, 500m or 2Gi.")
