import pytest

from slicecast import InputError
from slicecast.sources.commands import Command, read_command


@pytest.mark.parametrize(
    ("text", "command"),
    {
        "/opt/backup.sh --all >/dev/null 2>&1": Command("backup.sh"),
        "cd /srv; A=1 B='x y' nice -n 5 timeout -k 5 60 sudo -u app python3 -u job.py x": Command("job.py"),
        "cd /app && python manage.py send_digest --to x": Command("manage.py send_digest"),
        "/bin/bash -l -c 'cd /app && bundle exec rake db:clean'": Command("rake db:clean"),
        "php /var/www/artisan schedule:run": Command("artisan schedule:run"),
        "python -m app.clean": Command("app.clean"),
        "java -Xmx1g -jar /opt/etl.jar": Command("etl.jar"),
        "flock -n /run/x.lock job.sh": Command("job.sh", overlap="skip"),
        "flock -w 60 /run/x.lock -c 'job.sh -n'": Command("job.sh", overlap="queue"),
        "sleep 40; job.sh; sleep 5": Command("job.sh", delay=40),
        "sleep 2m && job.sh": Command("job.sh", delay=120),
        "sleep 9 & job.sh": Command("job.sh"),
        "sleep $((RANDOM \\% 300)); job.sh": Command("job.sh", jitter=300),
        "perl -e 'sleep int(rand(43200))' && certbot -q renew": Command("certbot", jitter=43_200),
        "test -x /usr/sbin/anacron || { cd / && run-parts --report /etc/cron.daily; }": Command(
            "cron.daily", system=True
        ),
        "test -e /run/systemd/system || scrub": Command("scrub", yields_to_systemd=True),
        "test -x /a -a \\! -d /run/systemd/system && scrub": Command("scrub", yields_to_systemd=True),
        "if [ ! -d /run/systemd/system ]; then scrub; fi": Command("scrub", yields_to_systemd=True),
        "[ -d /run/systemd/system ] && systemctl start x": Command("systemctl"),
        '[ "$(date +\\%u)" = 1 ] && report.sh': Command("report.sh", conditional=True),
        "sleep $((RANDOM \\% 30 * 60)); job.sh": Command("job.sh", jitter=1800),
        "sleep $((3600 + RANDOM \\% 60)); job.sh": Command("job.sh", delay=3600, jitter=60),
        "sleep $[RANDOM\\%9]m; job.sh": Command("job.sh", jitter=540),
        "sleep $(shuf -i 600-900 -n 1); job.sh": Command("job.sh", delay=600, jitter=300),
        "sleep $((RANDOM / 7)); job.sh": Command("job.sh", conditional=True),
        "python3 -c 'import random, time; time.sleep(random.random() * 3600)' && certbot": Command(
            "certbot", jitter=3600
        ),
        "date +\\%d | grep -q 01 && job.sh": Command("job.sh", conditional=True),
        "flock -n 9 || exit 1; job.sh": Command("job.sh", overlap="skip"),
        "curl -s https://example.com/start && job.sh": Command("job.sh"),
        "sleep 5; curl -s https://example.com/": Command("curl", delay=5),
        "docker exec -e A=1 web python manage.py poll": Command("manage.py poll"),
        "echo start >> log; job.sh # note": Command("job.sh"),
    }.items(),
)
def test_what_a_command_tells(text, command):
    assert read_command(text) == command


def test_settings_and_keys(work):
    jobs = work.crontab("""\
        MAILTO = ops
        TZ=Asia/Tokyo
        0 2 * * * A=1 first.sh --mode=x
        CRON_TZ="Europe/Paris"
        RANDOM_DELAY=10
        @daily sleep 40; second.sh
        @reboot third.sh
    """).jobs()
    assert jobs[["name", "timezone", "jitter", "delay", "line"]].fillna("").to_numpy().tolist() == [
        ["first.sh", "UTC", "", "", 3],
        ["second.sh", "Europe/Paris", "600s", "40s", 6],
        ["third.sh", "Europe/Paris", "600s", "", 7],
    ]
    assert "boot" in jobs.not_forecast[2]
    assert any("Debian" in finding.problem.message for finding in work.load().check())


