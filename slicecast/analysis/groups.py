"""Which groups of jobs a chart tells apart."""

from dataclasses import dataclass

import numpy as np

from slicecast.model.arrays import Ints, totals
from slicecast.model.jobs import Keys

_CANDIDATES = ("application", "host", "source")


def telling_key(keys: Keys, jobs: Ints) -> str:
    """The first key that most of these jobs have, and that differs between them. Empty if there is none."""
    for key in _CANDIDATES:
        codes = keys[key].codes[jobs][keys[key].given()[jobs]]
        if 2 * len(codes) >= len(jobs) and len(codes) and codes.min() != codes.max():
            return key
    return ""


@dataclass(frozen=True)
class Groups:
    """Job j is in `names[codes[j]]`. If `has_rest`, the last group is all the lesser ones."""

    codes: Ints
    names: list[str]
    has_rest: bool


def leading_groups(keys: Keys, key: str, measures: list[Ints], most: int) -> Groups:
    """The groups with the largest shares of the measures, each of which has a number for every job."""
    if not key:
        return Groups(np.zeros(len(keys), np.int64), ["all jobs"], has_rest=False)
    texts = keys.lookup(key)
    share = np.zeros(len(texts.values))
    for measure in measures:
        share += totals(texts.codes, measure, len(share)) / max(int(measure.sum()), 1)
    present = np.flatnonzero(share)
    near_top = present[share[present] >= np.sort(share)[-most - 1 :].min()]
    ranked = sorted(near_top.tolist(), key=lambda code: (-share[code], texts.values[code]))
    has_rest = len(present) > most + 1
    leaders = ranked[:most] if has_rest else ranked
    names = [texts.values[code] or f"no {key}" for code in leaders] + [f"{len(present) - most:,} others"] * has_rest
    places = np.full(len(share), max(len(names) - 1, 0))
    places[leaders] = np.arange(len(leaders))
    return Groups(places[texts.codes], names or ["all jobs"], has_rest)
