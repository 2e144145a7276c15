"""The HTML report in a real browser."""

import random

import numpy as np
import pytest

from slicecast.analysis import members
from slicecast.report import live
from tests.report.test_page import JOBS


@pytest.fixture
def report(work):
    return work.table(JOBS + "    e,@reboot,,billing\n", forecast="limits = { peak_running = 2 }").build("day").report()


def rows(page, selector):
    return [row.split("\t") for row in page.locator(f"{selector} tbody tr").all_inner_texts()]


def point(page, section, across, down=0.5):
    plot = page.locator(f"{section} .plot:visible")
    box = plot.bounding_box()
    plot.hover(position={"x": box["width"] * across, "y": box["height"] * down})
    return plot


@pytest.mark.parametrize("width", [1100, 360])
def test_hover_click_and_switch(report, visit, width):
    page = visit(report, width)
    for kind, place in (("Bars", (2.5 / 24, 0.5)), ("Lines", (2.5 / 24, 0.5)), ("Horizontal", (0.5, 2.5 / 24))):
        page.get_by_text(kind, exact=True).click()
        tip = " ".join(point(page, "#starts", *place).locator(".tip").inner_text().split())
        assert tip == "2027-03-01 02:00 Starts 3 Peak running, over the limit 3 Busy 2h10m billing 2 search 1"
        page.mouse.down()
        page.mouse.up()
        assert rows(page, "#starts .panel") == [
            ["b", "billing", "2027-03-01 02:00", "1", "1h"],
            ["c", "search", "2027-03-01 02:20", "1", "1h"],
            ["a", "billing", "2027-03-01 02:00", "1", "30m"],
        ]
        page.locator("#starts .panel button").click()
        assert page.locator("#starts .panel").is_hidden()

    # The running chart lists what is under way, even if it began in an earlier slice.
    point(page, "#running", 3.5 / 24)
    page.mouse.down()
    page.mouse.up()
    assert rows(page, "#running .panel") == [["c", "search", "2027-03-01 02:20", "1", "1h"]]
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_cursor_lies_on_the_bar_that_it_tells_of(report, visit):
    page = visit(report)
    cursor = point(page, "#starts", 2.5 / 24).locator(".cursor").bounding_box()
    label = page.locator("#starts .drawing:visible text[style*='700']").bounding_box()
    assert cursor["x"] + cursor["width"] / 2 == pytest.approx(label["x"] + label["width"] / 2, abs=1.5)


def test_the_keyboard_does_the_same(report, visit):
    page = visit(report)
    page.locator("#starts .plot:visible").focus()
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert len(rows(page, "#starts .panel")) == 3


def test_search(report, visit):
    page = visit(report)
    page.get_by_role("searchbox").fill("SEARCH 14")
    assert rows(page, "#jobs") == [["d", "0 14 * * 3", "search", "10m", "0"]]
    page.get_by_role("searchbox").fill("reboot")
    assert rows(page, "#jobs")[0][-1] == "not forecast"


def test_without_scripts_charts_still_show_and_switch(report, visit):
    page = visit(report, scripts=False)
    assert page.locator("svg:visible").count() == 2
    assert page.get_by_role("searchbox").is_hidden()
    page.get_by_text("Lines", exact=True).click()
    assert page.locator("#starts figure:visible").get_attribute("data-kind") == "line"


def test_a_large_estate_is_cut_and_names_the_command_for_the_rest(work, visit, monkeypatch):
    monkeypatch.setattr(live, "_MOST_JOB_BYTES", 3000)
    table = "name,schedule,duration\n" + "".join(f"job-{n},0 2 * * *,{n}s\n" for n in range(1000))
    page = visit(work.table(table).build("day").report())
    point(page, "#starts", 2.5 / 24)
    page.mouse.down()
    page.mouse.up()
    listed = rows(page, "#starts .panel")
    assert listed[0][0] == "job-999"
    assert f"{1000 - len(listed)} more runs" in page.locator("#starts .panel").inner_text()
    assert "shortest jobs are not in this file" in page.locator("#jobs").inner_text()
    command = page.locator("#starts .panel code").inner_text().split()
    assert len(work.json(*command[1:])) == 1000


@pytest.mark.parametrize("most", [3, 100])
def test_first_members_equal_the_listed_runs(work, monkeypatch, most):
    monkeypatch.setattr(members, "_PAIRS_AT_ONCE", 200)
    rng = random.Random(most)
    table = "".join(
        f"{n},{rng.choice(['*/20', 5])} {rng.choice(['*', 2, '*/5'])} * * *,{rng.randrange(9000)}s\n" for n in range(40)
    )
    build = work.table("name,schedule,duration\n" + table, head='timezone = "Europe/Paris"').build(
        "day", start="2027-03-28"
    )
    cuts, order = build.outlook.slices.cuts, np.array(rng.sample(range(40), 40))
    frames = members.Frames(cuts[:-1], cuts[1:], 0 * cuts[1:], build.slices.starts.to_numpy())
    found = members.first_members(build.outlook.runs, order, frames, most)
    for frame, (start, end) in enumerate(zip(build.slices.start, build.slices.end, strict=True)):
        starts = build.runs(start, end).groupby("job").start
        expected = [
            (job, starts.size()[str(job)], starts.min()[str(job)].timestamp())
            for job in order
            if str(job) in starts.groups
        ]
        kept = found.frame == frame
        assert (
            list(zip(order[found.place[kept]], found.runs[kept], found.first_start[kept], strict=True))
            == expected[:most]
        )