def test_a_leading_sleep_shifts_the_start(work):
    assert (
        work.crontab("0 2 * * * sleep 40; a.sh\n").build("day").runs().start[0].isoformat()
        == "2027-03-01T02:00:40+00:00"
    )


@pytest.mark.parametrize(
    ("name", "text", "job", "owner"),
    [
        ("etc/crontab", "0 2 * * * alice backup", "backup", "alice"),
        ("cron.d/x", "0 2 * * * backup /opt/a.sh", "a.sh", "backup"),
        ("saved.txt", "0 2 * * * root backup", "backup", "root"),
        ("saved.txt", "0 2 * * * deploy /opt/a.sh", "a.sh", "deploy"),
        ("cron.d/x", "0 2 * * * j.doe /opt/a.sh", "a.sh", "j.doe"),
        ("cron.d/x", "0 2 * * * node /opt/a.sh", "a.sh", "node"),
        ("saved.txt", "0 2 * * * rclone /a/hunter2 b", "rclone", ""),
        ("saved.txt", "0 2 * * * login hunter2", "login", ""),
        ("saved.txt", "0 2 * * * python /opt/a.py", "a.py", ""),
    ],
)
def test_the_user_column(work, name, text, job, owner):
    assert work.crontab(text, name=name).jobs()[["name", "owner"]].fillna("").iloc[0].tolist() == [job, owner]


def test_names_do_not_depend_on_other_lines(work):
    lines = ["0 1 * * * a.sh", "0 2 * * * b.sh x", "0 3 * * * b.sh y"]
    names = {"a.sh": "0 1 * * *", "b.sh (0 2 * * *)": "0 2 * * *", "b.sh (0 3 * * *)": "0 3 * * *"}
    for text in (lines, ["0 4 * * * b.sh", "0 1 * * * c.sh", *reversed(lines), "0 2 * * * b.sh z"]):
        jobs = work.crontab("\n".join(text)).jobs()
        assert names.items() <= dict(zip(jobs.name, jobs.schedule, strict=True)).items()
        assert jobs.name.is_unique


def test_an_override_finds_a_program_on_all_its_lines(work):
    override = '[[overrides]]\nwhere = { name = "b.sh" }\nset = { duration = "1h" }'
    jobs = work.crontab("0 2 * * * b.sh\n0 3 * * * b.sh\n0 3 * * * c.sh", override).jobs()
    assert jobs.duration_seconds.tolist() == [3600, 3600, 60]


def test_a_dotted_file_in_cron_d_is_listed_and_renames_nothing(work):
    work.write("cron.d/ops", "0 2 * * * root a.sh\n")
    work.write("cron.d/ops.bak", "0 2 * * * root a.sh\nbroken\n")
    project = work.project('[[sources]]\npath = "cron.d"')
    assert project.build("day").runs().job.tolist() == ["a.sh"]
    assert "contain a dot" in project.jobs().not_forecast[1]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        *(
            (f"{s} a.sh", "will not run as written")
            for s in (
                "10/15 * * * *",
                "0 0 L * *",
                "0 0 ? * 1",
                "0 0 * * 5#2",
                "0 0 * * 5L",
                "0 0 15W * *",
                "H * * * *",
            )
        ),
        ("@every 5m a.sh", "never runs"),
        ("*/3 * * * root a.sh", "field missing"),
        ("0 2 * * *", "no command"),
        ("    --continued", "not a job"),
        ("CRON_TZ=Mars/Base", "not a time zone"),
    ],
)
def test_lines_that_cron_would_not_run(work, line, words):
    with pytest.raises(InputError, match=words) as caught:
        work.crontab(f"0 0 * JUL WED fine.sh\n{line}\n").build("day")
    assert [problem.line for problem in caught.value.problems] == [2]
