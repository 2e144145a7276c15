import random
from fnmatch import fnmatchcase

import numpy as np

from slicecast.model.errors import Problem
from slicecast.model.jobs import Keys
from slicecast.model.texts import Texts
from slicecast.sources.overrides import apply_overrides, exact_glob
from slicecast.sources.settings import Override

NAMES = ["a", "b", "a (0 * * * *)", "a (0 2 * * *)", "c[1]", "c1", "*", "[*]", "d?"]


def test_overrides_equal_a_plain_loop_over_the_jobs():
    rng = random.Random(0)
    globs = [*NAMES, *map(exact_glob, NAMES), "a*", "nobody", ""]
    for _ in range(60):
        jobs = [{"name": name, "program": name[0] * ("(" in name), "host": rng.choice("xy")} for name in NAMES]
        columns = {key: Texts.of([job[key] for job in jobs]) for key in jobs[0]}
        keys, hosts = Keys(dict(columns), np.arange(len(jobs))), [job["host"] for job in jobs]
        overrides, idle = [], []
        for line in range(8):
            where = {"name": rng.sample(globs, rng.randint(1, 2))} | rng.choice([{}, {}, {"host": ["x"]}])
            changes = rng.choice([{"host": rng.choice("xyz")}] * 3 + [{"name": rng.choice(NAMES)}])
            overrides.append((Override.read({"where": where, "set": changes}), Problem("", line, "")))
            matched = [
                job
                for job in jobs
                if job["host"] in where.get("host", "xyz")
                and any(
                    text and (fnmatchcase(text, glob) or text == glob)
                    for glob in where["name"]
                    for text in (job["name"], job["program"])
                )
            ]
            idle += [line] * (not matched)
            for job in matched:
                job.update(changes)
        assert [problem.line for problem in apply_overrides(keys, overrides)[0]] == idle
        assert [{key: keys[key][row] for key in columns} for row in range(len(jobs))] == jobs
        assert columns["host"].cells().tolist() == hosts


def test_an_exact_glob_matches_no_other_name():
    assert [[name for name in NAMES if fnmatchcase(name, exact_glob(own))] for own in NAMES] == [[n] for n in NAMES]
