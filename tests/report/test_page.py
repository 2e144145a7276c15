import html
import re
import subprocess
import sys

import pytest
from pypdf import PdfReader

from slicecast.report.series import chart_data, heat_map

JOBS = """\
    name,schedule,duration,application
    a,0 2 * * *,30m,billing
    b,0 2 * * *,1h,billing
    c,20 2 * * *,1h,search
    d,0 14 * * 3,10m,search
"""


def text_of(path):
    page = re.sub(r"(?s)<(style|script).*?</\1>", "", path.read_text())
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


@pytest.mark.parametrize(
    ("limits", "status", "sentence"),
    [
        ("", "unjudged", "Peak of 3 running at Mon 02:20; 2 of them are billing."),
        (
            "peak_running = 3",
            "clear",
            "Peak of 3 running at Mon 02:20, within the limit of 3; 2 of them are billing.",
        ),
        (
            "peak_running = 2",
            "over",
            "Peak of 3 running at Mon 02:20, over the limit of 2; 2 of them are billing.",
        ),
        (
            "starts = 2",
            "over",
            "3 starts in the hour from Mon 02:00, over the limit of 2; 2 of them are billing. Peak",
        ),
        (
            "busy_seconds = 60",
            "over",
            "7,800 busy seconds in the hour from Mon 02:00, over the limit of 60. Peak",
        ),
    ],
)
def test_verdicts(work, limits, status, sentence):
    verdict = work.table(JOBS, forecast=f"limits = {{ {limits} }}").build("day").outlook.verdict
    assert verdict.status == status
    assert verdict.sentence.startswith(sentence)


def test_html_and_pdf_say_the_same_in_the_same_order(work):
    build = work.table(JOBS + "    e,@reboot\n", forecast='limits = { peak_running = 2 }\npaper = "letter"').build(
        "day", duration="7d"
    )
    parts = [
        build.verdict,
        "Peak starts",
        "Starts per hour",
        "limit 2",
        "Day by hour",
        "Running at the peak",
        "Busiest slices",
        "Not forecast: 1 job",
        "slicecast 0.",
    ]
    for text in (text_of(build.report()), pdf_text(build.report(format="pdf"))):
        places = [text.index(part) for part in parts]
        assert places == sorted(places)
    pages = PdfReader("reports/day.pdf").pages
    assert f"Page 1 of {len(pages)}" in pages[0].extract_text()
    assert (pages[0].mediabox.width, pages[0].mediabox.height) == (612, 792)
    assert not any(page.images for page in pages)


def test_sections_with_nothing_to_say_are_absent(work):
    text = text_of(work.table(JOBS).build("day").report())
    assert not any(title in text for title in ("Day by hour", "Assumed or left out", "Clock changes"))
    text = text_of(work.load().build("day", start="2027-03-01 10:00", duration="1h").report())
    assert "Nothing runs" in text
    assert "Busiest" not in text


def test_the_page_is_one_file_with_unique_ids_and_is_reproducible(work):
    work.table(JOBS).build("day")
    first, second = (work.load().stored("day").report().read_text() for _ in range(2))
    assert first == second
    assert not re.search(r"""(?:src|href)=["'](?!#|data:)|url\((?!#)|@import""", first)
    ids = re.findall(r' id="([^"]*)"', first)
    assert len(ids) == len(set(ids))


def test_merged_bars_keep_the_peak_and_stack_up_to_it(work):
    build = work.table(JOBS).build("day", slice="1m", duration="7d")
    data = chart_data(build.outlook)
    assert data.starts.values.sum(axis=0).max() == 2
    at_peak = data.running.values[:, data.running.values.sum(axis=0).argmax()]
    assert dict(zip(data.groups.names, at_peak, strict=True)) == {"billing": 2, "search": 1}
    assert "highest of 30" in text_of(build.report())


