"""How work tells its caller where it is, and what it should know."""

from collections.abc import Callable

type Progress = Callable[[str, float], None]  # the step, and the part of it that is done
type Notify = Callable[[str], None]


def silent(step: str, done: float) -> None:
    """For callers that do not ask."""
