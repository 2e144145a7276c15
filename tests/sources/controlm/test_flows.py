"""Each flow is written in JSON, in XML and in job keys, and all three must give the runs worked out here.

The New Day is 05:00, a job takes ten minutes, and the window opens on Monday 1 March 2027.
"""

from typing import NamedTuple

import pytest

from tests.sources.controlm.exports import (
    NEW_DAY,
    add,
    adds,
    delete,
    deletes,
    folder,
    job,
    load,
    log,
    smart,
    tag,
    wait,
    waits,
    xml_folder,
    xml_job,
)


class Flow(NamedTuple):
    json: dict
    xml: list
    native: str
    runs: dict
    days: int = 1
    source: str = ""
    project: str = ""


def at(time, **keys):
    return {"FromTime": time, **keys}


def flow(*steps):
    return {"Type": "Flow", "Sequence": list(steps)}


def pool(quantity):
    return {"Type": "Resource:Pool", "Quantity": quantity}


FLOWS = {}

FLOWS["three User Dailies"] = Flow(
    {
        "AUTO": folder(open=job(), night=job(at("0200"))),
        "NOON": folder(
            OrderMethod="UD12", first=job(), early=job(at("0800")), late=job(at("1330"), a=adds("noon-done"))
        ),
        "TEA": folder(OrderMethod="UD15", mail=job(w=waits("noon-done")), missed=job({"ToTime": "1400"})),
        "EVE": folder(OrderMethod="UD20", close=job(), dawn=job(at("0430"))),
        "HAND": folder(OrderMethod="Manual", fix=job()),
    },
    [
        xml_folder("AUTO", xml_job("open"), xml_job("night", TIMEFROM="0200")),
        xml_folder(
            "NOON",
            xml_job("first"),
            xml_job("early", TIMEFROM="0800"),
            xml_job("late", add("noon-done"), TIMEFROM="1330"),
            FOLDER_ORDER_METHOD="UD12",
        ),
        xml_folder(
            "TEA", xml_job("mail", wait("noon-done")), xml_job("missed", TIMETO="1400"), FOLDER_ORDER_METHOD="UD15"
        ),
        xml_folder("EVE", xml_job("close"), xml_job("dawn", TIMEFROM="2830"), FOLDER_ORDER_METHOD="UD20"),
        tag("FOLDER", xml_job("fix"), FOLDER_NAME="HAND"),
    ],
    """
    {name = "AUTO/open", schedule = "@new-day"},
    {name = "AUTO/night", schedule = "0 2 * * *"},
    {name = "NOON/first", schedule = "0 12 * * *"},
    {name = "NOON/early", schedule = "0 12 * * *"},
    {name = "NOON/late", schedule = "30 13 * * *"},
    {name = "TEA/mail", schedule = "0 15 * * *", after = "NOON/late"},
    {name = "EVE/close", schedule = "0 20 * * *"},
    {name = "EVE/dawn", schedule = "30 4 * * *"},
    """,
    {
        "AUTO/open": "01 05:00",
        "AUTO/night": "02 02:00",
        "NOON/first": "01 12:00",
        "NOON/early": "01 12:00",
        "NOON/late": "01 13:30",
        "TEA/mail": "01 15:00",
        "EVE/close": "01 20:00",
        "EVE/dawn": "02 04:30",
    },
    source='user_dailies = { UD12 = "12:00", UD15 = 15:00:00, UD20 = "20:00" }',
)

FLOWS["a User Daily that is a job"] = Flow(
    {"SYS": folder(daily=job(at("1100", WeekDays=["MON"]))), "F": folder(OrderMethod="UD", a=job())},
    [
        xml_folder("SYS", xml_job("daily", TIMEFROM="1100", WEEKDAYS="1")),
        xml_folder("F", xml_job("a"), FOLDER_ORDER_METHOD="UD"),
    ],
    """
    {name = "SYS/daily", schedule = "0 11 * * 1"},
    {name = "F/a", schedule = "@new-day", ordered_by = "SYS/daily", start_by = "04:59"},
    """,
    {"SYS/daily": "01 11:00", "F/a": "01 11:10, blocked 02 05:00"},
    days=2,
    source='user_dailies.UD = "SYS/daily"',
)

