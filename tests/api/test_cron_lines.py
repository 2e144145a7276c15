"""`crontab --install` against a stand-in for the crontab command. The real one is never on the PATH here."""

import re
import sys
from pathlib import Path

import pytest

import slicecast

STAND_IN = """#!/bin/sh
table="${0%/*}/table"
[ -e "$table.locked" ] && { echo "crontab: Permission denied" >&2; exit 1; }
if [ "$1" = -l ]; then
  [ -e "$table" ] || { echo "no crontab for you" >&2; exit 1; }
  exec /bin/cat "$table"
fi
exec /bin/cat > "$table"
"""
EMAIL = '[email]\nhost = "smtp.invalid"\nfrom = "s@example.com"'


@pytest.fixture
def table(work, monkeypatch):
    work.write("bin/crontab", STAND_IN).chmod(0o755)
    monkeypatch.setenv("PATH", str(work.folder / "bin"))
    return work.folder / "bin/table"


def mailed(work, schedule="0 6 * * *"):
    work.table("name,schedule\na,@daily", EMAIL, forecast=f'email_to = "a@example.com"\nemail_schedule = "{schedule}"')


def test_install_is_idempotent_and_keeps_every_other_line(work, table):
    mailed(work)
    work.run("crontab", "--install")
    assert table.read_text() == work.run("crontab").stdout
    assert "already" in work.run("crontab", "--install").stdout

    before, after = b"# caf\xe9\r\nMAILTO=x\n\n", b"0 1 * * * slicecast purge # slicecast 000000000000\n@daily last"
    table.write_bytes(before + table.read_bytes() + after)
    mailed(work, "30 7 * * 1-5")
    for _ in range(2):
        work.run("crontab", "--install")
        assert table.read_bytes() == before + work.run("crontab").stdout_bytes + after + b"\n"


def test_the_lines_stay_on_the_machines_clock(work, table):
    mailed(work)
    table.write_text("CRON_TZ=Asia/Tokyo\n@daily other\n")
    work.run("crontab", "--install")
    assert table.read_text() == work.run("crontab").stdout + "CRON_TZ=Asia/Tokyo\n@daily other\n"


def test_a_crontab_that_cannot_be_read_is_not_written(work, table):
    mailed(work)
    table.write_text("@daily other\n")
    work.write("bin/table.locked", "")
    assert "could not be read" in work.run("crontab", "--install", status=1).stderr
    assert table.read_text() == "@daily other\n"
    (work.folder / "bin/crontab").unlink()
    assert "no `crontab` command" in work.run("crontab", "--install", status=1).stderr


def test_what_cron_could_not_do_is_refused(work):
    with pytest.raises(slicecast.InputError, match="cron does not understand"):
        mailed(work, "0 6 L * *")
    work.table("name,schedule\na,@daily", forecast='email_schedule = "@daily"')
    assert "needs `email_to`" in work.run("crontab", status=1).stderr


def test_the_shipped_lines_are_the_examples(work):
    path = slicecast.demo(work.folder)
    printed = "\n".join(slicecast.load(path).cron_lines())
    printed = printed.replace(sys.executable, "/opt/slicecast/bin/python").replace(
        f"'{path.resolve()}'", "/srv/larkspur/slicecast.toml"
    )
    shipped = (Path(__file__).parents[2] / "configs/crontab.example").read_text()
    assert re.findall(r"(?m)^(\d.*) #", shipped) == re.findall(r"(?m)^(\d.*) #", printed)
