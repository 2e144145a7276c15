import tomllib

import pytest

from slicecast import InputError
from slicecast.model.limits import MAX_TEXT_BYTES
from slicecast.sources.toml import Document


def test_captures_defaults_and_overrides_in_order(work):
    for host in ("db1", "web1"):
        work.write(f"hosts/{host}/cron.d/ops", "0 2 * * * root /opt/backup.sh\n")
    work.write("teams/red/jobs.csv", "name,schedule,host,duration\nown,@daily,x,5m\nblank,@daily,,\n")
    jobs = work.project("""
        [[sources]]
        path = "hosts/{host}/cron.d"
        defaults = { timezone = "Asia/Tokyo", host = "loses" }
        [[sources]]
        path = "teams/{team}/*.csv"
        defaults = { host = "default", duration = "2m", labels = { tier = 1 } }
        [[overrides]]
        where = { name = "*/backup.sh" }
        set = { duration = "25m", pinned = true }
        [[overrides]]
        where = { host = "db*", pinned = true }
        set = { duration = "1h", schedule = ["0 3 * * *", "0 4 * * *"] }
    """).jobs()
    assert jobs[["name", "host", "timezone", "duration_seconds", "team", "tier"]].fillna("").to_numpy().tolist() == [
        ["db1/backup.sh", "db1", "Asia/Tokyo", 3600, "", ""],
        ["web1/backup.sh", "web1", "Asia/Tokyo", 1500, "", ""],
        ["red/own", "x", "UTC", 300, "red", "1"],
        ["red/blank", "default", "UTC", 120, "red", "1"],
    ]
    assert jobs.schedule[0] == "0 3 * * *; 0 4 * * *"


def test_a_folder_gives_its_jobs_and_counts_the_rest(work):
    work.write("a.csv", "name,schedule\na,@daily\n")
    work.write("a.csv.bak", "name,schedule\na,@daily\n")
    work.write("deep/b.toml", '[[jobs]]\nname = "b"\nat = 2027-03-01T10:00:00\n')
    work.write("deep/alice", "@daily c.sh\n")
    work.write("runs.csv", "job,start,end\na,1,2\n")
    work.write("README.md", "# Notes\nThe schedule, at a glance:\n\n0 2 * * * d.sh\nis nightly.\n")
    work.write("logo.png", b"\x89PNG\0\xff")
    work.write(".git/x.csv", "name,schedule\nhidden,@daily\n")
    project = work.project('[[sources]]\npath = "."\n[[sources]]\npath = "a.csv"')
    assert sorted(project.build("day").runs().job) == ["a", "b", "c.sh"]
    passed = {finding.problem.file for finding in project.check() if finding.kind == "passed-over"}
    assert passed >= {"a.csv.bak", "runs.csv", "README.md", "logo.png"}

    # What the project itself writes into that folder does not make its build stale.
    project.stored("day").report()
    assert not project.forecasts().stale[0]


@pytest.mark.parametrize("path", ["missing.csv", "none/*.csv", "empty"])
def test_a_source_that_matches_nothing_is_an_error_even_when_skipping(work, path):
    work.write("empty/notes.txt", "nothing here")
    project = work.table("name,schedule\na,@daily", f'[[sources]]\npath = "{path}"\non_error = "skip"')
    with pytest.raises(InputError, match=r"slicecast\.toml:5: .* matches no file"):
        project.build("day", keep_going=True)


def test_a_project_with_nothing_to_forecast_gives_the_reasons(work):
    with pytest.raises(InputError, match=r"1 job \(runs at boot.*1 job \(disabled\)"):
        work.table("name,schedule,enabled\na,@reboot,\nb,@daily,no\n").build("day")


def test_a_job_that_never_fires_is_no_error(work):
    assert work.table("name,schedule\na,0 0 31 2 *\n").build("day").verdict == "Nothing runs in this window."


def test_a_file_past_the_limit_is_refused_unread(work):
    with work.write("crontab", "").open("wb") as stream:
        stream.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="limit of 64 MB"):
        work.project('[[sources]]\npath = "crontab"').build("day")


def test_mistakes_in_the_project_file_and_its_sources_come_together(work):
    work.write("jobs.csv", "name,schedule\na,61 * * * *\n")
    work.write(
        "slicecast.toml",
        """\
        timezone = "Europe/Pariss"
        day_strat = "06:00"
        [[sources]]
        path = "jobs.csv"
        [[overrides]]
        where = { name = "a" }
        set = { duraton = "5m" }
        [[jobs]]
        name = "b"
        schedule = "@daily"
        duration = 30
        [[jobs]]
        name = "c"
        schedule = "0 25 * * *"
        [forecasts.daily]
        slice = "7m"
        exclude_system = "no"
    """,
    )
    with pytest.raises(InputError) as caught:
        work.load()
    found = {problem.line: problem.message for problem in caught.value.problems if problem.file.endswith(".toml")}
    expected = {
        1: "'Europe/Paris'",
        2: "'day_start'",
        7: "'duration'",
        11: "no unit",
        14: "hour '25'",
        16: "'7m'",
        17: "true or false",
    }
    assert found.keys() == expected.keys()
    assert all(words in found[line] for line, words in expected.items())
    assert caught.value.problems[0].place == "jobs.csv:2"


@pytest.mark.parametrize("text", ["a = 5m", "a = " + "[" * 5000, "a = " + "9" * 5000])
def test_broken_toml_gets_a_message(work, text):
    work.write("slicecast.toml", text)
    assert "slicecast.toml" in work.run("build", status=1).stderr


def test_the_line_of_each_toml_key():
    text = '''\
a = """
[[jobs]]
x = 1""" # [not.a.header]
"b.c".d = [ 1.5, # ]
  { e = 'f}', g = [2027-03-01 10:00:00] },
]
[[jobs]]
name = ""
[jobs.labels]
k = 1
[[jobs]]

name = "\\""
'''
    assert tomllib.loads(text)["jobs"][1] == {"name": '"'}
    lines = {
        ("a",): 1,
        ("b.c", "d", 0): 4,
        ("b.c", "d", 1, "g"): 5,
        ("jobs", 0, "labels", "k"): 10,
        ("jobs", 1): 11,
        ("jobs", 1, "name"): 13,
        ("jobs", 1, "absent"): 11,
    }
    assert {path: Document("x", text).place(path)[1] for path in lines} == lines
