"""Exports that are wrong, odd, or saved another way."""

import json
import random
import re
from contextlib import suppress

import pytest

from slicecast.model.errors import InputError
from tests.sources.controlm.exports import (
    NEW_DAY,
    errors,
    folder,
    job,
    load,
    log,
    one,
    smart,
    tag,
    waits,
    xml_folder,
    xml_job,
)
from tests.sources.controlm.test_dates import BANK, JSON_CALENDARS, RULES, XML_CALENDARS
from tests.sources.controlm.test_flows import FLOWS, SERVICES

BOMB = '<!DOCTYPE DEFTABLE [\n<!ENTITY a "aaaa"><!ENTITY b "&a;&a;">]><DEFTABLE><JOB JOBNAME="&b;"/></DEFTABLE>'
OUTSIDE = '<!DOCTYPE DEFTABLE [<!ENTITY a SYSTEM "slicecast.toml">]><DEFTABLE>&a;</DEFTABLE>'
MANY_ORS = waits(*[item for n in range(11) for item in ("(", f"a{n}", f"b{n}", ")", "OR")])


@pytest.mark.parametrize(
    ("export", "message"),
    [
        (one(when={"MonthDays": ["32"]}), "export.json:5: F/a: the month day '32' is not allowed. Use ALL, 1 to 31"),
        (one(when={"WeekDay": ["MON"]}), "unknown key 'WeekDay'. Did you mean 'WeekDays'?"),
        (one(when={"MonthDays": ["D1PA"]}), "needs a periodic calendar"),
        (one(when={"FromTime": "2560"}), "the From time '2560' is not a time. Write it like 0630"),
        (one(when="daily"), "When must be an object"),
        (one(Rerun={"Every": "46", "Units": "Days"}), "up to 45 days"),
        (one(x=waits("(", "A", "OR", "B")), "brackets"),
        (one(x=MANY_ORS), "past the limit of 1,000"),
        ({"F": folder(a=job(), b={"Command": "x"})}, "F/b: has no Type"),
        ({"F": folder(a=job()), "G": {"b": job()}}, "G: has no Type"),
        (one(x={"Type": "waitforevents", "Events": []}), "Did you mean 'WaitForEvents'?"),
        (one(b=job()), "has 'b' inside it"),
        (["<Job/>"], "export.xml:3: has the element 'Job'. Write it as JOB."),
        ({"F": folder(a=job(), b={"Type": "job:command"})}, "unknown Type 'job:command'"),
        (
            {"F": folder(load=job(), f={"Type": "Flow", "Sequence": ["load", "lod"]})},
            "no job 'lod'. Did you mean 'load'?",
        ),
        ('{"F": {"Type": "Folder", "a": {"Type": "Job:Dummy"}, "a": {"Type": "Job:Script"}}}', "the key 'a' twice"),
        ('{"F": {"Type": "Folder",\n"a": {"Type": "Job:Dummy" "x"}}}', "export.json:2: not valid JSON at column 27"),
        ('{"F":' + '{"Type": "SubFolder", "F":' * 150 + '{"Type": "Job:Dummy"}' + "}" * 151, "limit of 100 levels"),
        (
            {"C": {"Type": "Calendar:RuleBasedCalendar", "When": {"MonthDaysCalendar": "C"}}}
            | one(when={"MonthDaysCalendar": "C"}),
            "rests on itself",
        ),
        ([xml_folder("F", xml_job("a", DAYS="SA"))], "export.xml:4: F/a: the month day 'SA'"),
        ([smart("F", xml_job("a"), TIMEFROM="1", CONFIRM="maybe")], "in its folder, on line 3: CONFIRM 'maybe'"),
        ("\n\n<DEFTABLE>\n<FOLDER>", "export.xml:4: not valid XML"),
        (BOMB, "export.xml:2: declares an entity"),
        (OUTSIDE, "declares an entity"),
        ("<DEFTABLE>" + "<A>" * 200, "limit of 100 levels"),
        (tag("DEFCAL", tag("CALENDAR", tag("YEAR", NAME="2027", DAYS="YN"), NAME="C")), "must be 365 characters"),
    ],
    ids=lambda value: value[-24:] if isinstance(value, str) else "",
)
def test_a_fault_is_named(work, export, message):
    assert message in errors(load(work, export))[0]


@pytest.mark.parametrize("form", ["json", "xml"])
def test_a_file_as_people_save_it_gives_the_same_runs(work, form):
    case = FLOWS["events, brackets and dates"]
    load(work, getattr(case, form))
    text = (work.folder / f"export.{form}").read_text()
    text = text.replace("<DEFTABLE>", '<!DOCTYPE DEFTABLE SYSTEM "deftable.dtd"><!-- Exported --><DEFTABLE>')
    work.write(
        "saved/jobs.json" if form == "json" else "saved/jobs.txt", f"\ufeff\n{text}".replace("\n", "\r\n").encode()
    )
    assert log(work.project('[[sources]]\npath = "saved"', head=NEW_DAY).build("day")) == case.runs
    work.write("wide.txt", text.encode("utf-16"))
    assert (
        log(work.project('[[sources]]\npath = "wide.txt"\nencoding = "utf-16"', head=NEW_DAY).build("day")) == case.runs
    )


FUZZED = 120
ODD = [
    "",
    "0",
    "-1",
    "99",
    "9" * 30,
    "L0",
    "D99",
    ">",
    "*",
    "(",
    ")",
    "OR",
    "A,B",
    "a|b",
    "x@y",
    "²",
    "0229",
    "2400",
    "!",
    "D1P*",
    "1-0",
]
ODD += [
    "NONE",
    "ALL",
    "BANK",
    "TERM",
    "MID",
    "00000101",
    "99991231",
    "Folder",
    "Flow",
    "Job:Dummy",
    "Calendar:Periodic",
    "=",
    "%%X",
]


def test_odd_values_give_a_forecast_or_a_message(work):
    rng, cases = random.Random(8), list(FLOWS.values())
    samples = [json.dumps(case.json) for case in cases] + [
        f"<DEFTABLE>{''.join(case.xml)}</DEFTABLE>" for case in cases
    ]
    samples += [
        json.dumps(JSON_CALENDARS | {"F": folder(**{str(n): job(rule[0]) for n, rule in enumerate(RULES)})})
    ] * 4
    samples += [tag("DEFTABLE", xml_folder("F", *(xml_job(n, **rule[1]) for n, rule in enumerate(RULES))))] * 4
    samples += [XML_CALENDARS, json.dumps(SERVICES[0]), tag("DEFTABLE", *SERVICES[1])]

    def spoilt(found):
        shapes = ["null", "true", "[]", "{}", "[[1]]", '[{"Type": 1}]'] * is_json
        return rng.choice([*map(json.dumps, ODD), *shapes]).replace("\\u00b2", "²") if rng.random() < 0.08 else found[0]

    built = 0
    for text in rng.choices(samples, k=FUZZED):
        is_json = text[0] == "{"
        text = re.sub(r'"[^"]*"(?=[],}])|\[[^][]*\]' if is_json else r'(?<==)"[^"]*"', spoilt, text)
        project = load(work, text, 'format = "controlm"\nuser_dailies.UD = "07:00"', f"{BANK}\n[pools]\ndb = 3")
        with suppress(InputError):
            built += len(project.build("day", keep_going=True).slices) == 24
    assert built > FUZZED / 2
