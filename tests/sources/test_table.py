import json
from datetime import datetime, time, timedelta

import pytest
import xlsxwriter

from slicecast import InputError

CLEAN = """\
name,schedule,duration,enabled,timezone,team
007,"0 6,18 * * *",90s,true,Europe/Paris,équipe
NA,*/15 * * * *,20h,false,,data
"""
SAVED = {
    "semicolons and decimal commas": (
        "Job Name;Cron;Duration (min);Active;Time Zone;Team\n"
        "007;0 6,18 * * *;1,5;yes;europe/paris;équipe\nNA;*/15 * * * *;1.200;no;;data\n"
    ),
    "thousands commas": (
        "name,schedule,runtime_minutes,suspend,tz,team\n"
        '007,"0 6,18 * * *",1.5,FALSE,Europe/Paris,équipe\nNA,*/15 * * * *,"1,200",TRUE,N/A,data\n'
    ),
    "exponents and a status": (
        "name,schedule,durationSeconds,paused,tz,team\n"
        '007,"0 6,18 * * *",9.0E+01,0,Europe/Paris,équipe\nNA,*/15 * * * *,72 000,paused,,data\n'
    ),
    "notes in the headers": (
        "name,schedule,Duration (mm:ss),State,Timezone (IANA),team\n#old,@daily\n"
        '007,"0 6,18 * * *",1:30,Active,Europe/Paris,équipe\nNA,*/15 * * * *,1200:00,Disabled,,data\n# a, b\n'
    ),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title and blank rows": "Job schedule, March\n,,,,,\n\n" + CLEAN.replace("\nNA", "\n\n,,,,,\n# later\nNA") + "\n\n",
    "tabs": CLEAN.replace(",", "\t").replace("6\t18", "6,18"),
    "padding": CLEAN.replace(",", " , ").replace("6 , 18", "6,18").replace("*/15 ", "*/15\u00a0 "),
    "index column and trailing commas": "".join(f"{n or ''},{line},,\n" for n, line in enumerate(CLEAN.splitlines())),
    "joined exports": CLEAN.replace("\nNA", "\n" + CLEAN.splitlines()[0] + "\nNA"),
}


def problems(project):
    with pytest.raises(InputError) as caught:
        project.build("day")
    return [(problem.line, problem.message) for problem in caught.value.problems]


@pytest.mark.parametrize("text", [CLEAN, *SAVED.values()], ids=["clean", *SAVED])
def test_a_table_as_people_save_it(work, text):
    jobs = work.table(text.encode()).jobs()
    assert jobs[["name", "schedule", "duration_seconds", "enabled", "timezone", "team"]].to_numpy().tolist() == [
        ["007", "0 6,18 * * *", 90, True, "Europe/Paris", "équipe"],
        ["NA", "*/15 * * * *", 72_000, False, "UTC", "data"],
    ]


def test_every_bad_row_is_listed_with_its_own_line(work):
    project = work.table("""\
        name,schedule,duration,enabled,description
        a,@daily,30,,"two
        lines"

        b,0 6,18 * * *,5m,,x
        c,@daily,5m,maybe
        ,@daily
        a,@daily
        d,
    """)
    found = problems(project)
    assert [line for line, _ in found] == [2, 5, 6, 7, 8, 9]
    words = [
        "'30' has no unit",
        "has 6 cells",
        "'maybe'",
        "no name",
        "jobs.csv:2 has this name",
        "no `schedule`",
    ]
    assert all(word in message for word, (_, message) in zip(words, found, strict=True))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("name,schedule,duraton\na,@daily,5m", 1, "Did you mean 'duration'"),
        ("name,schedule,Max Duration\na,@daily,5m", 1, "Did you mean 'duration'"),
        ("name,schedule,End Date\na,@daily,2020-01-01", 1, "Did you mean 'active_until'"),
        ("name,schedule,time\na,daily,14:30", 1, "part of the schedule"),
        ("name,schedule,status\na,@daily,Disabled\nb,@daily,Retired", 3, "'Retired'"),
        ('name,schedule\na,"0 6, 18 * * *"', 2, "space after a comma"),
        ("name,shedule\na,@daily", 1, "Did you mean 'schedule'"),
        ("name,schedule,Depends On\na,@daily,b", 2, "there is no job 'b'"),
        ("name,schedule,Schedule\na,@daily,@hourly", 1, "both give schedule"),
        ("id,schedule\na,@daily", 1, "no `name` column"),
        ("a,@daily\nb,@daily", 1, "no header"),
        ('name,schedule,description\na,@daily,x\nb,@daily,"open\nc,@daily,y', 3, "quote is not closed"),
        ("name,at\na,03/04/2027 10:00", 2, "date_order"),
        ("name;schedule;duration_seconds\na;@daily;1.200", 2, "ambiguous"),
        ("name,schedule,at\na,@daily,2027-03-01", 2, "more than one of"),
        ("name,schedule,active_from,active_until\na,@daily,2027-03-05,2027-03-01", 2, "not after"),
        ("name,schedule,dialect\na,0 0 12 * * ?,quartzz", 2, "not a dialect"),
        ("name,schedule\ncafé,@daily".encode("cp1252"), 2, "encoding"),
        ("name,schedule\na,@daily".encode("utf-16-le"), 1, "encoding"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(work, text, line, words):
    ((found_line, message),) = problems(work.table(text))
    assert found_line == line
    assert words in message


@pytest.mark.parametrize(
    ("source", "other", "month"),
    [
        ('date_order = "dmy"', "", 4),
        ('date_order = "mdy"', "", 3),
        ("", "b,25/04/2027", 4),
        ("", "b,04/25/2027", 3),
    ],
)
def test_the_order_of_day_and_month(work, source, other, month):
    assert work.table(f"name,at\na,03/04/2027 10:00\n{other}", source).jobs().next_run[0].month == month


def test_a_date_that_does_not_fit_the_stated_order_is_refused(work):
    assert "04/25/2027" in problems(work.table("name,at\na,04/25/2027", 'date_order = "dmy"'))[0][1]


def test_columns_can_be_mapped_kept_and_ignored(work):
    source = """columns = { name = "DAG id", schedule = "When", duration = "Took (h)", hosts = "hosts" }
        ignore_columns = ["after"]
        encoding = "utf-16"
    """
    text = 'DAG id,When,Took (h),hosts,after,labels,status\né,@daily,2,x,b,"tier=1, a=b",Disabled\n'
    job = work.table(text.encode("utf-16"), source).jobs().iloc[0]
    assert job[["name", "duration_seconds", "hosts", "tier", "enabled"]].tolist() == [
        "é",
        7200,
        "x",
        "1",
        False,
    ]
    assert job.isna()["after"]


def test_a_job_with_no_name_is_named_for_its_command(work):
    assert work.table("schedule,command\n@daily,nice /opt/a.sh -x\n").jobs().name[0] == "a.sh"


def write_workbook(work, sheets):
    with xlsxwriter.Workbook(work.folder / "jobs.xlsx") as book:
        forms = {datetime: "dd/mm/yyyy hh:mm", time: "h:mm", timedelta: "[h]:mm:ss"}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows, 2):
                for column, cell in enumerate(cells, 1):
                    sheet.write(row, column, cell, book.add_format({"num_format": forms.get(type(cell), "General")}))


