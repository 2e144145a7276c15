"""What a job's If statements mean for a forecast, in which every job ends OK and no other condition holds."""

from slicecast.sources.controlm.definitions import Definition, Event, Unmodelled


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
