"""Decides which forecasts can be made from the inputs, and says what stops the others."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from slicecast.api.inputs import Inputs
from slicecast.model.arrays import Flags
from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.forecast import Forecast
from slicecast.model.garbage import no_collection
from slicecast.model.jobs import NOT_FORECAST
from slicecast.model.window import Window
from slicecast.model.wording import count, quote, suggest
from slicecast.simulation.network import Network
from slicecast.simulation.rule_checks import rules_outside, unusable_rules
from slicecast.sources.estate import Estate


class Request(NamedTuple):
    name: str
    settings: Forecast
    window: Window
    shown: Flags
    inputs: Inputs
    estate: Estate  # that of the inputs, with all that there is to remark


def requests_for(
    inputs: Inputs, wanted: Mapping[str, Forecast], now: int, *, keep_going: bool = False, window: Window | None = None
) -> list[Request]:
    """Raises every problem at once. `window` replaces each forecast's own."""
    requests, estate = resolve(inputs, wanted, now, keep_going=keep_going, window=window)
    estate = readable(estate, keep_going=keep_going)
    return [request._replace(estate=estate) for request in requests]


@no_collection()
def resolve(
    inputs: Inputs, wanted: Mapping[str, Forecast], now: int, *, keep_going: bool = False, window: Window | None = None
) -> tuple[list[Request], Estate]:
    """The forecasts that can be made, and the estate with what stops the others among its faults."""
    file, estate, network = inputs.file, inputs.estate, inputs.network
    requests, faults, warnings = [], [*estate.faults, *network.unknown_pools()], list(estate.remarks.warnings)
    # While a file cannot be read, its jobs and labels are not known, so nothing can be said to lack them.
    all_read = not estate.faults and (keep_going or not estate.unreadable)
    if all_read and not estate.jobs.forecastable.any():
        faults += [file.problem((), _nothing_to_forecast(estate)), *estate.remarks.unreadable, *estate.unreadable]
    if all_read:
        errors, idle = unusable_rules(network)
        faults += [*network.problems(), *_service_problems(inputs), *_unknown_calendars(inputs), *errors]
        warnings += idle
    recurring, sound = network.inherited(estate.jobs.keys["schedule"].given()), not faults
    for name, settings in wanted.items():
        try:
            own = window or settings.window(file.clock(settings), now)
            if all_read and estate.jobs.forecastable.any():
                if settings.group_by:
                    estate.jobs.keys.lookup(settings.group_by)
                _require_calendars(estate, network, own)
                faults += rules_outside(network, own) if sound else ()
                requests.append(Request(name, settings, own, settings.shows(estate.jobs, recurring), inputs, estate))
        except BadValueError as error:
            faults.append(file.problem(("forecasts", name), f"forecast {name}: {error}"))
    return requests, replace(estate, faults=faults, remarks=estate.remarks._replace(warnings=warnings))


def readable(estate: Estate, *, keep_going: bool) -> Estate:
    """Raises every problem at once, unless all are of jobs that the user has chosen to do without."""
    if estate.faults or (estate.unreadable and not keep_going):
        advice = "" if estate.faults else "Mend what is listed, or pass --keep-going to leave it out."
        raise InputError([*estate.faults, *estate.unreadable], advice)
    left_out = sorted([*estate.remarks.unreadable, *estate.unreadable])
    return replace(estate, remarks=estate.remarks._replace(unreadable=left_out), unreadable=[])


def _service_problems(inputs: Inputs) -> Iterator[Problem]:
    network = inputs.network
    for name, service in network.site.services.items():
        for glob in service.jobs:
            if glob not in network.rows and not network.jobs.keys.matching({"name": [glob]}).any():
                message = f"service {name}: there is no job {quote(glob)}. {suggest(glob, network.rows)}"
                yield inputs.file.problem(("services", name, "jobs"), message)


def _unknown_calendars(inputs: Inputs) -> Iterator[Problem]:
    for stated in inputs.network.site.rules:
        if (name := stated.rule.calendar) and not stated.calendar:
            advice = suggest(name, inputs.estate.schedules.calendars) or f"Add a [calendars.{name}] section."
            yield stated.problem(f"{quote(name)} is not a calendar of the project. {advice}")


def _require_calendars(estate: Estate, network: Network, window: Window) -> None:
    last_day, keys = window.clock.order_date(window.end - 1), estate.jobs.keys
    used = {name for key in ("calendar", "except_calendar") for name in keys[key].take(estate.jobs.forecastable).values}
    used |= {stated.calendar.name for stated in network.site.rules if stated.calendar}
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