FLOWS["To, and days kept active"] = Flow(
    {
        "F": folder(
            feed=job(at("0455"), a=adds("fed")),
            early=job(at("2300"), a=adds("begun")),
            dropped=job(w=waits("fed")),
            kept=job({"ToTime": ">"}, w=waits("fed"), DaysKeepActive="1"),
            in_time=job(at("2200", ToTime="2310"), w=waits("begun")),
            too_late=job(at("2200", ToTime="2309"), w=waits("begun")),
            overnight=job(at("2200", ToTime="0100"), w=waits("begun")),
        )
    },
    [
        xml_folder(
            "F",
            xml_job("feed", add("fed"), TIMEFROM="0455"),
            xml_job("early", add("begun"), TIMEFROM="23:00"),
            xml_job("dropped", wait("fed"), MAXWAIT="0"),
            xml_job("kept", wait("fed"), TIMETO=">", MAXWAIT="01"),
            xml_job("in_time", wait("begun"), TIMEFROM="2200", TIMETO="2310"),
            xml_job("too_late", wait("begun"), TIMEFROM="2200", TIMETO="2309"),
            xml_job("overnight", wait("begun"), TIMEFROM="2200", TIMETO="0100"),
        )
    ],
    """
    {name = "F/feed", schedule = "55 4 * * *"},
    {name = "F/early", schedule = "0 23 * * *"},
    {name = "F/dropped", schedule = "@new-day", after = "F/feed", start_by = "04:59"},
    {name = "F/kept", schedule = "@new-day", after = "F/feed"},
    {name = "F/in_time", schedule = "0 22 * * *", after = "F/early", start_by = "23:10"},
    {name = "F/too_late", schedule = "0 22 * * *", after = "F/early", start_by = "23:09"},
    {name = "F/overnight", schedule = "0 22 * * *", after = "F/early", start_by = "01:00"},
    """,
    {
        "F/feed": "02 04:55",
        "F/early": "01 23:00",
        "F/dropped": "blocked 01 05:00",
        "F/kept": "02 05:05",
        "F/in_time": "01 23:10",
        "F/too_late": "blocked 01 22:00",
        "F/overnight": "01 23:10",
    },
)

