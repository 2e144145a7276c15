import re
import sqlite3
from contextlib import closing
from pathlib import Path

import click
import pytest

import slicecast
from slicecast.api.project_file import Settings
from slicecast.api.scenarios import Scenario
from slicecast.api.site_settings import ServiceSettings
from slicecast.api.unattended_settings import Email, MailedForecast
from slicecast.cli.main import cli
from slicecast.model.keys import JOB_KEYS
from slicecast.model.rules import KINDS
from slicecast.sources.calendars import CalendarSettings
from slicecast.sources.history_table import HistorySettings
from slicecast.sources.settings import Source

ROOT = Path(__file__).parents[1]
EMAIL_KEYS = [field.alias or name for name, field in Email.model_fields.items()]
RULE_KEYS = [*KINDS, *(field.alias or name for rule in KINDS.values() for name, field in rule.model_fields.items())]
MANUAL = "\n".join(path.read_text() for path in sorted(ROOT.glob("docs/*.md")))


def block(page, language):
    return re.search(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text())[1]


@pytest.mark.parametrize(
    "keys",
    [
        Settings.model_fields,
        MailedForecast.model_fields,
        Source.model_fields,
        JOB_KEYS,
        EMAIL_KEYS,
        CalendarSettings.model_fields,
        HistorySettings.model_fields,
        ServiceSettings.model_fields,
        Scenario.model_fields,
        RULE_KEYS,
    ],
)
def test_every_key_is_documented(keys):
    assert [key for key in keys if not re.search(rf"`{key}(`| =)", MANUAL)] == []


def test_every_command_and_option_is_documented():
    options = [p.opts[0] for c in (cli, *cli.commands.values()) for p in c.params if isinstance(p, click.Option)]
    assert [word for word in (*cli.commands, *options) if not re.search(rf"`{word}[ `]", MANUAL)] == ["--version"]


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r'(?:\]\(|src=")([^)#"]+)', page.read_text()):
            assert (page.parent / target).exists(), (page, target)


def test_the_examples_work(work):
    work.write("jobs.csv", block("README.md", "csv"))
    assert "2 jobs" in work.run("preview", "jobs.csv").stdout

    work.write("hosts/db1/cron.d/ops", "0 2 * * * root backup.sh\n")
    work.write("slicecast.toml", block("docs/project-file.md", "toml"))
    assert work.load().jobs().duration_seconds.tolist() == [1500, 2400]

    calendars = work.project(block("docs/calendars.md", "toml")).build("day", start="2027-05-01", duration="1mo")
    assert calendars.runs().start.dt.day.tolist() == [14, 28]

    assert (
        work.project(block("docs/simulation.md", "toml")).build("day").services.slack_seconds.tolist() == [15_600] * 2
    )

    names = {}
    exec(block("docs/python.md", "python"), names)
    assert set(names["on_databases"].host) == {"db1", "db2"}
    assert names["build"].why("ledger-report").cause in MANUAL
    with closing(sqlite3.connect("example/slicecast.db")) as store:
        assert [row[1] for row in store.execute(block("docs/store.md", "sql"))] == names["build"].slices.starts.tolist()


def test_the_stories_show_the_examples_real_output(work, monkeypatch):
    page, project = (ROOT / "docs/what-if.md").read_text(), slicecast.demo(".")
    project.write_text("\n".join([project.read_text(), *re.findall(r"(?s)```toml\n(.*?)```", page)]))
    monkeypatch.setenv("COLUMNS", "120")
    steps = [
        step for session in re.findall(r"(?s)```console\n(.*?)```", page) for step in session.split("$ slicecast ")[1:]
    ]
    assert len(steps) == 6
    for command, _, shown in (step.partition("\n") for step in steps):
        printed = work.run(*command.split(), now="2027-03-02 12:00").stdout
        assert re.fullmatch("(?s:.*)".join(map(re.escape, shown.split("...\n"))), printed), printed


def test_the_rules_example_works(work):
    site = 'pools.db = 4\ncalendars.bank.weekdays = "sun"\n'
    site += 'jobs = [{ name = "a", at = 2027-03-07T13:00:00, host = "db1", needs = "db=3" }]\n'
    found = work.project(site + block("docs/rules.md", "toml")).whatif("day", "upgrade", start="2027-03-07")
    assert found.after.runs().start.dt.hour.tolist() == [18]
