import pytest

from slicecast import InputError


def timers(work, files, path="units"):
    for name, text in files.items():
        work.write(f"units/{name}", text.encode())
    return (
        work.project(f'[[sources]]\npath = "{path}"')
        .jobs()
        .set_index("name")
        .fillna({"not_forecast": "", "jitter": ""})
    )


@pytest.mark.parametrize(
    ("text", "schedule", "jitter"),
    [
        ("OnCalendar=daily\nOnCalendar = Mon 12:00\nAccuracySec=1min", "daily; Mon 12:00", ""),
        ("OnUnitActiveSec=1h\nOnCalendar=\n# x\nOnCalendar=Mon \\\n; y\n 12:00", "Mon 12:00", ""),
        ("OnBootSec=5\nOnUnitActiveSec=1h 30\nRandomizedDelaySec=5m\nAccuracySec=1h", "@every 1h30s", "1h5m"),
        ("OnUnitInactiveSec=1M\r\nRandomizedDelaySec=30\r\n", "@every 30d10h30m", "30s"),
    ],
)
def test_a_timer(work, text, schedule, jitter):
    job = timers(work, {"a.timer": f"[Unit]\nDescription=It\n[Timer]\n{text}\n[Install]\nWantedBy=x"}).loc["a"]
    assert job[["schedule", "jitter", "dialect", "overlap", "missed", "description"]].tolist() == [
        schedule,
        jitter,
        "systemd",
        "latest",
        "skip",
        "It",
    ]


@pytest.mark.parametrize("path", ["units", "units/a.timer"])
def test_drop_ins_override_in_order(work, path):
    files = {
        "a.timer": "[Timer]\nOnCalendar=daily",
        "a.timer.d/20-b.conf": "[Timer]\nOnCalendar=05:00\nPersistent=yes",
        "a.timer.d/10-a.conf": "[Timer]\nOnCalendar=\nOnCalendar=04:00",
    }
    assert timers(work, files, path)[["schedule", "missed"]].to_numpy().tolist() == [["04:00; 05:00", "latest"]]


def test_a_machines_folders_hide_and_add_as_in_systemd(work):
    etc, lib = "etc/systemd/system", "usr/lib/systemd/system"
    work.write(f"units/{etc}/timers.target.wants/.keep", "")
    (work.folder / f"units/{etc}/masked.timer").symlink_to("/dev/null")
    for link, target in (("plain", "plain"), ("each@one", "each@")):
        (work.folder / f"units/{etc}/timers.target.wants/{link}.timer").symlink_to(
            work.folder / f"units/{lib}/{target}.timer"
        )
    files = {
        f"{lib}/{name}.timer": "[Timer]\nOnCalendar=daily" for name in ("plain", "hidden", "added", "masked", "each@")
    }
    files |= {
        f"{etc}/hidden.timer": "[Timer]\nOnCalendar=weekly",
        f"{etc}/added.timer.d/x.conf": "[Timer]\nOnCalendar=12:00",
        f"{lib}/boot.timer": "[Timer]\nOnBootSec=5min",
        f"{lib}/jinja.timer": "[Timer]\nOnCalendar={{ when }}",
    }
    jobs = timers(work, files)
    assert jobs.schedule.dropna().to_dict() == {
        "plain": "daily",
        "hidden": "weekly",
        "added": "daily; 12:00",
        "each@one": "daily",
    }
    words = {"masked": "masked", "each@": "instances", "boot": "after boot", "jinja": "template"}
    assert all(word in jobs.not_forecast[name] for name, word in words.items())
    assert len(jobs) == 8


def test_systemctl_cat_on_standard_input(work):
    text = """\
# /usr/lib/systemd/system/a.timer
[Timer]
OnCalendar=01:00
# /etc/systemd/system/a.timer.d/override.conf
[Timer]
OnCalendar=
OnCalendar=02:00
# /usr/lib/systemd/system/b.timer
[Timer]
OnCalendar=02:30
"""
    slices = work.json("preview", "-", "--timezone", "UTC", "--start", "today", input=text)
    assert [each["starts"] for each in slices[:4]] == [0, 0, 2, 0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[Timer]\nOnCalendar=25:00", "hour '25'"),
        ("[Timer]\nRandomizedDelaySec=5 mins", "not a time span"),
        ("[Timer]\nOnCalender=daily", "Did you mean OnCalendar="),
        ("[Unit]\nOnCalendar=daily", r"under \[Timer\]"),
    ],
)
def test_a_mistake_is_told_at_its_own_line(work, text, words):
    work.write("a.timer", "[Timer]\nOnCalendar=daily")
    work.write("a.timer.d/x.conf", text)
    with pytest.raises(InputError, match=rf"a\.timer\.d/x\.conf:2: .*{words}"):
        work.project('[[sources]]\npath = "a.timer"').build("day")


@pytest.mark.parametrize(
    ("key", "keys", "runs"),
    [("Inactive", 'duration = "30m"', 16), ("Inactive", "", 24), ("Active", 'duration = "30m"', 24)],
)
def test_an_inactive_interval_begins_when_the_run_ends(work, key, keys, runs):
    work.write("a.timer", f"[Timer]\nOnUnit{key}Sec=1h")
    slower = 'scenarios.s.rules = [{ kind = "runtime", set = "1h" }]\n'
    project = work.project(f'{slower}[[sources]]\npath = "a.timer"\ndefaults = {{ {keys} }}')
    assert len(project.build("day").runs()) == runs
    assert project.whatif("day", "s").slices.starts_after.sum() == (12 if key == "Inactive" else 24)