FLOWS["cycles"] = Flow(
    {
        "F": folder(
            start=job(at("0800", ToTime="0900"), Rerun={"Every": "30", "Times": "0"}),
            slow=job(at("0800", ToTime="0825"), Rerun={"Every": "4", "From": "Start"}),
            end=job(at("0800"), Rerun={"Every": "1", "Units": "Hours", "From": "End", "Times": "2"}),
            target=job(at("0800", ToTime="0830"), Rerun={"Every": "7", "From": "Target", "Times": "2"}),
            at_once=job(at("0430"), Rerun={"Every": "0"}),
            all_day=job(Rerun={"Every": "12", "Units": "Hours"}),
            listed=job(RerunSpecificTimes={"At": ["0100", "0900", "0905"], "Tolerance": "5"}),
            steps=job(at("0800"), RerunIntervals={"Intervals": ["20m", "2h"]}),
            retried=job(at("0800"), RerunLimit={"Times": "5", "Every": "1"}),
        )
    },
    [
        xml_folder(
            "F",
            xml_job("start", TIMEFROM="0800", TIMETO="0900", CYCLIC="1", INTERVAL="00030M", MAXRERUN="0"),
            xml_job("slow", TIMEFROM="0800", TIMETO="0825", CYCLIC="1", INTERVAL="00004M", IND_CYCLIC="S"),
            xml_job("end", TIMEFROM="0800", CYCLIC="1", INTERVAL="00001H", IND_CYCLIC="E", MAXRERUN="2"),
            xml_job("target", TIMEFROM="0800", TIMETO="0830", CYCLIC="1", INTERVAL="7", IND_CYCLIC="T", MAXRERUN="2"),
            xml_job("at_once", TIMEFROM="0430", CYCLIC="1", INTERVAL="00000H"),
            xml_job("all_day", CYCLIC="1", INTERVAL="00012H", CYCLIC_TYPE="C"),
            xml_job(
                "listed", CYCLIC="1", CYCLIC_TYPE="S", CYCLIC_TIMES_SEQUENCE="0100,0900,0905", CYCLIC_TOLERANCE="5"
            ),
            xml_job("steps", TIMEFROM="0800", CYCLIC="1", CYCLIC_TYPE="V", CYCLIC_INTERVAL_SEQUENCE="+20M,+2H"),
            xml_job("retried", TIMEFROM="0800", CYCLIC="0", INTERVAL="00001M", MAXRERUN="5"),
        )
    ],
    """
    {name = "F/start", schedule = ["0,30 8 * * *", "0 9 * * *"]},
    {name = "F/slow", schedule = "0 8 * * *", repeat = {every = "4m"}, overlap = "queue", start_by = "08:25"},
    {name = "F/end", schedule = "0 8 * * *", repeat = {every = "1h", from = "end", times = 2}},
    {name = "F/target", schedule = "0,7,14 8 * * *", overlap = "skip"},
    {name = "F/at_once", schedule = "30,40,50 4 * * *"},
    {name = "F/all_day", schedule = "0 5,17 * * *"},
    {name = "F/listed", schedule = ["0 1,9 * * *", "5 9 * * *"], overlap = "queue"},
    {name = "F/steps", schedule = ["0,20 8 * * *", "20 10 * * *"]},
    {name = "F/retried", schedule = "0 8 * * *"},
    """,
    {
        "F/start": "01 08:00, 01 08:30, 01 09:00",
        "F/slow": "01 08:00, 01 08:10, 01 08:20, blocked 01 08:24",
        "F/end": "01 08:00, 01 09:10, 01 10:20",
        "F/target": "01 08:00, skipped 01 08:07, 01 08:14",
        "F/at_once": "02 04:30, 02 04:40, 02 04:50",
        "F/all_day": "01 05:00, 01 17:00",
        "F/listed": "01 09:00, 01 09:10, 02 01:00",
        "F/steps": "01 08:00, 01 08:20, 01 10:20",
        "F/retried": "01 08:00",
    },
)

FLOWS["events, brackets and dates"] = Flow(
    {
        "F": folder(
            a=job(at("0600"), x=adds("A", "flag@NoDate")),
            b=job(at("0700"), x=adds("B")),
            c=job(at("0800"), x=adds("C")),
            either=job(x=waits("(", "A", "OR", "C", ")", "B")),
            pairs=job(x=waits("(", "A", "C", ")", "OR", "(", "A", "B", ")")),
            taker=job(x=waits("flag@NoDate"), y=deletes("flag@NoDate")),
            after_taker=job(at("0900"), x=waits("flag@AnyDate")),
            yesterday=job(x=waits("C@PreviousOrderDate")),
            ahead=job(at("2000"), x=adds("N@NextOrderDate")),
            morning=job(x=waits("N")),
        )
    },
    [
        xml_folder(
            "F",
            xml_job("a", add("A"), add("flag", "STAT"), TIMEFROM="0600"),
            xml_job("b", add("B"), TIMEFROM="0700"),
            xml_job("c", add("C"), TIMEFROM="0800"),
            xml_job("either", wait("A", joined="O", OP="("), wait("C", OP=")"), wait("B")),
            xml_job("pairs", wait("A", OP="("), wait("C", joined="O", OP=")"), wait("A", OP="("), wait("B", OP=")")),
            xml_job("taker", wait("flag", "STAT"), delete("flag", "STAT")),
            xml_job("after_taker", wait("flag", "****"), TIMEFROM="0900"),
            xml_job("yesterday", wait("C", "PREV")),
            xml_job("ahead", add("N", "NEXT"), TIMEFROM="2000"),
            xml_job("morning", wait("N")),
        )
    ],
    """
    {name = "F/a", schedule = "0 6 * * *", adds = ["A", "flag"]},
    {name = "F/b", schedule = "0 7 * * *", adds = "B"},
    {name = "F/c", schedule = "0 8 * * *", adds = "C"},
    {name = "F/either", schedule = "@new-day", waits_for = ["A|C", "B"]},
    {name = "F/pairs", schedule = "@new-day", waits_for = ["A", "B|C"]},
    {name = "F/taker", schedule = "@new-day", waits_for = "flag@any", deletes = "flag@any"},
    {name = "F/after_taker", schedule = "0 9 * * *", waits_for = "flag@any", start_by = "04:59"},
    {name = "F/yesterday", schedule = "@new-day", waits_for = "C@previous"},
    {name = "F/ahead", schedule = "0 20 * * *", adds = "N@next"},
    {name = "F/morning", schedule = "@new-day", waits_for = "N"},
    """,
    {
        "F/a": "01 06:00",
        "F/b": "01 07:00",
        "F/c": "01 08:00",
        "F/either": "01 07:10",
        "F/pairs": "01 07:10",
        "F/taker": "01 06:10",
        "F/after_taker": "blocked 01 09:00",
        "F/yesterday": "01 05:00",
        "F/ahead": "01 20:00",
        "F/morning": "01 05:00",
    },
)

