import json
import shutil
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

import slicecast
from slicecast.cli.main import cli

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

NOW = "2027-03-01T00:00:00Z"  # a Monday
SHARED = Path(__file__).parents[2] / "shared"
DAY_FORECAST = '[forecasts.day]\nstart = "2027-03-01"\n'


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public samples and recorded fire times are not beside this checkout")
    return SHARED


class Workspace:
    """An empty folder to work in as a user would."""

    def __init__(self, folder):
        self.folder = folder
        self.notices = []

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def project(self, text="", *, head='timezone = "UTC"', forecast=""):
        """A project file with the forecast `day`."""
        self.write("slicecast.toml", f"{head}\n{textwrap.dedent(text)}\n{DAY_FORECAST}{forecast}\n")
        return self.load()

    def table(self, content, source="", **options):
        self.write("jobs.csv", content)
        return self.project(f'[[sources]]\npath = "jobs.csv"\n{source}', **options)

    def crontab(self, content, source="", name="crontab", **options):
        self.write(name, content)
        return self.project(f'[[sources]]\npath = "{name}"\n{source}', **options)

    def load(self, now=NOW):
        return slicecast.load(self.folder / "slicecast.toml", now=now, notify=self.notices.append)

    def run(self, *arguments, status=0, now=NOW, **options):
        result = CliRunner().invoke(cli, ["--now", now, *map(str, arguments)], catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--format", "json", **options).stdout)


@pytest.fixture
def work(tmp_path, monkeypatch):
    folder = tmp_path / "a project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    for variable in ("SLICECAST_CONFIG", "SLICECAST_NOW", "NO_COLOR"):
        monkeypatch.delenv(variable, raising=False)
    return Workspace(folder)


@pytest.fixture
def fires(work):
    """The UTC start times of one job in [start, end)."""

    def fire_times(schedule, start, end, zone="UTC", keys=""):
        project = work.project(f'[[jobs]]\nname = "a"\nschedule = {json.dumps(schedule)}\ntimezone = "{zone}"\n{keys}')
        runs = project.build("day", start=start, end=end, slice="1d").runs()
        return runs["start"].dt.strftime("%Y-%m-%dT%H:%M:%SZ").tolist()

    return fire_times


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a report with no network, and fails the test on any error in the page."""
    errors, contexts = [], []

    def open_page(path, width=1100, *, scripts=True):
        contexts.append(
            browser.new_context(viewport={"width": width, "height": 1400}, java_script_enabled=scripts, offline=True)
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", errors.append)
        page.on("dialog", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(path.absolute().as_uri())
        if scripts:
            page.wait_for_selector("body.live")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
