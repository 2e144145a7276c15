"""Public schedule files, where they lie beside the checkout."""

import csv
import re
from datetime import UTC, datetime

import yaml

import slicecast
from tests import oracle
from tests.conftest import NOW

START = int(datetime(2027, 3, 1, tzinfo=UTC).timestamp())


def preview(path, **settings):
    return slicecast.preview(path, now=NOW, timezone="UTC", start="today", **settings)


def test_prow_has_no_invented_midnight_peak(shared, tmp_path):
    build = preview(shared / "samples/estate/k8s-prow-periodics.csv")
    starts = build.slices.starts
    assert starts.max() < 1.2 * starts.median()
    assert build.slices.peak_running[0] < 60
    page = build.report(tmp_path / "prow.html").read_text()
    assert "Assumed start time for 930 jobs" in page
    assert "Assumed duration of 1m for 1,335 jobs" in page


def test_the_gov_uk_table_equals_the_oracle(shared):
    path = shared / "samples/estate/govuk-production-cronjobs.csv"
    rows = [row for row in csv.DictReader(path.read_text().splitlines()) if row["suspend"] == "false"]
    expected = sum(len(oracle.cron_fires(r["schedule"], r["timezone"] or "UTC", START, START + 86_400)) for r in rows)
    assert preview(path).slices.starts.sum() == expected


def test_every_crontab_gives_a_job_for_each_line(shared, work):
    for path in sorted((shared / "samples/crontab").iterdir()):
        broken = path.name.startswith("omicron")
        result = work.run("preview", path, "-o", "report.html", status=int(broken))
        if broken:
            assert f"{path.name}:26: schedule '*/3 * * * root'" in result.stderr
        else:
            lines = len(re.findall(r"(?m)^[\d*]", path.read_text()))
            assert f" {lines} jobs," in " ".join(result.stdout.split())


def test_every_cron_job_and_patch(shared, work):
    folder = shared / "samples/kubernetes"
    jobs = work.project(f'[[sources]]\npath = "{folder}"').jobs()
    expected = {}
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        for document in filter(None, yaml.safe_load_all(path.read_text())):
            for each in document.get("items", [document]):
                expected.setdefault(str(path), []).append(
                    (each["spec"].get("schedule", ""), each["spec"].get("timeZone", "UTC"))
                )
    found = jobs.fillna({"schedule": ""}).groupby("file")[["schedule", "timezone"]]
    assert {file: list(map(tuple, rows.to_numpy())) for file, rows in found} == expected
    assert jobs.not_forecast.str.contains("patch").sum() == 20
    assert jobs.set_index("name").needs["exporter"] == "cpu=12, memory=100"


def test_every_timer(shared, work):
    folder = shared / "samples/systemd"
    project = work.project(f'[[sources]]\npath = "{folder}"')
    jobs = project.jobs().set_index("name")
    assert len(jobs) == len(list(folder.iterdir()))
    assert jobs.not_forecast.dropna().index.tolist() == ["mkpkg@"]
    intervals = [path.stem for path in folder.iterdir() if "OnCalendar" not in path.read_text()]
    assert sorted(jobs.index[jobs.schedule.str.startswith("@every")]) == sorted(intervals)
    starts = project.build("day").runs().groupby("job").size()
    assert starts[
        ["archive-index", "bumpbuddy", "packagelist", "archweb-planet", "archwiki-question-updater"]
    ].tolist() == [24, 8, 1440, 24, 1]