TUESDAYS = {"Included": ["TUE"], "TUE": {"Type": "Calendar:RuleBased", "When": {"WeekDays": ["TUE"]}}}
USE_PARENT = {"WeekDays": ["NONE"], "MonthDays": ["NONE"], "RuleBasedCalendars": {"Included": ["USE PARENT"]}}
PARENT = tag("RULE_BASED_CALENDARS", NAME="*")

FLOWS["SMART folders, flows and defaults"] = Flow(
    {
        "Defaults": {"Host": "app1", "Job": {"When": {"FromTime": "0600"}}},
        "IN": folder("SimpleFolder", feed=job(at("0900"), x=adds("fed"))),
        "S": folder(
            When={"RuleBasedCalendars": TUESDAYS, "FromTime": "0800"},
            w=waits("fed"),
            d=deletes("fed"),
            one=job(USE_PARENT),
            SUB=folder("SubFolder", When=at("1000"), two=job(), three=job()),
            monday=job({"WeekDays": ["MON"]}),
            chain=flow("one", "SUB:two", "SUB:three"),
        ),
        "OUT": folder(last=job(), plain=job()),
        "across": flow("S", "OUT:last"),
    },
    [
        xml_folder("IN", xml_job("feed", add("fed"), TIMEFROM="0900")),
        smart(
            "S",
            wait("fed"),
            delete("fed"),
            add("S-done"),
            tag("JOB", PARENT, add("1"), JOBNAME="one", JAN="1", MAR="1"),
            tag(
                "SUB_FOLDER",
                PARENT,
                xml_job("two", wait("1"), add("2")),
                xml_job("three", wait("2")),
                JOBNAME="SUB",
                TIMEFROM="1000",
            ),
            xml_job("monday", WEEKDAYS="1"),
            tag("RULE_BASED_CALENDAR", NAME="TUE", WEEKDAYS="2", LEVEL="N"),
            DAYS="ALL",
            TIMEFROM="0800",
        ),
        xml_folder("OUT", xml_job("last", wait("S-done"), TIMEFROM="0600"), xml_job("plain", TIMEFROM="0600")),
    ],
    """
    {name = "IN/feed", schedule = "0 9 * * *"},
    {name = "S/one", schedule = "0 8 * * 2", after = "IN/feed"},
    {name = "S/SUB/two", schedule = "0 10 * * 2", after = "S/one"},
    {name = "S/SUB/three", schedule = "0 10 * * 2", after = "S/SUB/two"},
    {name = "S (end)", schedule = "0 8 * * 2", after = "S/SUB/three", duration = "0s"},
    {name = "OUT/last", schedule = "0 6 * * *", after = "S (end)"},
    {name = "OUT/plain", schedule = "0 6 * * *"},
    """,
    {
        "IN/feed": "01 09:00, 02 09:00",
        "S/one": "02 09:10",
        "S/SUB/two": "02 10:00",
        "S/SUB/three": "02 10:10",
        "S (end)": "02 10:20",
        "OUT/last": "blocked 01 06:00, 02 10:20",
        "OUT/plain": "01 06:00, 02 06:00",
    },
    days=2,
)

