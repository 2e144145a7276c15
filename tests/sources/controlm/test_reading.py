"""What a reader of exports tells, and what it keeps to itself."""

import json
import re
import sqlite3
import tomllib
from contextlib import closing

import pytest

from tests.sources.controlm.exports import (
    NEW_DAY,
    adds,
    delete,
    deletes,
    errors,
    findings,
    folder,
    job,
    load,
    log,
    one,
    smart,
    tag,
    wait,
    waits,
    xml_folder,
    xml_job,
)
from tests.sources.controlm.test_dates import BANK, XML_CALENDARS
from tests.sources.controlm.test_flows import FLOWS, SERVICES
from tests.test_docs import block


def test_jobs_keep_their_place_and_attributes(work):
    text = """{
      "Defaults": {"Application": "pay", "ControlmServer": "main"},
      "F": {"Type": "Folder", "RunAs": "batch", "Jobs": [
        {"Name": "a", "Type": "Job:Command", "Host": "db1", "SubApplication": "tax"},
        {"Name": "a",
         "Type"
           : "Job:Script", "Application": "ledger"}]}}"""
    xml = smart(
        "F",
        xml_job("a", NODEID="db1", SUB_APPLICATION="tax"),
        "\n",
        xml_job("a", APPLICATION="ledger"),
        DATACENTER="main",
        APPLICATION="pay",
        RUN_AS="batch",
    )
    for export in (text, [xml]):
        jobs = load(work, export).jobs().fillna("")
        assert jobs[
            ["name", "line", "folder", "server", "host", "application", "owner", "sub_application"]
        ].values.tolist() == [
            ["F/a", 4, "F", "main", "db1", "pay", "batch", "tax"],
            ["F/a #2", 6, "F", "main", "", "ledger", "batch", ""],
        ]


def test_what_is_ordered_by_hand_is_listed_or_included(work):
    no_days = {"WeekDays": ["NONE"], "MonthDays": ["NONE"], "Months": ["NONE"], "DaysRelation": "OR"}
    export = {
        "M": folder(OrderMethod="Manual", a=job({"MonthDaysCalendar": "BANK"}, x=adds("E"))),
        "S": folder(
            When={"WeekDays": ["TUE"]}, never=job({"Schedule": "Never"}), no_days=job(no_days), b=job(x=waits("E"))
        ),
    }
    project = load(work, export)
    assert findings(project, "not-forecast").keys() == {"M/a", "S/never", "S/no_days"}
    assert log(project.build("day", duration="2d")) == {"S/b": "blocked 02 05:00"}
    assert log(load(work, export, "include_manual = true", BANK).build("day", duration="2d")) == {
        "M/a": "01 05:00, 02 05:00",
        "S/never": "02 05:00",
        "S/no_days": "02 05:00",
        "S/b": "02 05:10",
    }


def test_the_lines_that_an_error_shows_mend_it(work):
    needy = job({"MonthDaysCalendar": "Bank days"})
    export = {
        "F": folder(a=needy, b=needy),
        "U": folder(OrderMethod="NOON", c=job()),
        "Z": folder(d=job(TimeZone="EST")),
    }
    calendar, daily, zone = errors(load(work, export))
    assert calendar.startswith("export.json:5: F/a and 1 more job: needs the calendar 'Bank days'")
    calendar, daily, zone = (message.partition("\n")[2] for message in (calendar, daily, zone))
    assert tomllib.loads(calendar) == {"calendars": {"Bank days": {"weekdays": ["mon-fri"]}}}
    assert log(load(work, export, f"{daily}\n{zone}", calendar).build("day")) == {
        "F/a": "01 05:00",
        "F/b": "01 05:00",
        "U/c": "01 12:00",
        "Z/d": "01 10:00",
    }


def test_a_pool_needs_a_size(work):
    (error,) = errors(load(work, {"F": folder(a=job(db={"Type": "Resource:Pool", "Quantity": "1"}))}))
    assert "'db'" in error
    assert "[pools]" in error


def test_what_waits_for_an_unreadable_job_does_not_run(work):
    project = load(work, {"F": folder(a=job({"FromTime": "late"}, x=adds("E")), b=job(x=waits("E")), c=job())})
    assert log(project.build("day", keep_going=True)) == {"F/b": "blocked 01 05:00", "F/c": "01 05:00"}


def test_an_override_of_the_new_day_moves_the_drop(work):
    export = {"F": folder(a=job({"FromTime": "0600"}, x=adds("E")), b=job({"FromTime": "2300"}, x=waits("E")))}
    override = '[[overrides]]\nwhere = { folder = "F" }\nset = { day_start = "07:00" }'
    assert log(load(work, export, project=override).build("day"))["F/b"] == "02 06:10"


