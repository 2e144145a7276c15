"""Control-M's events as the events of job keys."""

import re
from collections.abc import Iterable
from itertools import product
from math import prod

from slicecast.model.errors import BadValueError
from slicecast.model.limits import MAX_ALTERNATIVES
from slicecast.model.wording import quote
from slicecast.sources.controlm.definitions import AND, CLOSE, OPEN, OR, Definition, Event, Kind, Unmodelled

type Waits = tuple[tuple[str, ...], ...]  # all of the outer must hold, and any of the inner will do

ORDER_DATE = frozenset(("", "ODAT", "OrderDate"))
# JSON's words, then XML's. An event with no date is there on any.
_SUFFIXES = {
    **dict.fromkeys(("", "orderdate", "odat"), ""),
    **dict.fromkeys(("previousorderdate", "prev"), "@previous"),
    **dict.fromkeys(("nextorderdate", "next"), "@next"),
    **dict.fromkeys(("anydate", "****", "$$$$", "nodate", "stat"), "@any"),
}
_RESERVED = re.compile(r"[,;=@|()]")
_OFFSET = re.compile(r"[-+]\d{1,3}", re.ASCII)


def plain(name: str, reserved: re.Pattern[str] = _RESERVED) -> str:
    """With the characters that part the names in a job key written as in a URL."""
    return reserved.sub(lambda found: f"%{ord(found[0]):02X}", name)


def spelt(event: Event) -> str:
    name, date = event
    if not name:
        raise BadValueError("has an event with no name. Give it one.")
    name = plain(name) if _RESERVED.search(name) else name
    if date in ORDER_DATE:
        return name
    if (suffix := _SUFFIXES.get(date.lower())) is not None:
        return name + suffix
    if _OFFSET.fullmatch(date):
        return f"{name} {int(date):+}d" if int(date) else name
    if re.fullmatch(r"\d\d/?\d\d", date, re.ASCII):
        return f"{name} {date.replace('/', '')}@any"
    raise BadValueError(
        f"the date {quote(date)} of the event {quote(name)} is not allowed. Use OrderDate, PreviousOrderDate, "
        "NextOrderDate, AnyDate or NoDate; in XML, ODAT, PREV, NEXT, **** or STAT."
    )


def unmodelled_dates(events: Iterable[Event | str]) -> tuple[str, ...]:
    for event in events:
        if type(event) is tuple and event[1] not in ORDER_DATE and _OFFSET.fullmatch(event[1]) and int(event[1]):
            return (Unmodelled.RELATIVE_DATE,)
    return ()


def both(first: tuple[Event | str, ...], second: tuple[Event | str, ...]) -> tuple[Event | str, ...]:
    if not first:
        return second
    return tuple(item for part in (first, second) for item in ((OPEN, *part, CLOSE) if OR in part else part))


def waits_of(items: tuple[Event | str, ...]) -> tuple[Waits, tuple[str, ...]]:
    """With what is unsure in them."""
    if OR not in items:
        return tuple([(spelt(item),) for item in items if not isinstance(item, str)]), ()
    levels: list[list[list[Waits]]] = [[[]]]  # each open bracket's alternatives, each a row of terms
    unsure = False

    def closed() -> Waits:
        nonlocal unsure
        alternatives = [terms for terms in levels.pop() if terms]
        unsure |= len(alternatives) > 1 and any(len(terms) > 1 for terms in alternatives)
        return _either([tuple(entry for term in terms for entry in term) for terms in alternatives])

    for item in items:
        if item == OPEN:
            levels.append([[]])
        elif item == CLOSE:
            if len(levels) == 1:
                break
            inner = closed()
            levels[-1][-1].append(inner)
        elif item == OR:
            levels[-1].append([])
        elif item != AND and not isinstance(item, str):
            levels[-1][-1].append(((spelt(item),),))
    else:
        if len(levels) == 1:
            return closed(), (Unmodelled.PRECEDENCE,) * unsure
    raise BadValueError("the brackets among the events that it waits for do not match. Close each one that is opened.")


def _either(alternatives: list[Waits]) -> Waits:
    if len(alternatives) < 2:
        return alternatives[0] if alternatives else ()
    if prod(map(len, alternatives)) > MAX_ALTERNATIVES:
        raise BadValueError(
            f"its ORs multiply out past the limit of {MAX_ALTERNATIVES:,} conditions. "
            "Let a dummy job wait for each bracket."
        )
    return tuple(
        tuple(dict.fromkeys(name for entry in entries for name in entry)) for entries in product(*alternatives)
    )


def awaited(own: Definition) -> list[Event]:
    return [item for item in own.waits if not isinstance(item, str)]


def consumed(own: Definition) -> set[str]:
    """The events that it waits for and then deletes."""
    return {name for name, _ in own.deletes} & {name for name, _ in awaited(own)}


class EventUse:
    """What all the exports together do with each event's name."""

    def __init__(self, definitions: list[Definition]) -> None:
        folders = [each for each in definitions if each.kind is Kind.SMART_FOLDER]
        # By name, since a scenario's export may define a folder again.
        self._waiters = {name: set[tuple[Kind, str]]() for each in folders for name, _ in each.deletes}
        self._deleters = {name: set[tuple[Kind, str]]() for each in folders for name, _ in awaited(each)}
        for each in definitions if self._waiters or self._deleters else ():
            for users, used in ((self._waiters, awaited(each)), (self._deleters, each.deletes)):
                for name in users.keys() & {name for name, _ in used}:
                    users[name].add((each.kind, each.name))
        self.added = {name for each in definitions for name, _ in each.adds}
        self._conditional = {plain(name) for each in definitions for name, _ in each.may_add if name not in self.added}

    def others_delete(self, folder: Definition) -> bool:
        """An event that the SMART folder waits for."""
        return any(self._deleters[name] - {(folder.kind, folder.name)} for name, _ in awaited(folder))

    def others_await(self, folder: Definition) -> bool:
        """An event that the SMART folder deletes."""
        return any(self._waiters[name] - {(folder.kind, folder.name)} for name, _ in folder.deletes)

    def expected(self, waits: Waits) -> Waits:
        """Without the events that come only on a condition. Left in, they would be taken to come from outside."""
        if not self._conditional:
            return waits
        return tuple(tuple(e for e in entry if e.partition("@")[0] not in self._conditional) for entry in waits)