FLOWS["a folder whose event is deleted while it runs"] = Flow(
    {
        "IN": folder(feed=job(at("0900"), x=adds("fed"))),
        "S": folder(w=waits("fed"), one=job(d=deletes("fed")), two=job(at("1100"))),
    },
    [
        xml_folder("IN", xml_job("feed", add("fed"), TIMEFROM="0900")),
        smart("S", wait("fed"), xml_job("one", delete("fed")), xml_job("two", TIMEFROM="1100")),
    ],
    """
    {name = "IN/feed", schedule = "0 9 * * *"},
    {name = "S (start)", schedule = "@new-day", after = "IN/feed", duration = "0s"},
    {name = "S/one", schedule = "@new-day", after = "S (start)"},
    {name = "S/two", schedule = "0 11 * * *"},
    """,
    {"IN/feed": "01 09:00", "S (start)": "01 09:10", "S/one": "01 09:10", "S/two": "01 11:00"},
)


def adjusted(json_word, xml_word, native, runs):
    steps = {"a": job(at("0800")), "b": job({"WeekDays": ["TUE"]}), "c": job(), "chain": flow("a", "b", "c")}
    jobs = (
        xml_job("a", add("A"), TIMEFROM="0800"),
        xml_job("b", wait("A"), add("B"), WEEKDAYS="2"),
        xml_job("c", wait("B")),
    )
    return Flow(
        {"S": folder(AdjustEvents=json_word, **steps)},
        [smart("S", *jobs, ADJUST_COND=xml_word)],
        '{name = "S/a", schedule = "0 8 * * *"}, {name = "S/b", schedule = "0 5 * * 2", after = "S/a"},'
        f'{{name = "S/c", schedule = "@new-day", {native}}}',
        {"S/a": "01 08:00, 02 08:00", "S/b": "02 08:10", "S/c": runs},
        days=2,
    )


FLOWS["events not adjusted"] = adjusted(False, "N", 'after = "S/b"', "blocked 01 05:00, 02 08:20")
FLOWS["events adjusted"] = adjusted(True, "Y", 'after_if_scheduled = "S/b"', "01 05:00, 02 08:20")
FLOWS["events bridged"] = adjusted("Bridge", "B", 'after = "S/a", after_if_scheduled = "S/b"', "01 08:10, 02 08:20")

