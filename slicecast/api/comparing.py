"""Picks or makes the two builds of a comparison."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from slicecast.api.build import Build
from slicecast.api.comparison import Comparison
from slicecast.api.inputs import Inputs, require_sound
from slicecast.api.project_file import ProjectFile
from slicecast.api.resolving import requests_for
from slicecast.api.scenarios import Part, Scenario
from slicecast.model.errors import InputError, SlicecastError
from slicecast.model.result import Heading, command
from slicecast.model.wording import quote
from slicecast.report import impact
from slicecast.report.difference import lag_between
from slicecast.simulation.rule_checks import rules_without_runs
from slicecast.simulation.runs import Runs

if TYPE_CHECKING:
    from slicecast.api.project import Project


def whatif(
    project: Project, name: str, scenarios: Sequence[Part[Scenario]], changes: Mapping[str, object], *, keep_going: bool
) -> Comparison:
    wanted, plain = {name: project.settings(name).changed(changes)}, Inputs.read(project.file, (), project.progress)
    requests = requests_for(plain, wanted, project.now, keep_going=keep_going)
    requests += requests_for(plain.under(scenarios, project.progress), wanted, project.now, keep_going=keep_going)
    before, after = project.unstored(requests)
    names = " and ".join(part.scenario for part in scenarios)
    found = Comparison(
        *(before, after),
        kind="What-If",
        title=" · ".join(part.settings.description or part.scenario for part in scenarios),
        sides=("as planned", f"with {names}"),
        command=command("whatif", name, *after.scenarios, **changes),
    )
    _require_runs(found)
    return found


def _require_runs(found: Comparison) -> None:
    """That nothing changes is no all-clear if the rules met no run."""
    if not impact.runs_differ(found.difference):
        plan, window = found.after.outlook.plan, found.after.heading.window
        runs = Runs.of(plan, np.flatnonzero(plan.jobs.forecastable))
        has_runs = runs.starting(window.start, window.end) + runs.under_way(window.start) > 0
        has_runs[runs.never_starting(window.start, window.end).job] = True
        if problems := list(rules_without_runs(found.after.outlook.network, has_runs)):
            raise InputError(problems)


def against_project(
    project: Project, name: str, other: Path, changes: Mapping[str, object], *, keep_going: bool
) -> Comparison:
    """What the other cannot read is left out, or no change could mend it."""
    if not other.exists():
        raise SlicecastError(f"There is no project file {other}. Give --against one, or the id of a build.")
    file, settings = ProjectFile.read(other), project.settings(name).changed(changes)
    ours = requests_for(
        Inputs.read(project.file, (), project.progress), {name: settings}, project.now, keep_going=keep_going
    )
    try:
        require_sound(file)
        wanted = {name: file.settings.forecasts.get(name, settings)}
        theirs = requests_for(
            Inputs.read(file, (), project.progress), wanted, project.now, keep_going=True, window=ours[0].window
        )
    except SlicecastError as error:
        raise SlicecastError(
            f"The project {other} cannot be built, so there is nothing to compare with: {error}"
        ) from None
    before, after = project.unstored([*theirs, *ours])
    return Comparison(
        *(before, after),
        kind="Changes",
        title=f"What changes against {other}",
        sides=(str(other), "this project"),
        command=command("diff", name, against=other, **changes),
    )


def against_build(project: Project, after: Build, against: int | None) -> Comparison:
    if against is not None:
        return _between(
            project, project.stored(after.name, against, quietly=True), after, _earlier(project, after.heading)
        )
    if found := since_last(project, after):
        return found
    raise SlicecastError(
        f"Build {after.id} of {quote(after.name)} has no earlier build to compare with. After a change, run "
        f"`{after.heading.command('build')}` again; or name a build or a project file with --against."
    )


def since_last(project: Project, after: Build, *, mailed: bool = False) -> Comparison | None:
    """With `mailed`, since the last build that was mailed if there is one: its readers saw no other."""
    earlier = _earlier(project, after.heading)
    last = next((each for each in earlier if each.mailed_at is not None), None) if mailed else None
    return _between(project, project.opened(last or earlier[0]), after, earlier) if earlier else None


def _earlier(project: Project, heading: Heading) -> list[Heading]:
    """Of the forecast as it was configured, latest first."""
    return [
        each
        for each in project.store.headings(heading.name)
        if (each.id or 0) < (heading.id or 0)
        and each.scenarios == heading.scenarios
        and not (each.adjusted or each.purged_at)
    ]


def _between(project: Project, before: Build, after: Build, earlier: list[Heading]) -> Comparison:
    window, alike = after.heading.window, None
    if lag_between(before.heading.window, window) is None:
        alike = next((project.opened(each) for each in earlier if lag_between(each.window, window)), None)
    return Comparison(
        *(before, after),
        kind="Changes",
        title=f"What changed since build {before.id}",
        sides=(f"build {(alike or before).id}", f"build {after.id}"),
        command=command("diff", after.name, build=after.id, against=before.id),
        alike=alike,
    )
