"""Stable stand-ins for what a scheduler picks at random. Putting them all at zero would invent a peak."""

from zlib import crc32

import numpy as np

from slicecast.model.arrays import Flags, Ints, scatter
from slicecast.model.texts import Texts


def seeds(names: Texts, wanted: Flags, purpose: str) -> Ints:
    """For the wanted jobs, a number below 2**40 that depends on the name alone; zero for the others."""
    checksums = np.array([crc32(name.encode()) for name in names.cells(np.flatnonzero(wanted))], np.uint64)
    # A checksum is linear, so job-1, job-2, ... would otherwise fall into step.
    mixed = scatter(checksums | np.uint64(crc32(purpose.encode()) << 32))
    result = np.zeros(len(names), np.int64)
    result[wanted] = mixed >> np.uint64(24)
    return result
