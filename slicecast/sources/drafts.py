"""A scenario's changes to the jobs: it adds, replaces, overrides and removes them."""

from collections.abc import Sequence

import numpy as np

from slicecast.model.arrays import Flags, ints
from slicecast.model.errors import Problem
from slicecast.model.jobs import DURATION_FROM, FORMER_ADDS, NOT_FORECAST, Keys
from slicecast.model.texts import Texts
from slicecast.model.wording import quote, suggest
from slicecast.sources.overrides import Overrides, apply_overrides

REMOVED = "removed by a scenario"


def with_draft(keys: Keys, draft: Keys, written: Keys, standing: Overrides) -> tuple[Keys, Flags]:
    """The jobs with the draft's in place of their namesakes, and which of the former stay.

    The project's overrides hold for a draft, as they would once it is published. But the draft's last jobs are
    `written` in the scenario itself, and keep what they state.
    """
    before = dict(draft.columns)
    is_written = np.arange(len(draft)) >= len(draft) - len(written)
    apply_overrides(draft, standing)
    for column, stated in written.columns.items():
        rows = np.flatnonzero(is_written)[stated.given()]
        codes = draft[column].codes.copy()
        codes[rows] = before[column].codes[rows]
        draft.columns[column] = Texts(codes, draft[column].values)

    places = {name: row for row, name in enumerate(keys["name"].cells().tolist())}
    namesake = ints([places.get(name, -1) for name in draft["name"].cells().tolist()])

    def former(column: str) -> Texts:
        return Texts.of(np.append(keys[column].cells(), "")[namesake].tolist())

    # A fresh export repeats most durations. Those must not displace the history that the plain build uses.
    changed = is_written | (former("duration").cells() != draft["duration"].cells())
    draft.columns[DURATION_FROM] = draft[DURATION_FROM].put(changed & draft["duration"].given(), "scenario")
    keys.columns.setdefault(FORMER_ADDS, keys["adds"])
    draft.columns[FORMER_ADDS] = former(FORMER_ADDS)
    staying = ~np.isin(np.arange(len(keys)), namesake)
    return Keys.joined([keys.take(staying), draft]), staying


def remove(keys: Keys, globs: Sequence[tuple[str, Problem]]) -> list[Problem]:
    """A removed job stays known, like a disabled one, so that what waits for it is seen to be blocked."""
    faults = []
    for glob, place in globs:
        if not (rows := keys.matching({"name": [glob]})).any():
            advice = suggest(glob, keys["name"].values[:20_000])
            faults.append(place._replace(message=f"remove: there is no job {quote(glob)}. {advice}".strip()))
        keys.columns[NOT_FORECAST] = keys[NOT_FORECAST].put(rows, REMOVED)
    return faults
