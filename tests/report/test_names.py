"""Users' text stays text in every output."""

import csv
import html
import io
import json
import re
import zipfile
from datetime import date, datetime
from email import message_from_bytes, policy

import pytest
from python_calamine import CalamineWorkbook

from slicecast.report import workbook
from tests.report.test_live import rows
from tests.report.test_page import JOBS, pdf_text

NAMES = [
    "<b>",
    "</script>",
    "=1+1",
    "copy_$HOST_$DATE",
    "[/red]",
    "_first",
    "夜間バッチ",
    "{{7*7}}",
    "<r>&</r>",
    "=?utf-8?q?x?=",
    'it\'s"so"',
]


@pytest.fixture(params=[NAMES[:6], NAMES[5:]], ids=["first", "second"])
def names(request, work):
    """Each is the name of a job, and of a group with two jobs."""
    jobs = "".join(
        f'[[jobs]]\nname = {json.dumps(job)}\napplication = {json.dumps(name)}\nschedule = "0 2 * * *"\n'
        for place, name in enumerate(request.param)
        for job in (name, f"plain-{place}")
    )
    work.project(
        jobs, forecast=f'email_to = "a@example.com"\ndescription = {json.dumps(" ".join(request.param))}'
    ).build("day")
    return request.param


def missing(names, text, times=1):
    return [name for name in names if text.count(name) < times]


def test_terminal_csv_and_json(work, names):
    for command in ("build", "jobs", "runs day", "list", "slices day --by application"):
        assert missing(names, work.run(*command.split()).stdout) == []
    assert set(names) <= {run["job"] for run in work.json("runs", "day")}
    listed = {row["job"] for row in csv.DictReader(io.StringIO(work.run("runs", "day", "--format", "csv").stdout))}
    assert {"'" + name if name[0] == "=" else name for name in names} <= listed


def test_html_and_pdf(work, names, visit):
    build = work.load().stored("day")
    page = visit(build.report())
    assert missing(names, page.locator("#running .legend").inner_text()) == []
    assert missing(names, page.locator("#peak").inner_text(), 2) == []
    for name in names:
        page.get_by_role("searchbox").fill(name)
        assert name in [row[0] for row in rows(page, "#jobs")]
    assert missing(names, pdf_text(build.report(format="pdf")), 4) == []


def test_mail(work, names):
    work.run("email", "day", "--dry-run")
    mail = message_from_bytes((work.folder / "day.eml").read_bytes(), policy=policy.default)
    assert missing(names, mail.get_body(["plain"]).get_content(), 3) == []
    assert missing(names, html.unescape(re.sub("<[^>]*>", "", mail.get_body(["html"]).get_content())), 3) == []
    assert min(names) in mail["Subject"].replace("\u2060", "")


def test_workbook(work, names):
    path = work.load().stored("day").report(format="xlsx")
    assert set(names) <= {
        row[0]
        for row in CalamineWorkbook.from_path(path).get_sheet_by_name("Runs", load_merged_cells=False).to_python()
    }
    with zipfile.ZipFile(path) as book:
        assert not any(b"<f>" in book.read(part) for part in book.namelist())


def test_control_characters_steer_nothing(work):
    work.project('[[jobs]]\nname = "a\\u001b[2J\\nb"\nschedule = "@daily"\n').build("day")
    assert "a\ufffd[2J b" in work.run("runs", "day", color=True).stdout
    assert work.json("runs", "day")[0]["job"] == "a\x1b[2J\nb"
    work.run("report", "day", "--format", "pdf", "--format", "xlsx")


def test_the_workbook_has_real_dates_and_numbers(work, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_RUNS", 2)
    path = work.table(JOBS, head='timezone = "Asia/Kolkata"').build("day").report("load.xlsx")
    sheets = {
        name: CalamineWorkbook.from_path(path).get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in ("Summary", "Slices", "Runs")
    }
    two, three = datetime(2027, 3, 1, 2), datetime(2027, 3, 1, 3)
    assert sheets["Slices"][3] == [two, three, False, 3, 3, 7800, 0, datetime(2027, 3, 1, 2, 20), 5.5]
    assert [row[:5] for row in sheets["Runs"][2:]] == [["b", date(2027, 3, 1), two, two, three]]
    assert "the first 2" in dict(sheets["Summary"])["Cut short"]
