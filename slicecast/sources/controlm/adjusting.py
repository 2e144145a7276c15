"""Adjust Events: a job does not wait for another of its SMART folder that is not ordered that day."""

from collections import defaultdict

from slicecast.sources.controlm.definitions import Unmodelled
from slicecast.sources.controlm.folders import Job


def adjust_events(jobs: list[Job]) -> None:
    """A wait that may have to be dropped becomes `after_if_scheduled`."""
    folders = defaultdict[str, list[Job]](list)
    for job in jobs:
        if job.scope.adjusted[1]:
            folders[job.scope.adjusted[0]].append(job)
    for members in folders.values():
        folder = _Folder(members)
        for job in members:
            if not job.not_forecast:
                folder.adjust(job)


class _Folder:
    def __init__(self, jobs: list[Job]) -> None:
        self._waits = {job.name: job.waits for job in jobs}
        self._adders = defaultdict[str, list[Job]](list)
        for job in jobs:
            for event in job.adds:
                self._adders[event].append(job)

    def adjust(self, job: Job) -> None:
        kept, before, exact = [], dict[str, Job](), True
        for entry in job.waits:
            adders = self._adders_of(entry, job)
            if not adders or all(_always_with(other, job) for other in adders):
                kept.append(entry)
            elif len(entry) > 1 or any(_always_with(other, job) for other in adders):
                # One of the alternatives comes whenever the job is ordered, or else from outside the folder.
                dropped = all(event in self._adders for event in entry) and not any(
                    _always_with(o, job) for o in adders
                )
                kept += [entry] * (not dropped)
                before |= {other.name: other for other in adders if dropped}
                exact &= not dropped
            else:
                before |= {other.name: other for other in adders}
                exact &= len(adders) == 1 and not job.cycle and not adders[0].cycle
        if job.scope.adjusted[1] != "drop":
            exact &= self._bridge(job, before)
        job.waits, job.after_if_scheduled = tuple(kept), (*job.after_if_scheduled, *before)
        job.unmodelled += (Unmodelled.ADJUSTMENT,) * (not exact)

    def _adders_of(self, entry: tuple[str, ...], job: Job) -> list[Job]:
        return [other for event in entry for other in self._adders.get(event, ()) if other is not job]

    def _bridge(self, job: Job, before: dict[str, Job]) -> bool:
        """Adds what the absent jobs would have waited for, and tells whether that is all that they would have."""
        exact, queue = True, list(before.values())
        for absent in queue:
            if _always_with(absent, job):
                continue
            exact &= job.scope.adjusted[1] == "bridge" or not any(absent.own.window)
            for entry in self._waits[absent.name]:
                adders = self._adders_of(entry, job)
                exact &= entry in self._waits[job.name] or len(entry) == len(adders) == 1
                queue += [other for other in adders if other.name not in before]
                before |= {other.name: other for other in adders}
        return exact


def _always_with(other: Job, job: Job) -> bool:
    """Whether the other is ordered on every day that the job is."""
    return not other.not_forecast and other.calendar in ("", job.calendar, job.scope.calendar)
