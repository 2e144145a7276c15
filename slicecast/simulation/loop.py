"""The event loop. At each instant, in this order:

1. Runs end, in order of job name and due time.
2. Rules take effect: pools are resized, hosts go down or come up, events are posted, and runs are forced OK.
3. Runs become ready, in order of due time; skip rules, `missed` and `overlap` act on them.
4. Held runs are tried: critical first, then by priority, due time and job name.
5. Runs that have reached their latest start are blocked.

If a step gives an earlier one more to do, as a run of no duration does, the steps repeat for that instant.

`run` is long because it is the hot path: it holds what every run goes through, on local names. What only some
runs need is in the other methods, for runs that are `watched`.
"""

from collections import defaultdict
from heapq import heapify, heappop, heappush

import numpy as np

from slicecast.model.arrays import Ints
from slicecast.model.progress import Progress
from slicecast.model.simulated import NEVER, Status
from slicecast.simulation.backlog import Backlog
from slicecast.simulation.batch import Batch, Habits
from slicecast.simulation.outages import Turn
from slicecast.simulation.rulebook import SKIPPED_AS_OK

# A heap's entry is a sort key with the run's number in its low bits.
_BITS = 25
_RUN = (1 << _BITS) - 1
WAITING, HELD, RUNNING, OK, FAILED, INTERRUPTED, REPLACED, SKIPPED, BLOCKED, DORMANT = map(int, Status)
_PROGRESS_STEPS = 50
MOST_QUEUES_TRIED = 12  # as a run ends, for one pool; with more, the pool keeps a backlog

type _Waiting = list[int] | Backlog


class _Agenda:
    """Runs in order of some instant of theirs, to be taken an instant at a time."""

    def __init__(self, instants: Ints, runs: Ints) -> None:
        order = np.argsort(instants[runs], kind="stable")
        self._runs, instants = runs[order], instants[runs[order]]
        firsts = np.flatnonzero(np.diff(instants, prepend=-NEVER))
        self._bounds, self._instants = [*firsts.tolist(), len(runs)], [*instants[firsts].tolist(), NEVER]
        self._place, self.next = 0, self._instants[0]

    def take(self) -> memoryview:
        self._place += 1
        self.next = self._instants[self._place]
        return self._runs.data[self._bounds[self._place - 1] : self._bounds[self._place]]


