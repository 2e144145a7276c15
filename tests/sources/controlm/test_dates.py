"""Date rules, against dates read off a calendar and against a slow day-by-day oracle."""

import json
import random
from datetime import date, timedelta

import pytest

from tests.sources.controlm.exports import folder, job, load, tag, xml_folder, xml_job

# Mon 1 March 2027. Good Friday is the 26th, and Easter Monday the 29th.
HOLIDAYS = [date(2027, 3, 26), date(2027, 3, 29), date(2027, 1, 1), date(2027, 5, 31)]
BANK = f'[calendars.BANK]\nweekdays = "mon-fri"\nexcept_dates = [{", ".join(map(str, HOLIDAYS))}]'
WORKING = [1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 15, 16, 17, 18, 19, 22, 23, 24, 25, 30, 31]
NAMES = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"]


def days_of(project, start="2027-03-01", duration="1mo"):
    runs = project.build("day", start=start, duration=duration, slice="1d").runs()
    return {name.removeprefix("F/"): list(own.order_date) for name, own in runs.groupby("job")}


def in_march(project):
    return {name: [day.day for day in days] for name, days in days_of(project).items()}


def confirmed(day, policy, shift):
    return {
        "MonthDays": [day],
        "ConfirmationCalendars": {"Calendar": "BANK", "ExceptionPolicy": policy, "ShiftBy": shift},
    }


def by_bank(tokens, days):
    return {"MonthDays": tokens.split(","), "MonthDaysCalendar": "BANK"}, {"DAYS": tokens, "DAYSCAL": "BANK"}, days


RULES = [
    (
        {"WeekDays": ["NONE"], "MonthDays": ["ALL"], "DaysRelation": "OR", "SpecificDates": []},
        {"DAYS": "ALL"},
        [*range(1, 32)],
    ),
    ({"WeekDays": ["SUN"]}, {"WEEKDAYS": "0"}, [7, 14, 21, 28]),
    ({"WeekDays": ["MON"], "MonthDays": ["1", "2"]}, {"WEEKDAYS": "1", "DAYS": "1,2", "DAYS_AND_OR": "A"}, [1]),
    (
        {"WeekDays": ["MON"], "MonthDays": ["2"], "DaysRelation": "OR"},
        {"WEEKDAYS": "1", "DAYS": "02"},
        [1, 2, 8, 15, 22, 29],
    ),
    (
        {"WeekDays": ["SAT-MON"], "MonthDays": ["1-9"]},
        {"WEEKDAYS": "6-1", "DAYS": "1-9", "DAYS_AND_OR": "AND"},
        [1, 6, 7, 8],
    ),
    ({"MonthDays": ["L1", "L3"]}, {"DAYS": "L1,L3"}, [29, 31]),
    ({"MonthDays": ["5"], "Months": ["MAR"]}, {"DAYS": "5", "FEB": "0", "MAR": "1"}, [5]),
    ({"MonthDays": ["5"], "Months": ["FEB"]}, {"DAYS": "5", "FEB": "1", "MAR": "0"}, []),
    ({"WeekDays": ["DMONW2", "DSUNW1"]}, {"WEEKDAYS": "D1W2,D0W1"}, [7, 8]),
    ({"WeekDays": ["L1"], "WeekDaysCalendar": "BANK"}, {"WEEKDAYS": "L1", "WEEKSCAL": "BANK"}, [5, 12, 19, 25]),
    ({"WeekDays": [">MON"], "WeekDaysCalendar": "BANK"}, {"WEEKDAYS": ">1", "WEEKSCAL": "BANK"}, [1, 8, 15, 22, 30]),
    ({"MonthDaysCalendar": "BANK"}, {"DAYSCAL": "BANK"}, WORKING),
    by_bank("5,6,26", [5]),
    by_bank("5,+6", [5, 6]),
    by_bank("+6", sorted([*WORKING, 6])),
    by_bank("-3,-L1", [day for day in WORKING if day not in (3, 31)]),
    by_bank(">26,>3,<7", [3, 5, 30]),
    by_bank(">28", [1, 30]),
    by_bank("D6,L3", [8, 25]),
    (confirmed("26", "DoNotOrder", "0"), {"DAYS": "26", "CONFCAL": "BANK", "SHIFT": "Ignore Job"}, []),
    (
        confirmed("26", "OrderOnPreviousConfirmedDay", "-01"),
        {"DAYS": "26", "CONFCAL": "BANK", "SHIFT": "PREVDAY", "SHIFTNUM": "-01"},
        [24],
    ),
    (
        confirmed("26", "OrderOnNextConfirmedDay", "+01"),
        {"DAYS": "26", "CONFCAL": "BANK", "SHIFT": "NEXTDAY", "SHIFTNUM": "+01"},
        [1, 31],
    ),
    (confirmed("6", "OrderAnyway", "+00"), {"DAYS": "6", "CONFCAL": "BANK", "SHIFT": "No Confcal"}, [6]),
    (
        confirmed("6", "OrderAnyway", "+02"),
        {"DAYS": "6", "CONFCAL": "BANK", "SHIFT": "NOCONFCAL", "SHIFTNUM": "+02"},
        [9],
    ),
    ({"SpecificDates": ["03/04", "03/31"], "Months": ["NONE"], "MonthDays": ["NONE"]}, {"DATE": "03040331"}, [4, 31]),
    (
        {"StartDate": "20270310", "EndDate": "20270312"},
        {"ACTIVE_FROM": "20270310", "ACTIVE_TILL": "20270312"},
        [10, 11, 12],
    ),
    (
        {"StartDate": "20270303", "EndDate": "20270330", "ActivePeriod": False},
        {"ACTIVE_FROM": "20270331", "ACTIVE_TILL": "20270302"},
        [1, 2, 31],
    ),
]


