"""How the jobs bear on each other: who waits for whom, and who shares what."""

import json
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Flags, Ints, distinct, edges, ints, spread
from slicecast.model.errors import Problem
from slicecast.model.jobs import FORMER_ADDS, JobTable
from slicecast.model.pools import UNLIMITED
from slicecast.model.rules import EventRule, PoolRule
from slicecast.model.site import Site
from slicecast.model.texts import matcher
from slicecast.model.waits import (
    EventName,
    parse_events,
    parse_locks,
    parse_names,
    parse_needs,
    parse_repeat,
    parse_waits,
)
from slicecast.model.wording import count, quote, suggest
from slicecast.simulation.rulebook import Rulebook

AFTER_KEYS = ("after", "after_if_scheduled", "ordered_by")
LINK_KEYS = ("triggered_by", *AFTER_KEYS)
LOCK = "lock "
_LOCK_CAPACITY = 1 << 40
MEASURED = {"cpu": UNLIMITED, "memory": UNLIMITED}
_MOST_SUGGESTIONS = 20

type Event = tuple[str, str]  # its server, or nothing if it is global, and its name

type Dated = tuple[Event, str]  # with the suffix that picks its date


class Links(NamedTuple):
    """Job `job[i]` names job `other[i]`, which is -1 if there is none of that name. Sorted by job."""

    job: Ints
    other: Ints


