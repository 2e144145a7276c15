"""From a forecast's settings and the jobs to a result: the one path through the layers."""

from collections.abc import Sequence
from typing import NamedTuple

from slicecast.analysis.load import measure, measure_pools
from slicecast.api.resolving import Request
from slicecast.model import VERSION
from slicecast.model.errors import SlicecastError
from slicecast.model.jobs import JobTable
from slicecast.model.limits import MAX_RUNS
from slicecast.model.progress import Progress
from slicecast.model.result import Heading, Plan, Slices
from slicecast.simulation.network import Network
from slicecast.simulation.planning import Planning
from slicecast.simulation.runs import Runs
from slicecast.simulation.statistics import RunTimes, statistics
from slicecast.sources.estate import Estate


class Result(NamedTuple):
    heading: Heading
    slices: Slices
    plan: Plan
    network: Network


def timed(estate: Estate, now: int, runtime: str) -> tuple[JobTable, RunTimes]:
    """The jobs with the durations that their history gives."""
    past = statistics(estate.jobs, estate.history, now)
    periods = {name: estate.schedules.calendars[name] for name in estate.history.periods}
    times = RunTimes.of(estate.jobs, periods, past, runtime)
    return times.applied(estate.jobs, past), times


def forecast(requests: Sequence[Request], now: int, progress: Progress) -> list[Result]:
    """Their simulations begin together: near saturation, start times depend on where one began."""
    progress("Expanding schedules", 0)
    prepared = []
    for request in requests:
        jobs, times = timed(request.estate, now, request.settings.runtime)
        prepared.append(
            (Planning(request.inputs.network, jobs, request.estate.schedules, times, request.window), times)
        )
    begin = min(planning.begin for planning, _ in prepared)
    return [
        _measured(
            request,
            planning.plan(times, begin, request.shown, request.estate.remarks, progress),
            planning.network,
            now,
            progress,
        )
        for request, (planning, times) in zip(requests, prepared, strict=True)
    ]


def _measured(request: Request, plan: Plan, network: Network, now: int, progress: Progress) -> Result:
    window, runs = request.window, Runs.of(plan, plan.forecast_jobs)
    if runs.free.sizes.sum() > MAX_RUNS and (total := runs.touching(window.start, window.end)) > MAX_RUNS:
        raise SlicecastError(
            f"The forecast {request.name!r} has {total:,} runs; the limit is {MAX_RUNS:,}. "
            "Shorten the window, or narrow it with `where` or `exclude`."
        )
    load, pools = measure(runs, window.cuts, progress), measure_pools(runs, window.cuts, network)
    inputs, configured = request.inputs, request.inputs.file.settings.forecasts.get(request.name)
    heading = Heading(
        *(request.name, request.settings, window, now, VERSION, inputs.digest(request.name)),
        unreadable=len(plan.remarks.unreadable),
        scenarios=tuple(dict.fromkeys(part.key for part in inputs.scenarios)),
        adjusted=not configured or configured.model_dump() != request.settings.model_dump(),
    )
    return Result(heading, Slices(window, window.bounds, load, pools), plan, network)
