"""From a forecast's settings and the jobs to a result: the one path through the layers."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from slicecast.analysis.load import measure, measure_pools
from slicecast.api.project_file import ProjectFile
from slicecast.model import VERSION
from slicecast.model.arrays import Flags
from slicecast.model.errors import BadValueError, InputError, Problem, SlicecastError
from slicecast.model.forecast import Forecast
from slicecast.model.jobs import NOT_FORECAST, JobTable
from slicecast.model.limits import MAX_RUNS
from slicecast.model.progress import Progress
from slicecast.model.result import Heading, Plan, Slices
from slicecast.model.window import Window
from slicecast.model.wording import count, quote, suggest
from slicecast.schedules.engine import Expansion
from slicecast.simulation.horizon import looped_jobs
from slicecast.simulation.network import Network
from slicecast.simulation.runs import Runs
from slicecast.simulation.simulator import simulate
from slicecast.simulation.statistics import RunTimes, statistics
from slicecast.sources.estate import Estate


class Request(NamedTuple):
    name: str
    settings: Forecast
    window: Window
    shown: Flags
    network: Network


def resolve(
    file: ProjectFile, wanted: Mapping[str, Forecast], estate: Estate, now: int, *, keep_going: bool = False
) -> tuple[list[Request], list[Problem]]:
    """The forecasts that can be made, and what stops the others."""
    requests, faults = [], []
    # While a file cannot be read, its jobs and labels are not known, so nothing can be said to lack them.
    all_read = not estate.faults and (keep_going or not estate.unreadable)
    if all_read and not estate.jobs.forecastable.any():
        faults += [
            file.problem((), _nothing_to_forecast(estate)),
            *estate.remarks.unreadable,
            *estate.unreadable,
        ]
    network = Network(estate.jobs, file.site(estate))
    if all_read:
        faults += [*network.problems(), *_site_problems(file, network)]
    recurring = network.inherited(estate.jobs.keys["schedule"].given())
    for name, settings in wanted.items():
        try:
            window = settings.window(file.clock(settings), now)
            if all_read and estate.jobs.forecastable.any():
                if settings.group_by:
                    estate.jobs.keys.lookup(settings.group_by)
                _require_calendars(estate, window)
                requests.append(Request(name, settings, window, settings.shows(estate.jobs, recurring), network))
        except BadValueError as error:
            faults.append(file.problem(("forecasts", name), f"forecast {name}: {error}"))
    return requests, faults


def _site_problems(file: ProjectFile, network: Network) -> Iterator[Problem]:
    for name, service in network.site.services.items():
        for glob in service.jobs:
            if glob not in network.rows and not network.jobs.keys.matching({"name": [glob]}).any():
                message = f"service {name}: there is no job {quote(glob)}. {suggest(glob, network.rows)}"
                yield file.problem(("services", name, "jobs"), message)
    for place, rule in enumerate(file.settings.rules):
        downtime = rule.downtime(file.clock(Forecast()))
        if downtime.end <= downtime.start:
            yield file.problem(
                ("rules", place, "to"), "this downtime does not end after it starts. Correct `from` or `to`."
            )


def _require_calendars(estate: Estate, window: Window) -> None:
    last_day, keys = window.clock.order_date(window.end - 1), estate.jobs.keys
    used = {name for key in ("calendar", "except_calendar") for name in keys[key].take(estate.jobs.forecastable).values}
    for name in sorted(used - {""}):
        if ended := estate.schedules.calendars[name].expired(last_day):
            raise BadValueError(
                f"runs to {last_day}, but the calendar {ended.name} is known only to {ended.valid_until}. "
                "Add its later dates or, if there are none, give it a later `valid_until`."
            )


def _nothing_to_forecast(estate: Estate) -> str:
    reasons = Counter(estate.jobs.keys[NOT_FORECAST].cells().tolist())
    if not reasons:
        return "There is no job to forecast. Give a source that lists some, or add [[jobs]] to the project file."
    return "No job can be forecast: " + "; ".join(f"{count(n, 'job')} ({why})" for why, n in reasons.items()) + "."


def readable(estate: Estate, *, keep_going: bool) -> Estate:
    """Raises every problem at once, unless all are of jobs that the user has chosen to do without."""
    if estate.faults or (estate.unreadable and not keep_going):
        advice = "" if estate.faults else "Mend what is listed, or pass --keep-going to leave it out."
        raise InputError([*estate.faults, *estate.unreadable], advice)
    left_out = sorted([*estate.remarks.unreadable, *estate.unreadable])
    return replace(estate, remarks=estate.remarks._replace(unreadable=left_out), unreadable=[])


def timed(estate: Estate, now: int, runtime: str) -> tuple[JobTable, RunTimes]:
    """The jobs with the durations that their history gives."""
    past = statistics(estate.jobs, estate.history, now)
    times = RunTimes.of(estate.jobs, estate.history.periods, past, runtime)
    return times.applied(estate.jobs, past), times


def forecast(
    request: Request, estate: Estate, now: int, inputs: str, progress: Progress
) -> tuple[Heading, Slices, Plan]:
    window, (jobs, times) = request.window, timed(estate, now, request.settings.runtime)
    network = request.network if jobs is estate.jobs else Network(jobs, request.network.site)
    progress("Expanding schedules", 0)
    # A run that began up to its duration before the window is still under way in it.
    expansion = Expansion(jobs, estate.schedules, window.start - jobs.duration, window.end)
    timetable, hits = expansion.timetable(), expansion.hits(window.start)
    del expansion
    looped = looped_jobs(network, times, timetable, window)
    simulated, begin = simulate(network, estate.schedules, times, looped, window, progress)
    calendars = estate.schedules.calendars
    plan = Plan(jobs, request.shown, timetable, hits, estate.remarks, network.site, calendars, looped, simulated, begin)
    runs = Runs.of(plan, plan.forecast_jobs)
    if runs.free.sizes.sum() > MAX_RUNS and (total := runs.touching(window.start, window.end)) > MAX_RUNS:
        raise SlicecastError(
            f"The forecast {request.name!r} has {total:,} runs; the limit is {MAX_RUNS:,}. "
            "Shorten the window, or narrow it with `where` or `exclude`."
        )
    slices = Slices(
        window, window.bounds, measure(runs, window.cuts, progress), measure_pools(runs, window.cuts, network)
    )
    heading = Heading(request.name, request.settings, window, now, VERSION, inputs, len(estate.remarks.unreadable))
    return heading, slices, plan