def test_lesser_groups_are_pooled(work):
    rows = "".join(f"{group}-{n},@daily,g{group}\n" for group in range(10) for n in range(group + 1))
    data = chart_data(work.table("name,schedule,team\n" + rows, forecast='group_by = "team"').build("day").outlook)
    assert dict(zip(data.groups.names, data.starts.values[:, 0], strict=True)) == {
        **{f"g{group}": group + 1 for group in range(4, 10)},
        "4 others": 10,
    }


@pytest.mark.parametrize("size", ["15m", "1d"])
def test_the_heat_map_is_by_hour_whatever_the_slice(work, size):
    heat = heat_map(work.table(JOBS).build("day", slice=size, duration="3d").outlook)
    assert heat.days == ["Mon 1 Mar", "Tue 2 Mar", "Wed 3 Mar"]
    assert [{hour: peak for hour, peak in enumerate(row) if peak} for row in heat.peaks] == [{2: 3, 3: 1}] * 2 + [
        {2: 3, 3: 1, 14: 1}
    ]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("", "2027-03-01 00:00"),
        ('date_format = "medium"', "1 Mar 2027 00:00"),
        ('date_format = "long"', "1 March 2027 00:00"),
        ('date_format = "full"', "Monday, 1 March 2027 00:00"),
        ('date_format = "full"\nlocale = "de"', "Montag, 1. März 2027 00:00"),
        ('locale = "en-US"', "3/1/27 12:00 AM"),
    ],
)
def test_date_formats(work, keys, words):
    assert f"{words} to " in text_of(work.table(JOBS, forecast=keys).build("day").report())


def test_clock_changes_and_the_jobs_that_they_hit(work):
    build = work.table(JOBS, head='timezone = "Europe/Berlin"').build("day", start="2027-03-28")
    text = text_of(build.report())
    assert "The clocks go forward 1h in Europe/Berlin, at 2027-03-28 03:00" in text
    assert "moves runs of 3 jobs. a · b · c" in text


@pytest.mark.parametrize(
    ("size", "duration"),
    [
        ("1m", "1m"),
        ("1m", "3h"),
        ("10m", "2d"),
        ("1h", "2mo"),
        ("1d", "1h"),
        ("1d", "10y"),
        ("1w", "1y"),
        ("1mo", "1d"),
        ("1mo", "10y"),
    ],
)
def test_any_window_draws(work, size, duration):
    build = work.table(JOBS).build("day", start="2027-03-01 02:00", slice=size, duration=duration)
    page = build.report(chart="horizontal-bar").read_text()
    assert f">{build.slices.starts.max():,}</text>" in page


def test_without_pango_html_works_and_pdf_says_what_to_install(work):
    program = """
import cffi
def dlopen(self, name, *flags):
    raise OSError(f"cannot load library {name!r}")
cffi.FFI.dlopen = dlopen
from slicecast.cli.main import main
main()
"""

    def run(*arguments):
        return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=False)

    demo, pdf = run("demo", "."), run("report", "daily", "--format", "pdf")
    assert (demo.returncode, pdf.returncode, pdf.stdout) == (0, 1, "")
    assert all("apt install libpango" in result.stderr and "Traceback" not in result.stderr for result in (demo, pdf))
    assert {path.suffix for path in (work.folder / "reports").iterdir()} == {".html"}


def test_the_report_command_takes_a_chart_and_a_date_format(work, visit):
    work.table(JOBS).build("day")
    work.run("report", "day", "--output", "plain.html")
    work.run("report", "day", "--output", "own.html", "--chart", "line", "--date-format", "full")
    pages = [work.folder / name for name in ("plain.html", "own.html")]
    assert ["Monday, 1 March 2027" in text_of(page) for page in pages] == [False, True]
    assert [visit(page).locator("input:checked").get_attribute("value") for page in pages] == ["bar", "line"]


def test_the_verdict_names_a_program_that_runs_on_every_host(work):
    for host in range(8):
        work.write(f"h{host}.cron", f"0 0 * * * logrotate\n0 0 * * * own-{host}.sh\n")
    verdict = work.project('[[sources]]\npath = "{host}.cron"').build("day").verdict
    assert verdict == "Peak of 16 running at Mon 00:00; 8 of them are logrotate."