@pytest.mark.parametrize("form", ["json", "xml"])
def test_rules_give_the_days_of_march(work, form):
    export = (
        {"F": folder(**{str(n): job(rule[0]) for n, rule in enumerate(RULES)})}
        if form == "json"
        else [xml_folder("F", *(xml_job(n, **rule[1]) for n, rule in enumerate(RULES)))]
    )
    assert in_march(load(work, export, project=BANK)) == {str(n): rule[2] for n, rule in enumerate(RULES) if rule[2]}


def test_the_first_weekday_is_a_setting(work):
    export = [
        xml_folder("F", xml_job("one", WEEKDAYS="1"), xml_job("zero", WEEKDAYS="0"), xml_job("w", WEEKDAYS="D1W2"))
    ]
    assert in_march(load(work, export, 'first_weekday = "Sunday"')) == {
        "one": [7, 14, 21, 28],
        "zero": [6, 13, 20, 27],
        "w": [7],
    }
    assert not work.load().check()
    assert "first_weekday" in load(work, export).check()[0].problem.message


def test_specific_dates_that_read_both_ways_need_an_order(work):
    export = [xml_folder("F", xml_job("a", DATE="0403"))]
    assert 'date_order = "mdy"' in load(work, export).check()[0].problem.message
    assert in_march(load(work, export, 'date_order = "dmy"')) == {"a": [4]}


def march_marks(marks):
    return "N" * 59 + marks + "N" * (365 - 59 - len(marks))


JSON_CALENDARS = {
    "OPEN": {"Type": "Calendar:Regular", "When": {"Years": [{"Year": "2027", "MAR": ["2-4", "9"]}]}},
    "TERM": {
        "Type": "Calendar:Periodic",
        "When": {
            "Periods": [
                {"Period": "A", "Years": [{"Year": "2027", "MAR": ["1", "2", "4", "8-9"]}]},
                {"Period": "B", "Years": [{"Year": "2027", "MAR": ["5-6"]}]},
            ]
        },
    },
    "MID": {"Type": "Calendar:RuleBasedCalendar", "When": {"MonthDays": ["3", "15"]}},
}
XML_CALENDARS = tag(
    "DEFCAL",
    tag("CALENDAR", tag("YEAR", NAME="2027", DAYS=march_marks("NYYYNNNNY")), NAME="OPEN", TYPE="Regular"),
    tag("CALENDAR", tag("YEAR", NAME="2027", DAYS=march_marks("AANABBNAA")), NAME="TERM", TYPE="Periodic"),
    tag("RULE_BASED_CALENDAR", NAME="MID", DAYS="3,15"),
)


@pytest.mark.parametrize(
    "calendars", [("other/c.json", json.dumps(JSON_CALENDARS)), ("other/c.xml", XML_CALENDARS)], ids=["json", "xml"]
)
def test_calendars_come_from_another_export(work, calendars):
    def ruled(*names, **keys):
        return xml_job(keys.pop("name"), *(tag("RULE_BASED_CALENDARS", NAME=name) for name in names), **keys)

    work.write(*calendars)
    jobs = [
        xml_job("last", DAYS="L1", DAYSCAL="OPEN"),
        xml_job("periods", DAYS="D2PA,L1PB", DAYSCAL="TERM"),
        xml_job("each", DAYS="D1P*", DAYSCAL="TERM"),
        ruled("MID", "OPEN", name="any", DAYS="20"),
        ruled("OPEN", "!MID", name="less", DAYS=""),
        ruled("MID", name="both", WEEKDAYS="1", RULE_BASED_CALENDAR_RELATIONSHIP="A"),
    ]
    project = load(work, [xml_folder("F", *jobs)], 'first_weekday = "mon"', '[[sources]]\npath = "other"')
    assert in_march(project) == {
        "last": [9],
        "periods": [2, 6, 9],
        "each": [1, 5, 8],
        "any": [2, 3, 4, 9, 15, 20],
        "less": [2, 4, 9],
        "both": [15],
    }
    assert not project.check()
    assert "is known only to 2027-12-31" in work.run("build", "--start", "2028-01-01", status=1).stderr