FLOWS["pools, locks, priority, confirmation and dummies"] = Flow(
    {
        "F": folder(
            blank=job(at("0800"), db=pool("2")),
            letters=job(at("0800"), db={"Type": "Resource:Semaphore", "Quantity": "2"}, Priority="ZZ"),
            digits=job(at("0800"), db=pool("2"), Priority="0A"),
            top=job(at("0800"), db=pool("2"), Priority="Very High"),
            urgent=job(at("0800"), db=pool("2"), Critical=True),
            read1=job(at("1000"), book={"Type": "Resource:Lock", "LockType": "Shared"}),
            read2=job(at("1005"), book={"Type": "Resource:Mutex", "MutexType": "Shared"}),
            write=job(at("1006"), Resources=[{"Name": "book", "Type": "Resource:Lock", "LockType": "Exclusive"}]),
            gate=job(at("1200"), "Dummy"),
            idle=job(RunAsDummy=True),
            asked=job(Confirm=True),
            chain=flow("gate", "idle", "asked"),
        )
    },
    [
        xml_folder(
            "F",
            *(
                xml_job(name, tag("QUANTITATIVE", NAME="db", QUANT="2"), TIMEFROM="0800", **keys)
                for name, keys in {
                    "blank": {},
                    "letters": {"PRIORITY": "ZZ"},
                    "digits": {"PRIORITY": "0A"},
                    "top": {"PRIORITY": "99"},
                    "urgent": {"CRITICAL": "1"},
                }.items()
            ),
            xml_job("read1", tag("CONTROL", NAME="book", TYPE="S"), TIMEFROM="1000"),
            xml_job("read2", tag("CONTROL", NAME="book", TYPE="S"), TIMEFROM="1005"),
            xml_job("write", tag("CONTROL", NAME="book", TYPE="E"), TIMEFROM="1006"),
            xml_job("gate", add("G"), TIMEFROM="1200", TASKTYPE="Dummy"),
            xml_job("idle", wait("G"), add("I"), TASKTYPE="Dummy"),
            xml_job("asked", wait("I"), CONFIRM="1"),
        )
    ],
    """
    {name = "F/blank", schedule = "0 8 * * *", needs = {db = 2}},
    {name = "F/letters", schedule = "0 8 * * *", needs = {db = 2}, priority = 1},
    {name = "F/digits", schedule = "0 8 * * *", needs = {db = 2}, priority = 2},
    {name = "F/top", schedule = "0 8 * * *", needs = {db = 2}, priority = 3},
    {name = "F/urgent", schedule = "0 8 * * *", needs = {db = 2}, critical = true},
    {name = "F/read1", schedule = "0 10 * * *", locks = {book = "shared"}},
    {name = "F/read2", schedule = "5 10 * * *", locks = {book = "shared"}},
    {name = "F/write", schedule = "6 10 * * *", locks = {book = "exclusive"}},
    {name = "F/gate", schedule = "0 12 * * *", duration = "0s"},
    {name = "F/idle", schedule = "@new-day", duration = "0s", after = "F/gate"},
    {name = "F/asked", schedule = "@new-day", confirm = true, after = "F/idle"},
    """,
    {
        "F/urgent": "01 08:00",
        "F/top": "01 08:10",
        "F/digits": "01 08:20",
        "F/letters": "01 08:30",
        "F/blank": "01 08:40",
        "F/read1": "01 10:00",
        "F/read2": "01 10:05",
        "F/write": "01 10:15",
        "F/gate": "01 12:00",
        "F/idle": "01 12:00",
        "F/asked": "01 12:45",
    },
    project='[pools]\ndb = 3\n[history]\npath = "runs.csv"',
)

LOCK = {"Type": "Resource:Lock", "LockType": "Exclusive"}
FLOWS["two servers"] = Flow(
    {
        "Folders": [
            folder(Name="F", ControlmServer=server, a=job(at(time), x=adds("E"), book=LOCK), b=job(x=waits("E")))
            for server, time in (("east", "0800"), ("west", "0805"))
        ]
    },
    [
        xml_folder(
            "F",
            xml_job("a", add("E"), tag("CONTROL", NAME="book", TYPE="E"), TIMEFROM=time),
            xml_job("b", wait("E")),
            DATACENTER=server,
        )
        for server, time in (("east", "0800"), ("west", "0805"))
    ],
    """
    {name = "east/F/a", schedule = "0 8 * * *"}, {name = "east/F/b", schedule = "@new-day", after = "east/F/a"},
    {name = "west/F/a", schedule = "5 8 * * *"}, {name = "west/F/b", schedule = "@new-day", after = "west/F/a"},
    """,
    {"east/F/a": "01 08:00", "east/F/b": "01 08:10", "west/F/a": "01 08:05", "west/F/b": "01 08:15"},
)