class Loop:
    def __init__(self, batch: Batch) -> None:
        self._batch, runs = batch, batch.runs
        self._job, self._due, self._status = runs.job.data, runs.due.data, runs.status.data
        self._order, self._queue = batch.order.data, batch.queue.data
        self._capacities, self._free = list(batch.capacities), list(batch.capacities)
        self._queues: list[list[int]] = [[] for _ in batch.needs]
        uses: list[list[tuple[list[int], int]]] = [[] for _ in batch.capacities]
        for queue, needs in zip(self._queues, batch.needs, strict=True):
            for pool, amount in needs:
                uses[pool].append((queue, amount))
        self._backlogs = [
            Backlog(pool, self._free, (amount for _, amount in own)) if len(own) > MOST_QUEUES_TRIED else None
            for pool, own in enumerate(uses)
        ]
        self._users: list[list[_Waiting]] = [
            [queue for queue, _ in own] if backlog is None else [backlog]
            for own, backlog in zip(uses, self._backlogs, strict=True)
        ]
        self._reserving: list[list[int]] = [[] for _ in batch.capacities]  # heaps of critical runs
        self._to_try: list[_Waiting] = []  # the queues whose first run may now be able to start
        self._unblocked: list[int] = []  # the runs that may now be ready
        self._ends = [NEVER << _BITS]
        # What the two agendas could not know beforehand.
        self._alarms, self._alarm_times = defaultdict[int, list[tuple[str, int]]](list), [NEVER]
        self._turns = {job: iter(turns) for job, turns in batch.outages.items()}
        for job, turns in batch.outages.items():
            for turn in turns:
                self._alarm(turn.at, "turn", job)
        for place, (at, _, _) in enumerate(batch.resizings):
            self._alarm(at, "resize", place)
        for place, posting in enumerate(batch.postings):
            self._alarm(posting.at, "post", place)

    def run(self, begin: int, end: int, progress: Progress) -> None:  # noqa: C901
        batch, runs = self._batch, self._batch.runs
        status, order, queue_of = self._status, self._order, self._queue
        ready_at, start_at, end_at, duration = runs.ready.data, runs.start.data, runs.end.data, batch.duration.data
        unmet, followers, follower_starts = batch.unmet.data, batch.followers.data, batch.follower_starts.data
        watched = np.isin(runs.job, list(batch.habits)).tobytes()
        needs, free, users, queues, reserving = batch.needs, self._free, self._users, self._queues, self._reserving
        ends, to_try, unblocked, alarm_times = self._ends, self._to_try, self._unblocked, self._alarm_times
        coming = _Agenda(runs.due, np.flatnonzero(batch.timed))
        expiring = _Agenda(runs.start_by, np.flatnonzero(runs.status == WAITING))
        unsettled, overdue, finished = batch.wanted[::-1].tolist(), list[int](), list[int]()
        backlogs, parked = self._backlogs, list[Backlog | None]([None] * len(queues))
        now = checkpoint = appointment = -NEVER

        while True:
            if not to_try and not overdue:
                now = min(ends[0] >> _BITS, appointment, alarm_times[0])
            if now >= checkpoint:
                progress("Simulating", min(max(now - begin, 0) / (end - begin), 1))
                checkpoint = min(max(now, begin) + (end - begin) // _PROGRESS_STEPS, end) if now < end else now
                while now >= end and unsettled and status[unsettled[-1]] >= OK:
                    unsettled.pop()
                if now >= NEVER or (now >= end and not unsettled):
                    return

            later = now + 1 << _BITS
            while ends[0] < later:
                run = heappop(ends) & _RUN
                if watched[run]:
                    finished.append(run)
                    continue
                status[run] = OK
                for pool, amount in needs[queue_of[run]]:
                    free[pool] += amount
                    to_try += users[pool]
                for follower in followers[follower_starts[run] : follower_starts[run + 1]]:
                    unmet[follower] = left = unmet[follower] - 1
                    if not left:
                        unblocked.append(follower)
            if finished:
                self._finish(finished, now)

            if now >= appointment:
                for run in coming.take() if coming.next == now else ():
                    unmet[run] = left = unmet[run] - 1
                    if not left:
                        unblocked.append(run)
                if expiring.next == now:
                    overdue += [run for run in expiring.take() if status[run] < RUNNING]
                appointment = min(coming.next, expiring.next)
            if alarm_times[0] == now:
                overdue += self._ring(now)

            if unblocked:
                for run in unblocked:
                    if watched[run]:
                        finished.append(run)
                    elif status[run] == WAITING:
                        status[run], ready_at[run] = HELD, now
                        heappush(queue := queues[queue_of[run]], order[run] << _BITS | run)
                        to_try.append(queue)
                unblocked.clear()
                if finished:
                    self._admit(finished, now)

            firsts = [waiting[0] for waiting in to_try if waiting]
            to_try.clear()
            heapify(firsts)
            while firsts:
                key = heappop(firsts)
                number = queue_of[run := key & _RUN]
                if not (queue := queues[number]) or queue[0] != key:
                    continue
                if (backlog := parked[number]) is not None:
                    parked[number] = None
                    backlog.release(number, key, firsts)
                if status[run] == HELD and not (watched[run] and batch.habits[self._job[run]].stopped):
                    for pool, amount in needs[number]:
                        if free[pool] < amount or (reserving[pool] and self._is_reserved(pool, key)):
                            # The rest of its queue needs the same, and fares no better.
                            if (backlog := backlogs[pool]) is not None:
                                parked[number] = backlog
                                backlog.park(number, key, amount)
                            break
                    else:
                        for pool, amount in needs[number]:
                            free[pool] -= amount
                        status[run], start_at[run] = RUNNING, now
                        end_at[run] = until = now + duration[run]
                        heappush(ends, until << _BITS | run)
                        if watched[run]:
                            self._started(run, now, firsts)
                    if status[run] == HELD:
                        continue
                heappop(queue)
                if queue:
                    heappush(firsts, queue[0])

            if overdue and ends[0] >= later and alarm_times[0] != now:
                for run in overdue:
                    if status[run] < RUNNING:
                        self._drop(run, SKIPPED if batch.skips[run] else BLOCKED, now)
                overdue.clear()

    def _alarm(self, at: int, kind: str, subject: int) -> None:
        if at not in self._alarms:
            heappush(self._alarm_times, at)
        self._alarms[at].append((kind, subject))

    def _ring(self, now: int) -> list[int]:
        """Gives the runs that have reached their latest start."""
        subjects = defaultdict[str, list[int]](list)
        while self._alarm_times[0] == now:
            for kind, subject in self._alarms.pop(heappop(self._alarm_times)):
                if kind == "turn":
                    self._turn(subject, next(self._turns[subject]), now)
                elif kind == "resize":
                    self._resize(*self._batch.resizings[subject][1:])
                elif kind == "post":
                    self._unblocked += self._batch.conditions.post(self._batch.postings[subject])
                elif kind == "due":
                    self._met(subject)
                else:
                    subjects[kind].append(subject)
        self._unblocked += subjects["chance"]
        for run in self._in_order_of_ending(subjects["forgiven"]):
            self._count_as_ok(run, now)
        return subjects["start_by"]

    def _resize(self, pool: int, capacity: int) -> None:
        self._free[pool] += capacity - self._capacities[pool]
        self._capacities[pool] = capacity
        # A critical run reserves its pools only while it fits them all, so other pools may be freed or taken.
        for critical in self._reserving:
            critical.clear()
        for run in sorted({key & _RUN for queue in self._queues for key in queue if self._batch.critical[key & _RUN]}):
            self._reserve(run)
        self._to_try += self._queues

    def _met(self, run: int) -> None:
        self._batch.unmet[run] -= 1
        if not self._batch.unmet[run]:
            self._unblocked.append(run)

    def _followers(self, run: int) -> list[int]:
        lo, hi = self._batch.follower_starts.data[run : run + 2]
        return self._batch.followers.data[lo:hi].tolist()

    def _in_order_of_ending(self, runs: list[int]) -> list[int]:
        rank, job, due = self._batch.name_rank.data, self._job, self._due
        return sorted(runs, key=lambda run: (rank[job[run]], due[run], run)) if len(runs) > 1 else runs

    def _count_as_ok(self, run: int, now: int) -> None:
        for follower in self._followers(run):
            self._met(follower)
        self._unblocked += self._batch.conditions.ended(run, self._job[run], now)

    def _forgive(self, run: int, at: int) -> None:
        self._batch.runs.forgiven[run] = at
        self._alarm(at, "forgiven", run)

    def _finish(self, runs: list[int], now: int) -> None:
        for run in self._in_order_of_ending(runs):
            if self._status[run] == RUNNING:
                self._end(run, FAILED if self._batch.habits[self._job[run]].fails else OK, now)
        runs.clear()

    def _end(self, run: int, status: int, now: int) -> None:
        habits = self._batch.habits[self._job[run]]
        self._status[run], self._batch.runs.end[run] = status, now
        habits.running.remove(run)
        for pool, amount in self._batch.needs[self._queue[run]]:
            self._free[pool] += amount
            self._to_try += self._users[pool]
        if status == OK:
            self._count_as_ok(run, now)
        elif (forced := int(self._batch.forcings[run])) < NEVER:
            self._forgive(run, max(forced, now))
        if habits.repeat and habits.repeat.from_end:
            self._repeat(run, now + habits.repeat.every)
        self._offer_next(habits)

    def _turn(self, job: int, turn: Turn, now: int) -> None:
        habits = self._batch.habits[job]
        habits.down_since = None if not turn.down else now if habits.down_since is None else habits.down_since
        for run in sorted(habits.running) if turn.interrupts else ():
            self._end(run, INTERRUPTED, now)
        for run in self._held(habits):
            self._offer(run)
            self._let_others_try(run)

    def _admit(self, runs: list[int], now: int) -> None:
        for run in sorted(set(runs), key=lambda run: (self._due[run], run)) if len(runs) > 1 else runs:
            habits = self._batch.habits[job := self._job[run]]
            if self._status[run] != WAITING:
                continue
            if habits.checked and not self._batch.conditions.hold(run, job, now):
                if (chance := self._batch.conditions.next_chance(run, now)) < NEVER:
                    self._alarm(chance, "chance", run)
                continue
            self._batch.runs.ready[run] = now
            if (skip := self._batch.skips[run]) == SKIPPED_AS_OK:
                self._forgive(run, now)
            if skip or self._is_skipped(habits, now):
                self._drop(run, SKIPPED, now)
            else:
                self._status[run] = HELD
                heappush(habits.held, self._order[run] << _BITS | run)
                self._offer(run)
        runs.clear()

    def _is_skipped(self, habits: Habits, now: int) -> bool:
        """Lets `missed` and `overlap` act as a run of the job becomes ready."""
        if habits.down_since is not None:
            if habits.missed == "skip":
                return True
            for other in self._held(habits) if habits.missed == "latest" else ():
                if self._batch.runs.ready[other] >= habits.down_since:
                    self._drop(other, SKIPPED, now)
        if habits.overlap == "skip":
            return bool(habits.running or self._held(habits))
        for other in self._held(habits) if habits.overlap in ("latest", "replace") else ():
            self._drop(other, SKIPPED, now)
        for other in sorted(habits.running) if habits.overlap == "replace" else ():
            self._end(other, REPLACED, now)
        return False

    def _held(self, habits: Habits) -> list[int]:
        habits.held[:] = sorted(key for key in habits.held if self._status[key & _RUN] == HELD)
        return [key & _RUN for key in habits.held]

    def _offer(self, run: int) -> None:
        """Puts a held run in its queue. If its job is stopped when its turn comes, it falls out until offered again."""
        heappush(queue := self._queues[self._queue[run]], self._order[run] << _BITS | run)
        self._to_try.append(queue)
        if self._batch.critical[run]:
            self._reserve(run)

    def _reserve(self, run: int) -> None:
        needs = self._batch.needs[self._queue[run]]
        if all(amount <= self._capacities[pool] for pool, amount in needs):
            for pool, _ in needs:
                heappush(self._reserving[pool], self._order[run] << _BITS | run)

    def _offer_next(self, habits: Habits) -> None:
        while habits.held and self._status[habits.held[0] & _RUN] != HELD:
            heappop(habits.held)
        if habits.held and habits.overlap in ("queue", "latest"):
            self._offer(habits.held[0] & _RUN)

    def _is_reserved(self, pool: int, key: int) -> bool:
        critical = self._reserving[pool]
        while critical and (
            self._status[run := critical[0] & _RUN] != HELD or self._batch.habits[self._job[run]].stopped
        ):
            heappop(critical)
        return bool(critical) and critical[0] < key

    def _rivals(self, run: int) -> list[_Waiting]:
        """The queues that a critical run may have held back."""
        needs = self._batch.needs[self._queue[run]] if self._batch.critical[run] else []
        return [queue for pool, _ in needs for queue in self._users[pool]]

    def _let_others_try(self, run: int) -> None:
        self._to_try += self._rivals(run)

    def _started(self, run: int, now: int, firsts: list[int]) -> None:
        habits = self._batch.habits[self._job[run]]
        habits.running.add(run)
        for queue in filter(None, self._rivals(run)):
            heappush(firsts, queue[0])
        if habits.repeat and not habits.repeat.from_end:
            self._repeat(run, now + habits.repeat.every)

    def _drop(self, run: int, status: int, now: int) -> None:
        was_held = self._status[run] == HELD
        self._status[run], self._batch.runs.end.data[run] = status, now
        if not (habits := self._batch.habits.get(self._job[run])):
            return
        if was_held:
            self._let_others_try(run)
            self._offer_next(habits)
        if status == SKIPPED and habits.repeat and habits.repeat.every:
            self._repeat(run, now + habits.repeat.every)

    def _repeat(self, run: int, due: int) -> None:
        repeat = int(self._batch.repeated_by[run])
        woken = [repeat] if repeat >= 0 and due <= self._batch.runs.start_by[repeat] else []
        for each in woken:
            self._order[each] += (due - int(self._batch.runs.arrival[each])) * self._batch.order_per_second
            self._status[each], self._due[each], self._batch.runs.arrival[each] = WAITING, due, due
            if each != repeat:
                self._batch.settle(each)
            self._alarm(due, "due", each)
            self._alarm(int(self._batch.runs.start_by[each]), "start_by", each)
            woken += [follower for follower in self._followers(each) if self._status[follower] == DORMANT]
