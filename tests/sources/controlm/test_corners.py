"""Settings that meet in one job, where one of them could get lost."""

import pytest

from tests.sources.controlm.exports import adds, errors, findings, folder, job, load, log, one, smart, tag, waits
from tests.sources.controlm.test_dates import BANK, in_march

MONDAYS = tag("RULE_BASED_CALENDAR", NAME="MON", WEEKDAYS="1")
NO_DAYS = {"WeekDays": ["NONE"], "MonthDays": ["NONE"], "DaysRelation": "OR"}


@pytest.mark.parametrize("calendar", ["*", "MON"])
@pytest.mark.parametrize(
    ("attributes", "days"),
    [
        ({"ACTIVE_TILL": "20270310"}, [1, 8]),
        ({"ACTIVE_FROM": "20270310"}, [15, 22, 29]),
        ({"ACTIVE_FROM": "20270310", "MAR": "1"}, [15, 22, 29]),
        ({"ACTIVE_FROM": "20270310", "DAYS": "8,15"}, [15, 22, 29]),
        ({"CONFCAL": "BANK"}, [1, 8, 15, 22]),
    ],
)
def test_days_from_a_rule_based_calendar_keep_to_the_jobs_bounds(work, calendar, attributes, days):
    written = tag("JOB", tag("RULE_BASED_CALENDARS", NAME=calendar), JOBNAME="a", **attributes)
    assert in_march(load(work, [smart("F", MONDAYS, written)], project=BANK)) == {"a": days}


def test_a_confirmation_calendar_shifts_the_days_of_a_rule_based_one(work):
    when = {"RuleBasedCalendars": {"Included": ["M"]}, "ConfirmationCalendars": {"Calendar": "BANK", "ShiftBy": "+02"}}
    mondays = {"Type": "Calendar:RuleBased", "When": {"WeekDays": ["MON"]}}
    export = {"M": mondays, "F": folder("SimpleFolder", a=job(when), b=job(when | NO_DAYS | {"EndDate": "20270309"}))}
    assert in_march(load(work, export, project=BANK)) == {"a": [3, 10, 17, 24], "b": [3]}


def test_valid_until_alone_extends_an_exported_calendar(work):
    listed = {"Type": "Calendar:Regular", "When": {"Years": [{"Year": "2027", "DEC": ["30"]}]}}
    export = {"C": listed, **one(when={"MonthDaysCalendar": "C"})}
    project = load(work, export, project="[calendars.C]\nvalid_until = 2028-12-31")
    assert log(project.build("day", start="2027-12-29", duration="7d")) == {"F/a": "30 05:00"}


def test_a_dummy_takes_time_only_if_an_override_names_it(work):
    work.write("runs.csv", "job,start,duration\na,2027-02-01 05:00,2h")
    keys = '[history]\npath = "runs.csv"\n[[rules]]\nkind = "runtime"\nincrease = "1m"\n'
    for where in ('folder = "F"', 'name = "F/b"'):
        keys += f'[[overrides]]\nwhere = {{ {where} }}\nset.duration = "1h"\n'
    export = {"F": folder(a=job(RunAsDummy=True), b=job(kind="Dummy"), c=job())}
    runs = load(work, export, project=keys).build("day").runs()
    assert (runs.end - runs.start).dt.total_seconds().tolist() == [0, 3660, 3660]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"Rerun": {"Every": "2", "Unit": "Hours"}}, "Did you mean 'Units'?"),
        ({"When": {"RuleBasedCalendars": {"Include": ["X"]}}}, "Did you mean 'Included'?"),
        ({"Reruns": {"Every": "2"}}, "should be Rerun"),
        ({"FromTime": "2200"}, "belongs inside When"),
        ({"w": {"Type": "WaitForEvents", "Event": [{"Event": "e"}]}}, "Events must be a list"),
    ],
)
def test_a_slip_in_a_key_is_refused(work, keys, said):
    assert said in errors(load(work, one(**keys)))[0]


@pytest.mark.parametrize(("status", "runs"), [("<5", True), ("!=4", True), ("Even", True), (">0", False), ("4", False)])
def test_an_if_that_exit_code_0_meets(work, status, runs):
    condition = {"Type": "If", "CompletionStatus": status, "x": {"Type": "Event:Add", "Event": "e"}}
    build = load(work, {"F": folder(a=job(x=condition), b=job(x=waits("e")))}).build("day")
    assert log(build).get("F/b") == ("01 05:10" if runs else None)


def test_to_cuts_a_tolerance_short_and_days_kept_may_stand_in_when(work):
    late = job({"ToTime": "1405"}, RerunSpecificTimes={"At": ["1400"], "Tolerance": "30"}, x=waits("e"))
    export = {"F": folder(a=job({"FromTime": "1400"}, x=adds("e")), b=late, c=job({"DaysKeepActive": "1"}))}
    project = load(work, export)
    assert log(project.build("day"))["F/b"] == "blocked 01 14:00"
    assert project.jobs().start_by[2] == "1d23h59m59s"


def test_what_counts_from_an_ordering_by_a_job_is_told(work):
    sla = job(kind="SLAManagement", CompleteIn={"Time": "02:00"})
    cyclic = job(RerunSpecificTimes={"At": ["1000", "2200"]})
    export = {"S": folder(o=job({"FromTime": "2000"})), "E": folder(OrderMethod="EVE", sla=sla, cyclic=cyclic)}
    project = load(work, export, 'user_dailies.EVE = "S/o"')
    assert findings(project, "not-modelled").keys() == {"E/sla", "E/cyclic"}
    assert project.build("day").services.empty


def test_a_folder_that_ends_without_a_job_which_cannot_start_is_told(work):
    export = {"F": folder(When={"ToTime": "0900"}, x=adds("done"), a=job(), b=job({"FromTime": "2200"}))}
    assert "can never start" in findings(load(work, export), "not-modelled")["F (end)"]


def test_an_event_of_another_server_is_told(work):
    export = {
        "A": folder(ControlmServer="s1", a=job(x=adds("e"))),
        "B": folder(ControlmServer="s2", b=job(x=waits("e"))),
    }
    assert "another server adds, A/a" in findings(load(work, export), "outside-event")["B/b"]


def test_each_fault_is_told_once_and_none_hides_another(work):
    needing = job(P={"Type": "Resource:Pool"})
    export = {"A": folder(a=needing, b=needing), "B": folder(When={"WeekDays": ["SA"]}, a=job(), b=job())}
    pool, day = errors(load(work, export))
    assert pool.endswith('add its size:\n[pools]\n"P" = 1')
    assert "B/a and 1 more job" in day


def test_preview_takes_in_a_manual_folder_when_asked(work):
    load(work, {"F": folder(OrderMethod="Manual", a=job())})
    ask = ("preview", "export.json", "--timezone", "UTC")
    assert "--include-manual" in work.run(*ask, status=1).stderr
    assert "1 job, 1 run" in work.run(*ask, "--include-manual").stdout
