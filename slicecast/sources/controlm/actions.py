"""What a job's If statements mean for a forecast, in which every job ends OK and no other condition holds."""

import operator
import re

from slicecast.sources.controlm.definitions import Definition, Event, Unmodelled

_COMPARISONS = {
    **dict.fromkeys(("", "=", "==", "EQ"), operator.eq),
    **dict.fromkeys(("!", "!=", "<>", "NE"), operator.ne),
    **dict.fromkeys(("<", "LT"), operator.lt),
    **dict.fromkeys(("<=", "LE"), operator.le),
    **dict.fromkeys((">", "GT"), operator.gt),
    **dict.fromkeys((">=", "GE"), operator.ge),
}


def holds_on_success(condition: str) -> bool:
    """Of a job that ends OK with exit code 0."""
    word = "".join(condition.upper().split()).removeprefix("COMPSTAT")
    if (found := re.fullmatch(r"(\D*)(\d{1,9})", word, re.ASCII)) and found[1] in _COMPARISONS:
        return bool(_COMPARISONS[found[1]](0, int(found[2])))
    return word in ("OK", "ANY", "*", "EVEN", "=EVEN", "EQEVEN")


def post(owner: Definition, event: Event, *, adds: bool, on_success: bool) -> None:
    if not on_success:
        owner.may_add += (event,) * adds
        owner.unmodelled += (Unmodelled.CONDITIONAL_EVENT,)
    elif adds:
        owner.adds += (event,)
    else:
        owner.deletes += (event,)


def act(owner: Definition, action: Unmodelled | None, *, on_success: bool) -> None:
    """To be set Not OK on a sign of failure is just to fail."""
    if action and (on_success or action is not Unmodelled.SETS_NOT_OK):
        owner.unmodelled += (action,)
