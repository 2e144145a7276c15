"""What a job or folder of Automation API JSON holds: events, resources and If statements."""

from slicecast.model.errors import BadValueError
from slicecast.sources.controlm import actions
from slicecast.sources.controlm.definitions import (
    AND,
    CLOSE,
    OPEN,
    OR,
    Definition,
    Event,
    Unmodelled,
)
from slicecast.sources.controlm.events import both
from slicecast.sources.controlm.json_values import (
    Object,
    members,
    once_each,
    text,
)

_ACTIONS = {
    "Action:Run": Unmodelled.RUNS_JOB,
    "Action:Rerun": Unmodelled.RERUNS,
    "Action:StopCyclicRun": Unmodelled.STOPS_CYCLE,
    "Action:SetToNotOK": Unmodelled.SETS_NOT_OK,
}


def _event(given: Object) -> Event:
    if len(given) == 1 and type(name := given.get("Event")) is str:
        return name.strip(), ""
    return text(once_each(given), "Event"), text(given, "Date") or text(given, "OrderDate")


def _events(given: Object) -> tuple[Event | str, ...]:
    if type(items := once_each(given).get("Events", None if "Event" in given else [])) is not list or not {
        *map(type, items)
    } <= {str, dict}:
        raise BadValueError('Events must be a list, like [{"Event": "ready"}].')
    return tuple([_event(item) if type(item) is dict else _operator_or_event(item.strip()) for item in items])


def _operator_or_event(word: str) -> Event | str:
    return word.upper() if word.upper() in (AND, OR, OPEN, CLOSE) else (word, "")


def _read_waits(own: Definition, _: str, given: Object) -> None:
    own.waits = both(own.waits, _events(given))


def _read_posts(own: Definition, _: str, given: Object) -> None:
    for event in _events(given):
        if not isinstance(event, str):
            actions.post(own, event, adds=given["Type"] == "AddEvents", on_success=True)


def _read_pool(own: Definition, name: str, given: Object) -> None:
    own.pools += ((name, text(given, "Quantity")),)


def _read_lock(own: Definition, name: str, given: Object) -> None:
    own.locks += ((name, text(given, "LockType") or text(given, "MutexType")),)


def read_if(own: Definition, given: Object) -> None:
    on_success = actions.holds_on_success(text(given, "CompletionStatus"))
    for _, action in members(given):
        if (kind := text(action, "Type")) in ("Event:Add", "Event:Delete"):
            actions.post(own, _event(action), adds=kind == "Event:Add", on_success=on_success)
        else:
            actions.act(own, _ACTIONS.get(kind), on_success=on_success)


PARTS = {
    "WaitForEvents": _read_waits,
    **dict.fromkeys(("AddEvents", "DeleteEvents"), _read_posts),
    **dict.fromkeys(("Resource:Pool", "Resource:Semaphore"), _read_pool),
    **dict.fromkeys(("Resource:Lock", "Resource:Mutex"), _read_lock),
}
