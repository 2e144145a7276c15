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
from slicecast.schedules.engine import Expansion
from slicecast.simulation.horizon import beginning, looped_jobs
from slicecast.simulation.network import Network
from slicecast.simulation.rulebook import Rulebook
from slicecast.simulation.runs import Runs
from slicecast.simulation.simulator import simulate
from slicecast.simulation.statistics import RunTimes, statistics
from slicecast.sources.estate import Estate


class Result(NamedTuple):
    heading: Heading
    slices: Slices
    plan: Plan


def timed(estate: Estate, now: int, runtime: str) -> tuple[JobTable, RunTimes]:
    """The jobs with the durations that their history gives."""
    past = statistics(estate.jobs, estate.history, now)
    times = RunTimes.of(estate.jobs, estate.history.periods, past, runtime)
    return times.applied(estate.jobs, past), times


def forecast(requests: Sequence[Request], now: int, progress: Progress) -> list[Result]:
    """Their simulations begin together: near saturation, start times depend on where one began."""
    prepared = [Prepared(request, now, progress) for request in requests]
    begin = min(each.begin for each in prepared)
    return [each.result(begin, progress) for each in prepared]


class Prepared:
    """A forecast whose due times are known, and which is ready to be simulated."""

    def __init__(self, request: Request, now: int, progress: Progress) -> None:
        self._request, self._now = request, now
        window, estate, network = request.window, request.estate, request.inputs.network
        jobs, self._times = timed(estate, now, request.settings.runtime)
        jobs = Rulebook(jobs, network.site).with_durations()
        self._network = network if jobs is network.jobs else Network(jobs, network.site)
        progress("Expanding schedules", 0)
        # A run that began up to its duration before the window is still under way in it.
        expansion = Expansion(jobs, estate.schedules, window.start - jobs.duration, window.end)
        self._timetable, self._hits = expansion.timetable(), expansion.hits(window.start)
        self._looped = looped_jobs(self._network, self._times, self._timetable, window)
        self.begin = beginning(self._network, self._times, self._looped, window)

    def result(self, begin: int, progress: Progress) -> Result:
        request, network, looped = self._request, self._network, self._looped
        window, estate = request.window, request.estate
        simulated, timelines = simulate(network, estate.schedules, self._times, looped, window, begin, progress)
        plan = Plan(
            *(network.jobs, request.shown, self._timetable, self._hits, estate.remarks, network.site),
            *(estate.schedules.calendars, looped, simulated, begin, timelines),
        )
        runs = Runs.of(plan, plan.forecast_jobs)
        if runs.free.sizes.sum() > MAX_RUNS and (total := runs.touching(window.start, window.end)) > MAX_RUNS:
            raise SlicecastError(
                f"The forecast {request.name!r} has {total:,} runs; the limit is {MAX_RUNS:,}. "
                "Shorten the window, or narrow it with `where` or `exclude`."
            )
        load, pools = measure(runs, window.cuts, progress), measure_pools(runs, window.cuts, network)
        inputs, configured = request.inputs, request.inputs.file.settings.forecasts.get(request.name)
        heading = Heading(
            *(request.name, request.settings, window, self._now, VERSION, inputs.digest(request.name)),
            unreadable=len(estate.remarks.unreadable),
            scenarios=tuple(dict.fromkeys(part.key for part in inputs.scenarios)),
            adjusted=not configured or configured.model_dump() != request.settings.model_dump(),
        )
        return Result(heading, Slices(window, window.bounds, load, pools), plan)
