"""Unique names for jobs that are known only by the program that they run."""

from collections import Counter

import numpy as np

from slicecast.model.jobs import NOT_FORECAST, PROGRAM, Keys
from slicecast.model.texts import Texts


def unique_names(keys: Keys) -> Texts:
    """A program that stands once is its job's name. Others add their schedule, their file, then a number.

    A line's position counts only among lines that are alike in all of those, so other lines do not change it.
    """
    unnamed = keys[PROGRAM].given() & ~keys["name"].given()
    if not unnamed.any():
        return keys["name"]
    names = keys["name"].cells().tolist()
    taken = set(names)
    programs, schedules, files = (keys[column].cells().tolist() for column in (PROGRAM, "schedule", "source"))
    forms = (
        lambda row: programs[row],
        lambda row: f"{programs[row]} ({schedules[row] or files[row]})",
        lambda row: f"{programs[row]} ({schedules[row] and schedules[row] + ', '}{files[row]})",
    )
    idle = keys[NOT_FORECAST].given()
    # Lines that never run come second, so that a leftover backup of a file renames nothing.
    for wanted in (unnamed & ~idle, unnamed & idle):
        rows = np.flatnonzero(wanted).tolist()
        in_file, numbered = Counter(map(forms[2], rows)), Counter[str]()
        for form in forms:
            uses = Counter(map(form, rows))
            left = []
            for row in rows:
                name, twins = form(row), in_file[forms[2](row)]
                if form is not forms[2] and (name in taken or uses[name] > (1 if form is forms[0] else twins)):
                    left.append(row)
                    continue
                numbered[name] += 1
                names[row] = name if numbered[name] == 1 else f"{name} #{numbered[name]}"
            rows = left
        taken.update(names)
    return Texts.of(names)
