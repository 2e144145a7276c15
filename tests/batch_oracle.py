"""A slow, plain simulator that follows the documented steps in time, and shares no code with the product.

Times are whole minutes from the New Day, at midnight UTC, on which the simulation begins.
"""

from dataclasses import dataclass
from fractions import Fraction

DAY = 1440


@dataclass(eq=False)
class Run:
    job: dict
    due: int
    day: int
    start_by: int
    lineage: tuple  # tells apart the runs of a job that are due together
    trigger: Run | None = None
    repeats: int = 0
    status: str = "waiting"
    ready: int | None = None
    start: int | None = None
    end: int | None = None
    scheduled: int = 0
    opens: int = 0
    counts_from: int | None = None  # as OK, by a rule
    counted: int | None = None  # when it ended OK, or came to count so

    @property
    def name(self):
        return self.job["name"]

    @property
    def turn(self):
        return self.due, self.name, self.lineage


class Batch:
    def __init__(self, jobs, pools, rules, groups, days):
        """A rule's `at`, `from`, `to` and `until` are minutes of each day or, if it is `dated`, since the beginning."""
        self.jobs, self.pools, self.rules, self.groups = jobs, pools, rules, groups
        self.runs, self.live, self.events, self.deleted = [], [], set(), set()
        for job in jobs:
            for due in (day * DAY + minute for day in range(days) for minute in job.get("minutes", ())):
                if due // DAY % job["every_days"] == 0:
                    self.order(job, due, due // DAY, (0, (0, due)), due)
        for job in jobs:
            for name, _, suffix in (text.partition("@") for text in job.get("adds", ())):
                if suffix == "next" and self.dates(job):
                    self.events.add((self.scope(job, name), name, self.dates(job)[0]))
        for now in range(days * DAY):
            self.live += [run for run in self.runs if run.due == now and run not in self.live]
            if now % 5 == 0:
                self.instant(now)
            self.live = [
                run for run in self.live if run.status in ("waiting", "held", "running") or self.is_pending(run)
            ]

    def is_pending(self, run):
        return run.counts_from is not None and run.counted is None

    def rules_on(self, kind, job, day):
        return [
            rule
            for rule in self.rules
            if rule["kind"] == kind and job["name"] in rule["names"] and day in rule.get("dates", [day])
        ]

    def time_on(self, rule, day):
        return rule["at"] if rule.get("dated") else (day + rule.get("days", 0)) * DAY + rule["at"]

    def in_force(self, rule, first, last, now):
        if rule.get("dated"):
            return rule[first] <= now < rule.get(last, now + 1) and now // DAY in rule.get("dates", [now // DAY])
        length = (rule[last] - rule[first]) % DAY or DAY
        days = rule.get("dates", range(-2, 9))
        return any(0 <= now - (day + rule.get("days", 0)) * DAY - rule[first] < length for day in days)

    def order(self, job, due, day, lineage, scheduled, trigger=None, origin=None):
        frames = self.rules_on("time-frame", job, day)
        if not lineage[0] and (moves := [rule for rule in frames if "between" not in rule]):
            due = scheduled
            for rule in moves:
                due = due + rule["shift"] if "shift" in rule else day * DAY
        limit, opens = job.get("start_by"), 0
        start_by = (
            max((day + 2) * DAY, due) if limit is None else due + limit if limit >= 0 else due + (-limit - due) % DAY
        )
        for first, last in (rule["between"] for rule in frames if "between" in rule):
            start_by = due + (last - due) % DAY
            opens = start_by - (last - first) % DAY
        run = Run(
            job,
            due,
            day,
            origin.start_by if origin else start_by,
            lineage,
            trigger,
            origin.repeats + 1 if origin else 0,
            scheduled=scheduled,
            opens=0 if origin else opens,
        )
        self.runs.append(run)
        created = [run]
        for other in self.jobs:
            if job["name"] in other.get("triggered_by", ()):
                created += self.order(other, due, day, (lineage[0], (0, job["name"], lineage[1])), scheduled, run)
        return created

    def repeat(self, run, now, moment):
        rule = run.job.get("repeat")
        if rule and rule["from"] == moment and run.repeats < rule["times"] and now + rule["every"] <= run.start_by:
            origin = run.lineage[1][1] if run.repeats else run.lineage[1]
            created = self.order(
                run.job, now + rule["every"], run.day, (1, (1, origin, run.repeats)), run.scheduled, origin=run
            )
            self.live += [each for each in created if each.due == now]

    def instant(self, now):
        first_round = True
        while True:
            for run in sorted(self.having("running"), key=lambda run: (run.name, run.turn)):
                if run.end == now:
                    self.finish(run, "failed" if run.job.get("fails") else "ok", now)
            for run in self.having("running") if first_round else ():
                if self.is_down(run.job, now, interrupting=True):
                    self.finish(run, "interrupted", now)
            for rule in self.rules if first_round else ():
                for day in self.event_dates(rule) if rule["kind"] == "event" else ():
                    if self.event_time(rule, day) == now:
                        self.post(rule, day)
            for run in sorted(filter(self.is_pending, self.live), key=lambda run: (run.name, run.turn)):
                if run.counts_from <= now:
                    self.count_as_ok(run, now)
            first_round, known = False, len(self.runs)
            for run in sorted(self.having("waiting"), key=lambda run: run.turn):
                if self.is_ready(run, now):
                    self.become_ready(run, now)
            self.try_held(now)
            if any(run.end == now for run in self.having("running")) or any(r.due == now for r in self.runs[known:]):
                continue
            if any(self.is_pending(run) and run.counts_from <= now for run in self.live):
                continue
            overdue = [run for run in self.having("waiting") + self.having("held") if run.start_by <= now]
            for run in overdue:
                run.status, run.end = "skipped" if self.rules_on("skip", run.job, run.day) else "blocked", now
            if not overdue:
                return

    def having(self, status, job=None):
        return [run for run in self.live if run.status == status and (job is None or run.job is job)]

    def finish(self, run, status, now):
        run.status, run.end = status, now
        if status == "ok":
            self.count_as_ok(run, now)
        for rule in self.rules_on("force-ok", run.job, run.day) if status != "ok" else ():
            run.counts_from = max(now, self.time_on(rule, run.day))
        self.repeat(run, now, "end")

    def count_as_ok(self, run, now):
        run.counted = now
        self.events |= {self.event(run, text) for text in run.job.get("adds", ())}
        for scope, name, day in (self.event(run, text) for text in run.job.get("deletes", ())):
            self.events -= {each for each in self.events if each[:2] == (scope, name) and day in (None, each[2])}

    def event_dates(self, rule):
        days = [rule["at"] // DAY] if rule.get("dated") else range(-1, 9)
        return [day for day in days if day in rule.get("dates", [day])]

    def event_time(self, rule, day):
        return max(self.time_on(rule, day), 0)

    def scopes(self, rule):
        return [""] if rule["event"].startswith("all") else [rule["server"]] if "server" in rule else ["s1", "s2"]

    def post(self, rule, day):
        events = {(scope, rule["event"], day) for scope in self.scopes(rule)}
        self.events = self.events | events if rule["action"] == "add" else self.events - events
        self.deleted |= events if rule["action"] == "delete" else set()

    def scope(self, job, name):
        return "" if name.startswith("all") else job["server"]

    def dates(self, job):
        return sorted({run.day for run in self.runs if run.job is job})

    def event(self, run, text):
        name, _, suffix = text.partition("@")
        day = {"": run.day, "any": None}.get(suffix)
        if suffix == "previous":
            day = max((day for day in self.dates(run.job) if day < run.day), default=-1)
        if suffix == "next":
            day = min((day for day in self.dates(run.job) if day > run.day), default=999)
        return self.scope(run.job, name), name, day

    def event_holds(self, run, text):
        scope, name, day = self.event(run, text)
        added = {(self.scope(job, name), text.partition("@")[0]) for job in self.jobs for text in job.get("adds", ())}
        adding = [rule for rule in self.rules if rule["kind"] == "event" and rule["action"] == "add"]
        ruled = {(s, rule["event"], d) for rule in adding for s in self.scopes(rule) for d in self.event_dates(rule)}

        def among(events):
            return any(each[:2] == (scope, name) and day in (None, each[2]) for each in events)

        from_outside = (scope, name) not in added and not among(ruled | self.deleted)
        return from_outside or day == -1 or among(self.events)

    def has_run(self, run, key, name):
        that_day = sorted(
            (each for each in self.runs if each.name == name and each.day == run.day), key=lambda each: each.turn
        )
        if not that_day and key == "after_if_scheduled":
            return True
        if "look_back" in run.job and key != "ordered_by":
            since = run.due - run.job["look_back"]
            return since < 0 or any(
                each.name == name and each.counted is not None and each.counted >= since for each in self.runs
            )
        due_by_then = [each for each in that_day if each.due <= run.due]
        return bool(that_day) and (due_by_then[-1] if due_by_then else that_day[0]).counted is not None

    def is_ready(self, run, now):
        keys = ("after", "after_if_scheduled", "ordered_by")
        confirming = self.rules_on("confirm", run.job, run.day)[-1:] if run.job.get("confirm") else []
        return (
            (run.trigger is None or run.trigger.counted is not None)
            and now >= run.opens
            and all(
                rule["at"] == "due" or (rule["at"] != "never" and now >= self.time_on(rule, run.day))
                for rule in confirming
            )
            and all(self.has_run(run, key, name) for key in keys for name in run.job.get(key, ()))
            and all(
                any(self.event_holds(run, text) for text in entry.split("|")) for entry in run.job.get("waits_for", ())
            )
        )

    def is_down(self, job, now, *, interrupting=False):
        rules = [rule for rule in self.rules if rule["kind"] == "downtime" and self.in_force(rule, "from", "to", now)]
        rules = [rule for rule in rules if rule["running"] == "interrupt" or not interrupting]
        down = {host for rule in rules if "host" in rule for host in self.groups.get(rule["host"], [rule["host"]])}
        ends = [self.groups.get(host, [host]) for host in (job["host"], job.get("target_host", job["host"]))]
        return any(set(end) <= down for end in ends) or any(rule.get("server") == job["server"] for rule in rules)

    def become_ready(self, run, now):
        job, run.ready = run.job, now
        for rule in self.rules_on("skip", job, run.day)[-1:]:
            run.counts_from = now if rule["successors"] == "continue" else None
            return self.skip([run], now)
        if self.is_down(job, now):
            began = now
            while self.is_down(job, began - 1):
                began -= 1
            if job["missed"] == "skip":
                return self.skip([run], now)
            if job["missed"] == "latest":
                self.skip([other for other in self.having("held", job) if other.ready >= began], now)
        if job["overlap"] == "skip" and self.having("held", job) + self.having("running", job):
            return self.skip([run], now)
        if job["overlap"] in ("latest", "replace"):
            self.skip(self.having("held", job), now)
        for other in self.having("running", job) if job["overlap"] == "replace" else ():
            self.finish(other, "replaced", now)
        run.status = "held"
        return None

    def skip(self, runs, now):
        for run in runs:
            run.status, run.end = "skipped", now
            if run.job.get("repeat", {}).get("every"):
                self.repeat(run, now, run.job["repeat"]["from"])

    def needs(self, job):
        needs = {pool: Fraction(str(amount)) for pool, amount in job.get("needs", {}).items()}
        needs = {
            f"{job['server']}/{pool}" if f"{job['server']}/{pool}" in self.pools else pool: n
            for pool, n in needs.items()
        }
        return needs | {lock: 10**6 if mode == "exclusive" else 1 for lock, mode in job.get("locks", {}).items()}

    def capacity(self, pool, now):
        size = Fraction(self.pools.get(pool, 10**6)) if self.pools.get(pool) != float("inf") else float("inf")
        for rule in self.rules:
            if rule["kind"] == "pool" and rule["pool"] == pool and self.in_force(rule, "at", "until", now):
                size = rule.get("set", max(size + rule.get("increase", 0) - rule.get("decrease", 0), 0))
        return size

    def duration(self, run):
        minutes = run.job["duration"]
        for rule in self.rules_on("runtime", run.job, run.day):
            more, less = (minutes if rule.get(key) == "100%" else rule.get(key, 0) for key in ("increase", "decrease"))
            minutes = rule.get("set", max(minutes + more - less, 0))
        return minutes

    def standing(self, run, key):
        rules = [rule for rule in self.rules_on("priority", run.job, run.day) if key in rule]
        return (rules[-1] if rules else run.job)[key]

    def try_held(self, now):
        reserved, resized = set(), {rule.get("pool") for rule in self.rules}
        for run in sorted(
            self.having("held"),
            key=lambda run: (not self.standing(run, "critical"), -self.standing(run, "priority"), run.turn),
        ):
            job, needs = run.job, self.needs(run.job)
            if self.is_down(job, now) or (job["overlap"] in ("queue", "latest") and self.having("running", job)):
                continue
            capacity = {pool: self.capacity(pool, now) for pool in needs}
            limited = {pool for pool in needs if self.pools.get(pool) != float("inf") or pool in resized}
            used = {pool: sum(self.needs(other.job).get(pool, 0) for other in self.having("running")) for pool in needs}
            if all(used[pool] + needs[pool] <= capacity[pool] and pool not in reserved for pool in limited):
                run.status, run.start, run.end = "running", now, now + self.duration(run)
                self.repeat(run, now, "start")
            elif self.standing(run, "critical") and all(needs[pool] <= capacity[pool] for pool in limited):
                reserved |= limited