FLOWS["calendars, after midnight"] = Flow(
    {
        "F": folder(
            friday=job(at("0200", WeekDays=["FRI"])),
            second=job({"MonthDays": ["D2"], "MonthDaysCalendar": "BANK"}),
            rolled=job(
                {
                    "MonthDays": ["2"],
                    "ConfirmationCalendars": {"Calendar": "BANK", "ExceptionPolicy": "OrderOnNextConfirmedDay"},
                }
            ),
            tokyo=job(at("2000", MonthDays=["4"]), TimeZone="TOK"),
        )
    },
    [
        xml_folder(
            "F",
            xml_job("friday", TIMEFROM="0200", WEEKDAYS="5"),
            xml_job("second", DAYS="D2", DAYSCAL="BANK"),
            xml_job("rolled", DAYS="2", CONFCAL="BANK", SHIFT="Next Day", SHIFTNUM="+00"),
            xml_job("tokyo", DAYS="4", TIMEFROM="2000", TIMEZONE="TOK"),
        )
    ],
    """
    {name = "F/friday", schedule = "0 2 * * 6"},
    {name = "F/second", schedule = "@new-day", calendar = "second"},
    {name = "F/rolled", schedule = "0 5 2 * *", calendar = "BANK", roll = "next"},
    {name = "F/tokyo", schedule = "0 20 4 * *", timezone = "Asia/Tokyo"},
    """,
    {"F/friday": "06 02:00", "F/second": "03 05:00", "F/rolled": "03 05:00", "F/tokyo": "04 11:00"},
    days=7,
    source='time_zones.TOK = "Asia/Tokyo"',
    project='[calendars.BANK]\nweekdays = "mon-fri"\nexcept_dates = [2027-03-02]\n'
    '[calendars.second]\nof = "BANK"\nnth_of_month = [2]',
)


@pytest.mark.parametrize("form", ["json", "xml", "native"])
@pytest.mark.parametrize("name", FLOWS)
def test_the_runs_are_those_worked_out(work, name, form):
    case = FLOWS[name]
    work.write("runs.csv", "job,start,end\nF/asked,2027-02-25 12:45,2027-02-25 12:55\n")
    if form == "native":
        project = work.project(f"jobs = [{case.native}]\n{case.project}", head=NEW_DAY)
    else:
        project = load(work, getattr(case, form), case.source, case.project)
    assert log(project.build("day", duration=f"{case.days}d")) == case.runs


def sla_variables(name, due):
    return tag("VARIABLE", NAME="%%BIM-SERVICE_NAME", VALUE=name) + tag("VARIABLE", NAME="%%BIM-DUE_TIME", VALUE=due)


SERVICES = [
    {
        "F": folder(
            work=job(at("2300"), x=adds("E")),
            by=job(None, "SLAManagement", ServiceName="Night", CompleteBy={"Time": "02:00", "Days": "0"}, x=waits("E")),
            next=job(
                at("2000"), "SLAManagement", ServiceName="Next", CompleteBy={"Time": "07:00", "Days": "1"}, x=waits("E")
            ),
            within=job(at("0600"), "SLAManagement", ServiceName="Quick", CompleteIn={"Time": "18:5"}, x=waits("E")),
        )
    },
    [
        xml_folder(
            "F",
            xml_job("work", add("E"), TIMEFROM="2300"),
            xml_job("by", wait("E"), sla_variables("Night", "02:00,0"), APPL_TYPE="BIM"),
            xml_job("next", wait("E"), sla_variables("Next", "07:00,1"), APPL_TYPE="BIM", TIMEFROM="2000"),
            xml_job("within", wait("E"), sla_variables("Quick", "+18:05"), APPL_TYPE="BIM", TIMEFROM="0600"),
        )
    ],
]


@pytest.mark.parametrize("export", SERVICES, ids=["json", "xml"])
def test_an_sla_job_is_a_service(work, export):
    services = load(work, export).build("day").services
    assert [
        (row.service, f"{row.deadline:%d %H:%M}", row.slack_seconds, row.status) for row in services.itertuples()
    ] == [
        ("Next", "02 07:00", 28_200, "on-time"),
        ("Night", "02 02:00", 10_200, "on-time"),
        ("Quick", "01 23:05", -300, "late"),
    ]
    assert services.critical_path[1] == ["F/work", "F/by"]
