"""The longest jobs of many frames of time at once, at a cost that does not grow with the estate."""

from typing import NamedTuple

import numpy as np

from slicecast.model.arrays import Ints, distinct, edges, ints, totals
from slicecast.simulation.runs import Runs

_PAIRS_AT_ONCE = 300_000
_MOST_PAIRS = 4_000_000


class Frames(NamedTuple):
    """Frame i has the `runs[i]` runs that start in [start, end) or, where `under_way`, overlap it."""

    start: Ints
    end: Ints
    under_way: Ints
    runs: Ints


class Membership(NamedTuple):
    """Sorted by frame. `place` is the job's place in the order given."""

    frame: Ints
    place: Ints
    runs: Ints
    first_start: Ints


def first_members(runs: Runs, order: Ints, frames: Frames, most: int) -> Membership:
    """Up to `most` jobs of each frame, taken in this order. In a vast estate, a frame may get fewer."""
    place = np.full(len(runs.jobs), len(order))
    place[order] = np.arange(len(order))
    blocks, lengths = runs.blocks()
    by_place = np.argsort(place[blocks.owner], kind="stable")
    blocks, lengths = blocks.owned_by(place).take(by_place), lengths[by_place]
    owner_starts = edges(np.bincount(blocks.owner, minlength=len(order)))[: len(order) + 1]
    runs_left, room = frames.runs.copy(), np.full(len(frames.runs), most)
    found, done, spent = [Membership(*ints([[]] * 4))], 0, 0
    while done < len(order) and spent < _MOST_PAIRS and len(wanting := np.flatnonzero((runs_left > 0) & (room > 0))):
        reach = int(np.searchsorted(owner_starts, owner_starts[done] + _PAIRS_AT_ONCE // len(wanting), "right")) - 1
        part, done = slice(owner_starts[done], owner_starts[max(reach, done + 1)]), max(reach, done + 1)
        batch, lead = blocks.take(part), (lengths[part] - 1) * frames.under_way[wanting, None]
        start, end = frames.start[wanting, None] - lead, frames.end[wanting]
        row, block = np.nonzero((batch.first < end[:, None]) & (batch.last >= start))
        spent += len(row) + start.size // 16

        pairs = batch.take(block)
        before = pairs.rank(start[row, block])
        counts = pairs.rank(end[row]) - before
        hit = np.flatnonzero(counts > 0)
        codes, rows = distinct(row[hit], pairs.owner[hit])
        first = np.full(len(rows), np.iinfo(np.int64).max)
        np.minimum.at(first, codes, pairs.at(hit, before[hit]))
        new = Membership(wanting[row[hit[rows]]], pairs.owner[hit[rows]], totals(codes, counts[hit], len(rows)), first)

        fits = np.arange(len(rows)) - np.searchsorted(new.frame, new.frame) < room[new.frame]
        found.append(Membership(*(column[fits] for column in new)))
        runs_left -= totals(new.frame, new.runs, len(room))
        room -= np.bincount(new.frame, minlength=len(room))
    joined = Membership(*map(np.concatenate, zip(*found, strict=True)))
    return Membership(*(column[np.argsort(joined.frame, kind="stable")] for column in joined))
