"""Stable stand-ins for what a scheduler picks at random. Putting them all at zero would invent a peak."""

from zlib import crc32

import numpy as np

from slicecast.model.arrays import Flags, Ints
from slicecast.model.texts import Texts


def seeds(names: Texts, wanted: Flags, purpose: str) -> Ints:
    """For the wanted jobs, a number below 2**40 that depends on the name alone; zero for the others."""
    checksums = np.array([crc32(name.encode()) for name in names.cells(np.flatnonzero(wanted))], np.uint64)
    # A checksum is linear, so job-1, job-2, ... would fall into step. SplitMix64's finaliser scatters them.
    mixed = checksums | np.uint64(crc32(purpose.encode()) << 32)
    for bits, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(bits))) * np.uint64(factor)
    result = np.zeros(len(names), np.int64)
    result[wanted] = mixed >> np.uint64(24)
    return result
