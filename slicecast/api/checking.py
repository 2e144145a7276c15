"""Every problem of a project, and all that is valid in it but probably not meant."""

from collections.abc import Iterator

from slicecast.analysis.checks import Finding, check_batch, check_jobs
from slicecast.api.forecasting import timed
from slicecast.api.inputs import Inputs
from slicecast.api.project_file import ProjectFile
from slicecast.api.resolving import resolve
from slicecast.model.errors import Problem
from slicecast.model.forecast import MATCHES_NOTHING
from slicecast.model.progress import Progress
from slicecast.report.bars import unreadable_chart


def check(file: ProjectFile, now: int, progress: Progress) -> list[Finding]:
    inputs = Inputs.read(file, (), progress)
    requests, estate = resolve(inputs, file.settings.forecasts, now)
    errors, remarks = {*estate.faults, *estate.unreadable}, estate.remarks
    return [
        *(Finding("error", "invalid", problem) for problem in sorted(errors or {*_scenario_errors(inputs, now)})),
        *(Finding("warning", "left-out", problem) for problem in remarks.unreadable),
        *(Finding("warning", "source", problem) for problem in remarks.warnings),
        *(
            Finding("warning", "filter", file.problem(("forecasts", each.name, "where"), MATCHES_NOTHING))
            for each in requests
            if each.settings.where_fails(estate.jobs)
        ),
        *check_jobs(timed(estate, now, "average")[0], estate.schedules, now),
        *(check_batch(inputs.network, estate.schedules, now) if not errors else ()),
        *(
            Finding("note", "passed-over", p._replace(message=f"passed over: {p.message}."))
            for p in remarks.passed_over
        ),
        *(Finding("note", "withheld", problem) for problem in remarks.notes),
        *(
            Finding("note", "chart", file.problem(("forecasts", request.name, "slice"), advice))
            for request in requests
            if (advice := unreadable_chart(request.window))
        ),
    ]


def _scenario_errors(inputs: Inputs, now: int) -> Iterator[Problem]:
    """Whether a rule lies in the window is left to the build, which may be given any."""
    for name in inputs.file.settings.scenarios:
        _, estate = resolve(inputs.under(inputs.file.scenarios([name])), {}, now)
        for problem in (*estate.faults, *estate.unreadable):
            is_named = f"scenario {name}" in problem.message
            yield problem if is_named else problem._replace(message=f"with the scenario {name}: {problem.message}")
