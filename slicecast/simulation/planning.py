"""From jobs to a plan: their due times, then the runs of those that can wait."""

from slicecast.model.arrays import Flags
from slicecast.model.jobs import JobTable
from slicecast.model.progress import Progress
from slicecast.model.result import Plan, Remarks
from slicecast.model.window import Window
from slicecast.schedules.engine import Expansion, Schedules
from slicecast.simulation.horizon import beginning, looped_jobs
from slicecast.simulation.network import Network
from slicecast.simulation.rulebook import Rulebook
from slicecast.simulation.simulator import simulate
from slicecast.simulation.statistics import RunTimes


class Planning:
    """In two steps, so that builds which are to be compared can agree on when to begin."""

    def __init__(self, network: Network, jobs: JobTable, schedules: Schedules, times: RunTimes, window: Window) -> None:
        """`jobs` are the network's, with the durations that `times` gives them on ordinary days."""
        jobs = Rulebook(jobs, network.site).with_durations()
        self.network = network if jobs is network.jobs else Network(jobs, network.site)
        self._schedules, self._window = schedules, window
        # A run that began up to its duration before the window is still under way in it.
        expansion = Expansion(jobs, schedules, window.start - jobs.duration, window.end)
        self._timetable, self._hits = expansion.timetable(), expansion.hits(window.start)
        self._looped = looped_jobs(self.network, times, self._timetable, window)
        self.begin = beginning(self.network, times, self._looped, window)

    def plan(self, times: RunTimes, begin: int, shown: Flags, remarks: Remarks, progress: Progress) -> Plan:
        network, looped = self.network, self._looped
        simulated, timelines = simulate(network, self._schedules, times, looped, self._window, begin, progress)
        return Plan(
            *(network.jobs, shown, self._timetable, self._hits, remarks, network.site, self._schedules.calendars),
            *(looped, simulated, begin, timelines),
        )