def test_a_captured_path_prefixes_links_and_services(work):
    export = FLOWS["events adjusted"].json | SERVICES[0]
    for site in ("x", "y"):
        work.write(f"{site}/jobs.json", json.dumps(export))
    build = work.project('[[sources]]\npath = "{server}/jobs.json"', head=NEW_DAY).build("day", duration="2d")
    assert log(build)["y/S/c"] == "01 05:00, 02 08:20"
    assert {"x/Night", "y/Night"} < set(build.services.service)


@pytest.mark.parametrize("every", ["0", "1", "4", "30"])
def test_a_cyclic_job_runs_once_for_each_event_that_it_deletes(work, every):
    feed = job(RerunSpecificTimes={"At": ["0800", "1200"]}, x=adds("E"))
    export = {"F": folder(feed=feed, load=job(Rerun={"Every": every}, x=waits("E"), y=deletes("E")))}
    assert re.findall(r"(?:^|, )01 (\S{5})", log(load(work, export).build("day"))["F/load"]) == ["08:10", "12:10"]


def test_a_workload_policy_is_told_and_other_objects_are_passed(work):
    others = {"P": {"Type": "WorkloadPolicy"}, "C": {"Type": "ConnectionProfile:Database:Oracle", "Host": "db1"}}
    (finding,) = load(work, one(n={"Type": "Notify:NotOK"}, Output={}) | others).check()
    assert finding.problem.message.startswith("the workload policy 'P' is not modelled")


def test_the_manual_s_project_works(work):
    nightly = job({"MonthDaysCalendar": "BANK"}, DB={"Type": "Resource:Pool", "Quantity": "1"})
    export = {
        "SYSTEM": folder(**{"order-night": job({"FromTime": "2200"})}),
        "F": folder(OrderMethod="NIGHT", a=nightly),
    }
    work.write("export/jobs.json", json.dumps(export))
    work.write("slicecast.toml", block("docs/controlm.md", "toml"))
    assert log(work.load("2027-03-01T12:00:00Z").build("daily")) == {
        "SYSTEM/order-night": "01 22:00",
        "F/a": "01 22:01",
    }


def test_other_jobs_can_name_an_exported_calendar(work):
    native = '[[jobs]]\nname = "a"\nschedule = "0 9 * * *"\ncalendar = "OPEN"'
    assert log(load(work, XML_CALENDARS, project=native).build("day", duration="3d")) == {"a": "02 09:00, 03 09:00"}


def test_a_scenario_can_be_a_newer_export(work):
    case = FLOWS["SMART folders, flows and defaults"]
    draft = case.json | SERVICES[0] | {"IN": folder(feed=job({"FromTime": "1100"}, x=adds("fed")))}
    work.write("draft.json", json.dumps(draft))
    project = load(work, case.json, project='[[scenarios.new.sources]]\npath = "draft.json"')
    build = project.build("day", duration="2d", scenario="new")
    runs = log(build)
    assert (runs["S/one"], runs["OUT/last"]) == ("02 11:10", "blocked 01 06:00, 02 11:40")
    assert "S (start)" not in runs
    assert set(build.services.service) == {"Night", "Next", "Quick"}


def on(code, *actions):
    return tag("ON", *actions, STMT="*", CODE=code)


def if_(status, event):
    return {"Type": "If:CompletionStatus", "CompletionStatus": status, "do": {"Type": "Event:Add", "Event": event}}


@pytest.mark.parametrize(
    "export",
    [
        {
            "F": folder(
                a=job(x=if_("OK", "good"), y=if_("NOTOK", "bad")),
                mend=job(x=waits("bad")),
                on=job(x=waits("bad", "OR", "good")),
            )
        },
        [
            xml_folder(
                "F",
                xml_job(
                    "a",
                    on("OK", tag("DOCOND", NAME="good", SIGN="+")),
                    on("NOTOK", tag("DOCOND", NAME="bad", SIGN="+")),
                ),
                xml_job("mend", wait("bad")),
                xml_job("on", wait("bad", joined="O"), wait("good")),
            )
        ],
    ],
    ids=["json", "xml"],
)
def test_a_job_that_runs_only_after_a_failure_is_not_forecast(work, export):
    project = load(work, export)
    assert log(project.build("day")) == {"F/a": "01 05:00", "F/on": "01 05:10"}
    assert "only on a condition" in findings(project, "not-forecast")["F/mend"]
    assert "only on a condition" in findings(project, "not-modelled")["F/a"]


