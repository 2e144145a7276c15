"""Sets keys on the jobs that an override matches."""

from collections.abc import Sequence

from slicecast.model.errors import BadValueError, Problem
from slicecast.model.jobs import DURATION_FROM, Keys
from slicecast.model.texts import Texts
from slicecast.sources.settings import Override
from slicecast.sources.tidying import tidy

type Overrides = Sequence[tuple[Override, Problem]]  # each with its place


def apply_overrides(keys: Keys, overrides: Overrides) -> tuple[list[Problem], list[Problem]]:
    """Gives those that match no job, and those whose `where` cannot be used."""
    idle, faults = [], []
    for override, place in overrides:
        try:
            if not _override(keys, override):
                idle.append(place._replace(message="this override matches no job. Check its `where`."))
        except BadValueError as error:
            faults.append(place._replace(message=f"overrides.where: {error}"))
    return idle, faults


def _override(keys: Keys, override: Override) -> bool:
    rows = keys.matching(override.where)
    for column, value in override.set.cells().items():
        keys.columns[column] = keys[column].put(rows, tidy(column, Texts.filled(value, 1))[0])
    if override.set.duration:
        keys.columns[DURATION_FROM] = keys[DURATION_FROM].put(rows, "override")
    return bool(rows.any())