class Network:
    def __init__(self, jobs: JobTable, site: Site) -> None:
        self.jobs, self.site = jobs, site
        self._is_global = matcher(site.global_events)
        self.rulebook = Rulebook(jobs, site)
        self.resized = {stated.rule.name for stated in self.rulebook.of(PoolRule)}
        self.links = {key: self._links(key) for key in LINK_KEYS}

    @cached_property
    def rows(self) -> dict[str, int]:
        return dict(zip(self.jobs.names.cells().tolist(), range(len(self.jobs)), strict=True))

    def has(self, key: str) -> Flags:
        return self.jobs.keys[key].given() & self.jobs.forecastable

    @property
    def guards_overlap(self) -> Flags:
        return self.jobs.keys["overlap"].test(lambda policy: policy not in ("", "allow"))

    def named(self, key: str, job: int) -> list[int]:
        links = self.links[key]
        others: list[int] = links.other[slice(*np.searchsorted(links.job, (job, job + 1)))].tolist()
        return others

    def _names(self, text: str) -> list[str]:
        return [text] if text in self.rows else sorted(set(parse_names(text)))

    def _links(self, key: str) -> Links:
        if not len(rows := np.flatnonzero(self.has(key))):
            return Links(rows, rows)
        texts = self.jobs.keys[key].take(rows)
        lists = list(map(self._names, texts.values))
        starts = edges(list(map(len, lists)))
        row, place = spread(starts[texts.codes], starts[texts.codes + 1])
        return Links(rows[row], ints([self.rows.get(name, -1) for names in lists for name in names])[place])

    @cached_property
    def demands(self) -> tuple[Ints, list[dict[str, int]]]:
        """The distinct sets of pools and locks that jobs hold, after the number of each job's."""
        needs, locks, server = (self.jobs.keys[key] for key in ("needs", "locks", "server"))
        codes, rows = distinct(needs.codes, locks.codes, server.codes * needs.given())
        found = []
        for wanted, locked, place in zip(
            *(column.cells(rows).tolist() for column in (needs, locks, server)), strict=True
        ):
            pools = {
                own if (own := f"{place}/{pool}") in self.site.pools else pool: n
                for pool, n in parse_needs(wanted).items()
            }
            held = (
                {LOCK + name: _LOCK_CAPACITY if alone else 1 for name, alone in parse_locks(locked).items()}
                if locked
                else {}
            )
            found.append({pool: amount for pool, amount in (pools | held).items() if amount})
        return codes, found

    def capacity(self, pool: str) -> int:
        """As declared: a rule may change it."""
        return self.site.pools.get(pool, _LOCK_CAPACITY if pool.startswith(LOCK) else UNLIMITED)

    def is_limited(self, pool: str) -> bool:
        return self.capacity(pool) < UNLIMITED or pool in self.resized

    def limited_demand(self, job: int) -> dict[str, int]:
        codes, found = self.demands
        return {pool: amount for pool, amount in found[codes[job]].items() if self.is_limited(pool)}

    def _by_job[T](self, key: str, parse: Callable[[str, Callable[[EventName], Dated]], T]) -> dict[int, T]:
        """For the jobs that have the key. Each distinct text is parsed once for each server."""
        texts, servers, rows = (
            self.jobs.keys[key],
            self.jobs.keys["server"],
            np.flatnonzero(self.jobs.keys[key].given()),
        )
        codes, examples = distinct(texts.codes[rows], servers.codes[rows])

        def dated(server: str, named: EventName) -> Dated:
            return ("" if self._is_global(named.name) else server, named.name), named.date

        pairs = zip(texts.cells(rows[examples]).tolist(), servers.cells(rows[examples]).tolist(), strict=True)
        values = [parse(text, partial(dated, server)) for text, server in pairs]
        return dict(zip(rows.tolist(), map(values.__getitem__, codes.tolist()), strict=True))

    @cached_property
    def posted(self) -> dict[str, dict[int, list[Dated]]]:
        """By key and job: what it adds, deletes, and added before a scenario."""
        keys = ("adds", "deletes", FORMER_ADDS)
        return {key: self._by_job(key, lambda text, dated: list(map(dated, parse_events(text)))) for key in keys}

    @cached_property
    def awaited(self) -> dict[int, list[list[Dated]]]:
        """By job. All entries must hold, and any event of an entry will do."""
        return self._by_job("waits_for", lambda text, dated: [list(map(dated, entry)) for entry in parse_waits(text)])

    @cached_property
    def posters(self) -> dict[str, dict[Event, list[int]]]:
        """The jobs that add each event, and those that delete it. Disabled ones count too."""
        found: dict[str, dict[Event, list[int]]] = {"adds": {}, "deletes": {}}
        for key, jobs in found.items():
            for job, events in self.posted[key].items():
                for event, _ in events:
                    jobs.setdefault(event, []).append(job)
        return found

    @cached_property
    def awaiting(self) -> dict[Event, list[int]]:
        """The jobs that wait for each event."""
        found: dict[Event, list[int]] = {}
        for job in np.flatnonzero(self.has("waits_for")).tolist():
            for event in dict.fromkeys(event for entry in self.awaited[job] for event, _ in entry):
                found.setdefault(event, []).append(job)
        return found

    def events_of(self, rule: EventRule) -> list[Event]:
        """With no server, a rule is for each server on which a job waits for the event."""
        anywhere = not rule.server or self._is_global(rule.event)
        return [
            (server, name)
            for server, name in self.awaiting
            if name == rule.event and (anywhere or server == rule.server)
        ]

    @cached_property
    def outside_events(self) -> dict[Event, list[int]]:
        """The events that no job adds, nor a rule on every date, each with the jobs that wait for it.

        One that a job added until a scenario changed it is not from outside: it is missing.
        """
        if not self.awaiting:
            return {}
        inside = set(self.posters["adds"])
        inside.update(event for events in self.posted[FORMER_ADDS].values() for event, _ in events)
        inside.update(
            e for each in self.rulebook.of(EventRule) if each.rule.adds_daily for e in self.events_of(each.rule)
        )
        return {event: jobs for event, jobs in self.awaiting.items() if event not in inside}

    @cached_property
    def service_jobs(self) -> dict[str, Ints]:
        return {
            name: np.unique(ints([self.rows[glob] for glob in each.jobs]))
            if all(glob in self.rows for glob in each.jobs)
            else np.flatnonzero(self.jobs.keys.matching({"name": each.jobs}))
            for name, each in self.site.services.items()
        }

    @cached_property
    def can_run(self) -> Flags:
        """The jobs that are forecast, less those that only jobs which are not would trigger."""
        return self.inherited(self.jobs.forecastable & ~self.has("triggered_by"))

    def idle_members(self, service: str) -> Ints:
        """Those that cannot run. One that is switched off, and that only a glob takes in, is not missed."""
        jobs, named = self.service_jobs[service], self.site.services[service].jobs
        idle = jobs[~self.can_run[jobs]]
        counted_on = self.jobs.forecastable[idle] | np.isin(idle, [self.rows.get(name, -1) for name in named])
        return idle if len(idle) == len(jobs) else idle[counted_on]

    def entangled(self) -> Flags:
        """The jobs that can wait for something other than themselves, and those that others wait for."""
        found = self.jobs.flag("confirm") | self.has("waits_for") | self.has("repeat")
        for links in self.links.values():
            found[links.job] = found[links.other] = True
        if self.has("waits_for").any():
            found |= self.has("adds") | self.has("deletes")
        for members in self.service_jobs.values():
            found[members] = True
        codes, demands = self.demands
        found |= np.array([any(map(self.is_limited, each)) for each in demands], np.bool_)[codes]
        return found & self.jobs.forecastable

    def levels(self, keys: tuple[str, ...]) -> Iterator[Ints]:
        """The jobs in rounds, each after all that it names. Those in or behind a cycle never come."""
        job, other = (np.concatenate(columns) for columns in zip(*(self.links[key] for key in keys), strict=True))
        job, other = job[other >= 0], other[other >= 0]
        left, followers = np.bincount(job, minlength=len(self.jobs)), job[np.argsort(other)]
        starts = edges(np.bincount(other, minlength=len(self.jobs)))
        level = np.flatnonzero(left == 0)
        while len(level):
            yield level
            reached, times = np.unique(followers[spread(starts[level], starts[level + 1])[1]], return_counts=True)
            left[reached] -= times
            level = reached[left[reached] == 0]

    def roots(self, jobs: list[int]) -> list[int]:
        """These jobs, and all whose runs trigger theirs."""
        found = dict.fromkeys(jobs)
        for job in (queue := list(jobs)):
            queue += [other for other in self.named("triggered_by", job) if other not in found]
            found.update(dict.fromkeys(self.named("triggered_by", job)))
        return list(found)

    def inherited(self, flags: Flags) -> Flags:
        """With every job that one of these triggers, however indirectly."""
        flags, links = flags.copy(), self.links["triggered_by"]
        for level in self.levels(("triggered_by",)) if len(links.job) else ():
            place = spread(np.searchsorted(links.job, level), np.searchsorted(links.job, level, "right"))[1]
            np.logical_or.at(flags, links.job[place], flags[links.other[place]])
        return flags

    def problems(self) -> list[Problem]:
        return [*self._unknown_jobs(), *self._cycle(), *self._endless_repeats()]

    def _unknown_jobs(self) -> Iterator[Problem]:
        for key, links in self.links.items():
            for place, job in enumerate(np.unique(links.job[links.other < 0]).tolist()):
                for name in self._names(self.jobs.keys[key][job]):
                    if name not in self.rows:
                        advice = (
                            suggest(name, (n for n, row in self.rows.items() if row != job))
                            if place < _MOST_SUGGESTIONS and len(self.rows) < 20_000
                            else ""
                        )
                        yield self.jobs.keys.problem(job, f"{key}: there is no job {quote(name)}. {advice}".strip())

    def unknown_pools(self) -> Iterator[Problem]:
        """Each is told once, at the first job that needs it."""
        codes, demands = self.demands
        lacking: dict[str, list[int]] = {}
        for code, demand in enumerate(demands):
            for pool in demand:
                if pool not in self.site.pools and pool not in MEASURED and not pool.startswith(LOCK):
                    lacking.setdefault(pool, []).append(code)
        for pool, own in lacking.items():
            if len(jobs := np.flatnonzero(np.isin(codes, own) & self.jobs.forecastable)):
                others = f", here or for {count(len(jobs) - 1, 'more job')}" * (len(jobs) > 1)
                advice = f"{suggest(pool, self.site.pools)} To declare it, add its size:".strip()
                lines = f"[pools]\n{json.dumps(pool, ensure_ascii=False)} = 1"
                yield self.jobs.keys.problem(
                    jobs[0], f"needs: there is no pool {quote(pool)}{others}. {advice}\n{lines}"
                )

    def _cycle(self) -> Iterator[Problem]:
        stuck = np.ones(len(self.jobs), np.bool_)
        for level in self.levels(LINK_KEYS):
            stuck[level] = False
        graph = {
            job: [other for key in LINK_KEYS for other in self.named(key, job)]
            for job in np.flatnonzero(stuck).tolist()
        }
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            names = [self.jobs.names[job] for job in cycle]
            shown = " waits for ".join(names if len(names) < 30 else [*names[:25], "...", names[-1]])
            yield self.jobs.keys.problem(cycle[0], f"is in a cycle: {shown}. Remove one of those links.")

    def _endless_repeats(self) -> Iterator[Problem]:
        repeats, links = self.has("repeat"), self.links["triggered_by"]
        for job in np.flatnonzero(repeats).tolist():
            repeat = parse_repeat(self.jobs.keys["repeat"][job])
            if repeat.times is None and not repeat.every and not (repeat.from_end and self.jobs.duration[job]):
                yield self.jobs.keys.problem(
                    job, "would repeat for ever in one instant. Give it `times`, or a longer `every`."
                )
        if repeats.any():
            for job in np.unique(links.job[repeats[links.job] & self.inherited(repeats)[links.other]]).tolist():
                yield self.jobs.keys.problem(job, "repeats, and so does a job that triggers it. Keep one `repeat`.")