def test_what_is_not_modelled_is_listed_in_check_and_the_report(work):
    cyclic = {"Every": "5", "Units": "Hours"}
    told = {
        "hosts": (job(RunOnAllAgentsInGroup=True), xml_job("hosts", MULTY_AGENT="Y"), "every host"),
        "watch": (job(None, "FileWatcher:Create"), xml_job("watch", APPL_TYPE="FileWatch"), "for a file"),
        "runs": (
            job(x={"Type": "If", "y": {"Type": "Action:Run"}}),
            xml_job("runs", on("NOTOK", tag("DOFORCEJOB"))),
            "orders another",
        ),
        "offset": (job(x=waits("E@-001")), xml_job("offset", wait("E", "-001")), "an offset"),
        "mixed": (
            job(x=waits("A", "B", "OR", "C")),
            xml_job("mixed", wait("A"), wait("B", joined="O"), wait("C")),
            "no brackets",
        ),
        "spans": (
            job({"FromTime": "2300", "ToTime": "0600"}),
            xml_job("spans", TIMEFROM="2300", TIMETO="0600"),
            "New Day between",
        ),
        "long": (
            job(DaysKeepActive="Forever", Confirm=True),
            xml_job("long", MAXWAIT="99", CONFIRM="1"),
            "more than 14 days",
        ),
        "fed": (
            job(Rerun=cyclic, x=waits("E"), y=deletes("E")),
            xml_job("fed", wait("E"), delete("E"), CYCLIC="1"),
            "how often",
        ),
        "cycle": (
            job(DaysKeepActive="2", Rerun=cyclic),
            xml_job("cycle", MAXWAIT="2", CYCLIC="1", INTERVAL="5H"),
            "cycles on",
        ),
    }
    as_json = {"F": folder(plain=job(), **{name: each[0] for name, each in told.items()})}
    for export in (as_json, [xml_folder("F", xml_job("plain"), *(each[1] for each in told.values()))]):
        found = findings(load(work, export), "not-modelled")
        assert {name: words in found.get(f"F/{name}", "") for name, (*_, words) in told.items()} == dict.fromkeys(
            told, True
        )
        assert "F/plain" not in found
    work.load().build("day")
    page = work.load().stored("day").report("report.html").read_text()
    assert re.search(r"(?s)Not modelled for 1 job: a run on every host.{0,200}F/hosts", page)


def test_commands_scripts_and_variables_are_never_kept_or_shown(work):
    secret = "hunter2"
    keys = {"Command": f"run {secret}", "Script": secret, "Variables": [{"pin": secret}], "Arguments": [secret]}
    hidden = tag("VARIABLE", NAME="%%PIN", VALUE=secret) + tag("VARIABLE", NAME="%%BIM-DUE_TIME", VALUE=secret)
    xml = [
        xml_job(name, hidden, CMDLINE=secret, INSTREAM_JCL=secret, MEMNAME=secret, APPL_TYPE="BIM", TIMEFROM=time)
        for name, time in (("a", "0600"), ("bad", "x"))
    ]
    whole = json.dumps({"F": folder(a=job(**keys), bad=job({"FromTime": "x"}, **keys))})
    for export in (whole, [xml_folder("F", *xml)]):
        load(work, export)
        commands = ["build --keep-going", "jobs --keep-going --format json", "report day -o r.html", "why day F/a"]
        shown = [work.run(*command.split()).output for command in commands] + [work.run("check", status=1).output]
        plan = work.load().store.plan(work.load().store.headings("day")[0])
        with closing(sqlite3.connect("slicecast.db")) as store:
            shown += [*store.iterdump(), repr(plan), (work.folder / "r.html").read_text()]
        assert secret not in "".join(shown)
    for broken in (whole.replace(f'{secret}"', secret, 1), f'<DEFTABLE><JOB CMDLINE="a & {secret}"/></DEFTABLE>'):
        assert secret not in "".join(errors(load(work, broken)))


def test_every_public_export_gives_each_job_a_run_or_names_the_cause(shared, work):
    paths = sorted(shared.glob("samples/controlm-*/*"))
    assert len(paths) == 16
    for path in paths:
        project = work.project(f'[[sources]]\npath = "{path}"\ninclude_manual = true')
        if path.name.startswith("aws"):
            assert all("the month day 'SA' is not allowed" in error for error in errors(project) or [""])
            continue
        runs = project.build("day").runs()
        assert runs.job.nunique() == len(re.findall(r'<JOB |"Type" ?: ?"Job:', path.read_text())), path.name
        assert set(runs.status) == {"ok"}
    refusal = work.run("preview", shared / "samples/controlm-json/toolset-kafka.json", status=1).stderr
    assert "include_manual = true" in refusal