def test_dates_outside_a_calendar_s_years_do_not_roll_into_them(work):
    year = {"Year": "2027", "JAN": ["4", "15"], "DEC": ["15", "31"]}
    export = {
        "C": {"Type": "Calendar:Regular", "When": {"Years": [year]}},
        "F": folder(
            **{
                name: job({"MonthDays": [day], "MonthDaysCalendar": "C"})
                for name, day in (("on", ">15"), ("back", "<15"))
            }
        ),
    }
    expected = [date(2027, 1, 15), date(2027, 12, 15)]
    assert days_of(load(work, export), "2027-01-01", "1y") == {"on": expected, "back": expected}


def test_the_project_s_calendar_beats_the_export_s(work):
    export = JSON_CALENDARS | {"F": folder(a=job({"MonthDaysCalendar": "OPEN"}))}
    assert in_march(load(work, export, project="[calendars.OPEN]\ndates = [2027-03-20]")) == {"a": [20]}


def test_each_server_has_its_own_calendars(work):
    def server(name, day):
        calendar = {
            "Type": "Calendar:Regular",
            "Name": "C",
            "Server": name,
            "When": {"Years": [{"Year": "2027", "MAR": [day]}]},
        }
        return [calendar, folder(Name=name, ControlmServer=name, a=job({"MonthDaysCalendar": "C"}))]

    assert in_march(load(work, {"Folders": server("x", "3") + server("y", "4")})) == {"x/a": [3], "y/a": [4]}


def is_working(day):
    return day.weekday() < 5 and day not in HOLIDAYS


def step(day, way):
    while not is_working(day := day + timedelta(days=way)):
        pass
    return day


def chosen_by(tokens, weekly, first, last):
    """One period at a time, with lists of dates."""
    periods, chosen, barred = {}, set(), set()
    for day in (first + timedelta(days=n) for n in range(-70, (last - first).days + 70)):
        periods.setdefault(day.isocalendar()[:2] if weekly else (day.year, day.month), []).append(day)
    for days in periods.values():
        working = list(filter(is_working, days))
        if all(sign in ("+", "-") for sign, _, _ in tokens):
            chosen.update(working)
        for sign, kind, n in tokens:
            own = [day for day in days if (day.isoweekday() if weekly else day.day) == n]
            for day in {"": own, "D": working[n - 1 : n], "L": working[::-1][n - 1 : n]}[kind]:
                if sign == "-":
                    barred.add(day)
                elif sign == "+" or is_working(day):
                    chosen.add(day)
                elif sign:
                    chosen.add(step(day, 1 if sign == ">" else -1))
    return chosen - barred


def oracle(tokens, weekly, policy, shift, first, last):
    found = set()
    for day in chosen_by(tokens, weekly, first, last):
        if not is_working(day) and policy == "DoNotOrder":
            continue
        if not is_working(day) and policy != "OrderAnyway":
            day = step(day, 1 if "Next" in policy else -1)
        for _ in range(abs(shift)):
            day = step(day, 1 if shift > 0 else -1)
        found.add(day)
    return sorted(day for day in found if first <= day <= last)


def test_random_rules_equal_the_oracle(work):
    rng, jobs, expected = random.Random(8), {}, {}
    forms = [(sign, "") for sign in ("", "+", "-", ">", "<")] + [
        (sign, kind) for sign in ("", "", "-") for kind in "DL"
    ]
    for name in map(str, range(300)):
        weekly, shift = rng.random() < 0.4, rng.choice([0, 0, 0, -3, -1, 1, 7])
        policy = rng.choice(["DoNotOrder", "OrderOnNextConfirmedDay", "OrderOnPreviousConfirmedDay", "OrderAnyway"])
        tokens = [(*rng.choice(forms), rng.randint(1, 7 if weekly else 31)) for _ in range(rng.randint(1, 3))]
        texts = [f"{sign}{kind}{NAMES[n - 1] if weekly and not kind else n}" for sign, kind, n in tokens]
        side = "WeekDays" if weekly else "MonthDays"
        confirmation = {"Calendar": "BANK", "ExceptionPolicy": policy, "ShiftBy": str(shift)}
        jobs[name] = job({side: texts, f"{side}Calendar": "BANK", "ConfirmationCalendars": confirmation})
        if days := oracle(tokens, weekly, policy, shift, date(2027, 1, 1), date(2027, 6, 30)):
            expected[name] = days
    assert len(expected) > 250
    assert days_of(load(work, {"F": folder(**jobs)}, project=BANK), "2027-01-01", "6mo") == expected
