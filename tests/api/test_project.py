from zoneinfo import ZoneInfo

import pytest
from pypdf import PdfReader

import slicecast
from tests.conftest import NOW


def test_one_name_or_path_is_not_taken_letter_by_letter(work):
    work.write("jobs.csv", "name,schedule\na,@daily\n")
    project = slicecast.load(slicecast.init("jobs.csv"), now=NOW)
    assert [build.name for build in project.build_each("daily")] == ["daily"]
    build = slicecast.preview("jobs.csv", timezone=ZoneInfo("Asia/Tokyo"), now=NOW)
    assert build.start.isoformat() == "2027-03-01T09:02:00+09:00"
    with pytest.raises(slicecast.SlicecastError, match="maps keys to globs"):
        build.runs(where="host=db*")


def test_notices_are_warnings_by_default(work):
    work.table("name,schedule\na,@daily\n").build("day")
    work.write("jobs.csv", "name,schedule\nb,@daily\n")
    with pytest.warns(UserWarning, match="stale") as caught:
        slicecast.load().stored("day")
    assert caught[0].filename == __file__


def test_a_mistake_in_a_source_does_not_hide_its_missing_file(work):
    with pytest.raises(slicecast.InputError, match=r"(?s)matches no file.*Did you mean 'on_error'"):
        work.project('[[sources]]\npath = "absent.csv"\non_eror = "skip"')


def test_very_many_runs_under_way_neither_stop_a_short_listing_nor_come_at_once(work):
    build = work.table("name,schedule,duration\na,@every 1s,250d").build("day")
    assert len(build.runs("01:00", "01:01")) == 60
    first = next(piece for piece in build.iter_runs("01:00", "01:01", running=True) if len(piece))
    assert len(first) <= 100_000
    assert first.end[0].isoformat() == "2027-03-01T01:00:01+00:00"


def test_runs_that_never_start_count_towards_the_limit_on_one_table(work, monkeypatch):
    build = work.table("name,schedule,needs\na,@hourly,db=2", "[pools]\ndb = 1").build("day")
    monkeypatch.setattr("slicecast.api.build.MAX_ROWS", 23)
    with pytest.raises(slicecast.SlicecastError, match="24 runs are more than the limit"):
        build.runs()


@pytest.mark.parametrize(("paper", "points"), [("a4", (595, 842)), ("letter", (612, 792))])
def test_the_paper_of_a_report_and_of_a_study(work, paper, points):
    project = work.table(
        "name,schedule\na,@daily", '[[scenarios.s.rules]]\nkind = "skip"', forecast=f'paper = "{paper}"'
    )
    for result in (project.build("day"), project.whatif("day", "s")):
        box = PdfReader(result.report("a.pdf")).pages[0].mediabox
        assert (round(box.width), round(box.height)) == points
