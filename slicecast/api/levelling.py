"""Later start times that flatten a forecast's peak, each set of them tried by building it."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from slicecast.analysis.harm import blamed, harmed, misspelt
from slicecast.analysis.movers import Movers
from slicecast.analysis.shifts import RUNNING, STARTS, Shifter, in_peak, peak_of
from slicecast.api.build import Build, WhereLike, globs
from slicecast.api.comparison import Comparison
from slicecast.api.moves import Move, Moves, require_replaceable
from slicecast.api.resolving import Request, requests_for
from slicecast.model.arrays import Flags, Ints, distinct
from slicecast.model.durations import DAY, HOUR, MINUTE, format_seconds, parse_seconds
from slicecast.model.errors import BadValueError, SlicecastError
from slicecast.model.jobs import Keys
from slicecast.model.result import command
from slicecast.model.settings import as_text
from slicecast.model.waits import MILLION, format_quantity
from slicecast.model.wording import count, quote, suggest
from slicecast.simulation.network import LOCK

if TYPE_CHECKING:
    from datetime import timedelta

    import pandas as pd

    from slicecast.api.project import Project

MAX_SHIFT, MAX_DAYS, MAX_CHOICES = 12 * HOUR, 100, 200_000_000
_HALVINGS, _REPAIRS = 2, 5


def parse_max_shift(text: str) -> int:
    """In whole minutes, which is all that most schedulers can say."""
    if not MINUTE <= (seconds := parse_seconds(text)) <= MAX_SHIFT:
        raise BadValueError(f"{quote(text)} is not allowed. Give 1m to {format_seconds(MAX_SHIFT)}, like 30m.")
    return seconds // MINUTE


def require_output(path: Path) -> None:
    if path.suffix.lower() == ".toml":
        require_replaceable(path)
    elif path.suffix.lower() not in (".html", ".pdf"):
        raise SlicecastError(
            f"{quote(path)} names no format. End it in .toml for a scenario, or in .html or .pdf for a report."
        )


class _Tried(NamedTuple):
    peak: int
    moves: Moves
    build: Build


class Levelling:
    """The result of `level`. `comparison` holds the builds without and with the moves."""

    def __init__(self, metric: str, movers: Movers, before: _Tried, after: _Tried, command: str) -> None:
        self.metric, self._moves, self._peaks = metric, after.moves, (before.peak, after.peak)
        is_pool, plan = metric not in (RUNNING, STARTS), movers.plan
        self.peak_before, self.peak_after = (peak / MILLION if is_pool else peak for peak in self._peaks)
        self.assumed_durations = int(plan.jobs.assumed_duration[plan.forecast_jobs].sum())
        present = in_peak(after.build.outlook.runs, after.build.outlook.slices, movers.network, metric)
        sizes = {reason: int((jobs & present).sum()) for reason, jobs in movers.staying.items()}
        self.unmovable = {reason: size for reason, size in sizes.items() if size}
        self._most = format_seconds(movers.most * MINUTE)
        title = f"Levelling by shifts of up to {self._most}"
        self._slice = before.build.heading.window.size.noun
        self.comparison = Comparison(
            before.build,
            after.build,
            kind="Levelling",
            title=title,
            sides=("as planned", "levelled"),
            command=command,
            lead=self.verdict,
        )

    def __repr__(self) -> str:
        return f"<Levelling: {self.verdict}>"

    @property
    def verdict(self) -> str:
        figure = {RUNNING: "the peak running", STARTS: f"the most starts per {self._slice}"}.get(self.metric)
        before, after = (f"{peak:,}" if figure else format_quantity(peak) for peak in self._peaks)
        figure = figure or f"the peak use of the pool {self.metric}"
        if not self._moves.listed:
            return f"No moves of up to {self._most} were found that lower {figure}, which is {before}."
        return f"Moving {count(len(self._moves.listed), 'job')} lowers {figure} from {before} to {after}."

    @property
    def moves(self) -> pd.DataFrame:
        import pandas as pd

        kinds = {name: "str" if kind is str else "int64" for name, kind in Move.__annotations__.items()}
        return pd.DataFrame(self._moves.listed, columns=Move._fields).astype(kinds)

    def to_dict(self) -> dict[str, object]:
        """What `--format json` prints."""
        figures = ("metric", "peak_before", "peak_after", "assumed_durations", "unmovable")
        return {name: getattr(self, name) for name in figures} | {"moves": [m._asdict() for m in self._moves.listed]}

    def write(self, path: str | PathLike[str]) -> Path:
        """A scenario if the name ends in .toml; a before-and-after report if in .html or .pdf."""
        require_output(target := Path(path))
        if target.suffix.lower() != ".toml":
            return self.comparison.report(target)
        self._moves.write(target, self.comparison.title)
        return target


def level(
    project: Project,
    name: str,
    *,
    max_shift: str | timedelta = "30m",
    metric: str = RUNNING,
    where: WhereLike | None = None,
    keep_going: bool = False,
    **changes: object,
) -> Levelling:
    try:
        most = parse_max_shift(as_text(max_shift))
    except BadValueError as error:
        raise SlicecastError(f"max_shift: {error}") from None
    metric, wanted = as_text(metric), {name: project.settings(name).changed(changes)}
    [request] = requests_for(project.inputs(), wanted, project.now, keep_going=keep_going)
    chosen = request.estate.jobs.keys.matching(globs(where))
    if not (chosen & request.shown & request.estate.jobs.forecastable).any():
        raise SlicecastError(
            f"No job that {quote(name)} forecasts matches the filter. `slicecast jobs` lists the jobs and their keys."
        )
    _require_metric(request, metric)
    _require_size(request, most)

    [before] = project.unstored([request])
    outlook = before.outlook
    movers = Movers(
        outlook.plan,
        outlook.network,
        request.estate.schedules,
        request.window,
        chosen,
        _on_shared_lines(project, outlook.plan.jobs.keys),
        most,
        project.now,
    )
    trials = _Trials(project, request, movers, metric, keep_going=keep_going)
    unmoved = trials.unmoved(before)
    best = min([unmoved, *trials.sound()], key=lambda tried: (tried.peak, len(tried.moves.listed)))
    for renaming in best.moves.renamings():
        project.notify(str(renaming))
    filters = [word for key, each in globs(where).items() for glob in each for word in ("--where", f"{key}={glob}")]
    options = {"max_shift": max_shift, "metric": metric if metric != RUNNING else None, **changes}
    again = command("level", name, *filters, *["--keep-going"] * keep_going, **options)
    return Levelling(metric, movers, unmoved, best, again)


def _on_shared_lines(project: Project, keys: Keys) -> Flags:
    """One edit to a file that several hosts link to would move the job on them all."""
    paths = keys["source"].map(lambda name: str(project.file.path(name).resolve()))
    return np.asarray(
        np.bincount(paths.codes[distinct(keys["source"].codes)[1]], minlength=len(paths.values))[paths.codes] > 1
    )


def _require_metric(request: Request, metric: str) -> None:
    pools = {pool for demand in request.inputs.network.demands[1] for pool in demand if not pool.startswith(LOCK)}
    if metric not in (known := [RUNNING, STARTS, *sorted(pools)]):
        raise SlicecastError(f"{quote(metric)} is not a figure, nor a pool that a job needs. {suggest(metric, known)}")


def _require_size(request: Request, most: int) -> None:
    if (days := round((request.window.end - request.window.start) / DAY)) > MAX_DAYS:
        raise SlicecastError(
            f"The forecast {quote(request.name)} covers {days:,} days; the limit for levelling is {MAX_DAYS}. "
            "Pass a shorter --duration, like 5w."
        )
    if (choices := len(request.shown) * most) > MAX_CHOICES:
        raise SlicecastError(
            f"{len(request.shown):,} jobs with {most} shifts each make {choices:,} choices; the limit is "
            f"{MAX_CHOICES:,}. Pass a shorter --max-shift."
        )


class _Trials:
    """The search only estimates what becomes of runs that wait, so it is the builds that decide."""

    def __init__(self, project: Project, request: Request, movers: Movers, metric: str, *, keep_going: bool) -> None:
        self._project, self._request, self._movers, self._metric = project, request, movers, metric
        self._keep_going, self._shifter = keep_going, Shifter(movers, metric, project.progress)

    def unmoved(self, before: Build) -> _Tried:
        return self._tried(self._moves(np.zeros(len(self._movers.chosen), np.int64)), before)

    def sound(self) -> Iterator[_Tried]:
        """The jobs that start when they are due; then also those that queue; and, if need be, only the free ones."""
        movers, looped = self._movers, self._movers.plan.looped
        limits = np.full(len(looped), movers.most)
        found, as_estimated = self._repaired(limits * ~movers.held)
        yield from found
        if movers.allowed[movers.held, 1:].any():
            yield from self._repaired(limits)[0]
        if not as_estimated and looped.any():
            yield from self._repaired(limits * ~looped)[0]

    def _repaired(self, limits: Ints) -> tuple[list[_Tried], bool]:
        """Searches again while a move does harm, with less room for those at fault."""
        movers = self._movers
        for attempt in range(_REPAIRS):
            minutes, estimate = self._shifter.propose(limits)
            if not minutes.any():
                return [], True
            moves = self._moves(minutes)
            after = self._built(moves)
            plan = after.outlook.plan
            moves.require_only_these(plan.jobs)
            wrong = misspelt(self._shifter.timetable, plan.timetable, minutes, movers.window)
            victims = harmed(movers, plan)
            if not wrong.any() and not victims.any():
                tried = self._tried(moves, after)
                return [tried], tried.peak <= estimate
            limits = limits * ~wrong
            if victims.any():
                at_fault = blamed(movers.network, victims, (minutes > 0) & (plan.looped | movers.plan.looped))
                limits[at_fault] = minutes[at_fault] // 2 * (attempt < _HALVINGS)
        return [], False

    def _moves(self, minutes: Ints) -> Moves:
        return Moves(self._project.file, self._movers.plan.jobs, minutes)

    def _tried(self, moves: Moves, build: Build) -> _Tried:
        return _Tried(peak_of(build.outlook.slices, self._metric), moves, build)

    def _built(self, moves: Moves) -> Build:
        project, plain = self._project, self._request
        inputs = plain.inputs.under([moves.part()], project.progress)
        [request] = requests_for(
            inputs, {plain.name: plain.settings}, project.now, keep_going=self._keep_going, window=plain.window
        )
        # A filter on `schedule` must not hide a job for having moved.
        return project.unstored([request._replace(shown=plain.shown)])[0]
