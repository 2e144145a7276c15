"""No command line or secret is stored or shown, whether its line is valid or not."""

import sqlite3
from compression import zstd
from contextlib import closing

import pytest

SECRET = "hunter2x"
CRONTAB = f"""\
PGPASSWORD={SECRET}
0 1 * * * mysqldump -p{SECRET} shop
0 2 * * * TOKEN={SECRET} env KEY={SECRET} sudo -p {SECRET} tool {SECRET}
0 3 * * * curl https://user:{SECRET}@example.com/hook/{SECRET}
0 4 * * * node --token {SECRET} app.js
0 5 * * * python -c "login('{SECRET}')"
0 6 * * * echo {SECRET} | login
0 7 * * * sh -c 'tool "{SECRET}'
0 8 * * * python manage.py --password {SECRET}
0 9 * * * "tool --key /{SECRET}"
0 9 * * * $(cat /etc/tool) {SECRET}
0 9 * * * cd /x%a;{SECRET}
0 9 * * * node --token {SECRET}.js app.js
0 9 * * * console {SECRET}
* * * * PGPASSWORD={SECRET} psql
* * * login {SECRET}
61 * * * * login {SECRET}
@nightly login {SECRET}
{SECRET} --continued
"""
TABLE = f"""\
name,schedule,Command,Arguments,env_vars,API Key,dbPassword,what,description,labels
a,@daily,tool {SECRET},{SECRET},A={SECRET},{SECRET},{SECRET},\
tool -p {SECRET},see db://u:{SECRET}@h and token={SECRET},"api_key={SECRET}"
b,0 0 * * * login {SECRET}
c,@daily login {SECRET}
d,0 6,18 * * *,tool {SECRET},,,,,,,{SECRET}
e,0 0 * * * cd /x; login {SECRET}
f,0 0 * * *; PASS={SECRET}
g,login {SECRET} a b c
"""
CELLS = f"""\
task,schedule,command,duration,program,details,server,description,login
/opt/backup.sh --password {SECRET},@daily,,,/opt/sync {SECRET},DB_PASS={SECRET},db://u:{SECRET}@h/x,\
mysqldump -u root -p{SECRET},sqlplus scott/{SECRET}@orcl
slipped,@daily,a.sh --users a,{SECRET}
"""
TOML = f"""\
[[jobs]]
name = "a"
schedule = "@daily"
labels = {{ db_password = "{SECRET}", command = "mysql -p{SECRET}" }}
[[jobs]]
command = "login {SECRET}"
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [("crontab", CRONTAB), ("jobs.csv", TABLE), ("jobs.csv", CELLS), ("jobs.toml", TOML)],
    ids=["crontab", "table", "cells", "toml"],
)
def test_no_output_and_no_stored_byte_holds_the_secret(work, name, text):
    work.write(name, text)
    work.project(f'[[sources]]\npath = "{name}"')
    outputs = [work.run("build", status=1).output, work.run("check", status=1).output]
    assert f"{name}:" in outputs[0]
    outputs += [
        work.run(*command.split()).output
        for command in (
            "build --keep-going",
            "jobs --keep-going --format json",
            "runs day --format csv",
            "report day",
        )
    ]
    outputs.append((work.folder / "reports/day.html").read_text())
    outputs.append((work.folder / "slicecast.db").read_text("latin-1"))
    with closing(sqlite3.connect("slicecast.db")) as store:
        outputs += [zstd.decompress(data).decode("latin-1") for (data,) in store.execute("SELECT data FROM columns")]
    assert [line for output in outputs for line in output.splitlines() if SECRET in line.lower()] == []