def test_a_workbook_with_date_and_time_cells(work):
    rows = [
        ["Night batch"],
        ["Job Name", "Cron", "At", "Runtime", "Active", "Day Start", "Jitter (min)"],
        ["007", "0 2 * * *", None, time(1, 30), True, time(6), 1.5],
        [],
        [42, None, datetime(2027, 4, 3, 10, 30), timedelta(hours=26), False],
    ]
    write_workbook(work, {"Notes": [["Read me"]], "Jobs": rows})
    jobs = work.project('[[sources]]\npath = "jobs.xlsx"').jobs()
    assert jobs[["name", "at", "duration_seconds", "enabled", "day_start", "jitter", "line"]].fillna(
        ""
    ).to_numpy().tolist() == [
        ["007", "", 5400, True, "06:00:00", "1.5min", 5],
        ["42", "2027-04-03T10:30:00", 93_600, False, "00:00", "", 7],
    ]


def test_a_workbook_with_two_tables_or_none(work):
    write_workbook(work, {name: [["name", "schedule"], [name, "@daily"]] for name in ("Old", "New")})
    assert "'Old', 'New'. Give the source a `sheet`" in problems(work.project('[[sources]]\npath = "jobs.xlsx"'))[0][1]
    assert work.project('[[sources]]\npath = "jobs.xlsx"\nsheet = "New"').jobs().name.tolist() == ["New"]
    work.write("jobs.xlsx", CLEAN)
    assert "not an xlsx workbook" in problems(work.load())[0][1]


ROWS = [
    {
        "name": "007",
        "schedule": ["0 6 * * *", "0 18 * * *"],
        "duration_seconds": 90,
        "labels": {"team": "x"},
        "env": {"A": "hunter2"},
    },
    {"name": 8, "schedule": "@daily", "duration_seconds": None, "enabled": False, "needs": {"cpu": 0.5}},
]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (json.dumps(ROWS), [1, 1]),
        (json.dumps({"tags": ["a"], "jobs": ROWS}, indent=2), [7, 21]),
        ("\n".join(map(json.dumps, ROWS)), [1, 2]),
    ],
)
def test_json_rows(work, text, lines):
    work.write("jobs.json", text)
    jobs = work.project('[[sources]]\npath = "jobs.json"').jobs()
    assert jobs[["name", "schedule", "duration_seconds", "enabled", "team", "needs"]].fillna(
        ""
    ).to_numpy().tolist() == [
        ["007", "0 6 * * *; 0 18 * * *", 90, True, "x", ""],
        ["8", "@daily", 60, False, "", "cpu=0.5"],
    ]
    assert jobs.line.tolist() == lines
    assert "hunter2" not in jobs.to_csv()


def test_check_names_the_columns_that_are_not_kept(work):
    project = work.table("name,schedule,environment,team\na,@daily,prod,Data Platform -EU\n")
    assert project.jobs().team[0] == "Data Platform -EU"
    assert ["'environment'" in each.problem.message for each in project.check()] == [True]
