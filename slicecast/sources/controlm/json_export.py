"""Automation API JSON. Objects are told apart by `Type`, and a folder's jobs stand among its properties."""

import re
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from slicecast.model.errors import BadValueError, InputError, Problem
from slicecast.model.limits import MAX_DEPTH
from slicecast.model.wording import quote, suggest
from slicecast.sources.controlm.definitions import (
    AUTOMATIC,
    MANUAL,
    Deadline,
    Definition,
    Export,
    Kind,
    Unmodelled,
)
from slicecast.sources.controlm.flows import Flows
from slicecast.sources.controlm.json_parts import PARTS, read_if
from slicecast.sources.controlm.json_values import (
    ARRAYS,
    CYCLE_KEYS,
    LINE,
    TWICE,
    WHEN_KEYS,
    Object,
    flag,
    inline_calendars,
    is_by_hand,
    line_of,
    members,
    once_each,
    read_calendar,
    read_cycle,
    read_when,
    section,
    text,
    texts,
    unknown_keys,
)
from slicecast.sources.documents import json_documents
from slicecast.sources.sheet import SourceFile

_PLACED = re.compile(r'"Type"(?=\s*:\s*"(?:Job|Folder|SimpleFolder|SubFolder|Flow|Calendar:(?!RuleBased")))')
_FOLDERS = {"Folder": Kind.SMART_FOLDER, "SubFolder": Kind.SMART_FOLDER, "SimpleFolder": Kind.FOLDER}
_TEXTS = {
    "Host": "host",
    "Application": "application",
    "SubApplication": "sub_application",
    "RunAs": "owner",
    "Description": "description",
    "TimeZone": "zone",
    "Priority": "priority",
    "DaysKeepActive": "days_kept",
    "ControlmServer": "server",
}
_FLAGS = {"Critical": "critical", "Confirm": "confirm", "RunAsDummy": "dummy"}
_UNMODELLED = {
    "RunOnAllAgentsInGroup": Unmodelled.ALL_HOSTS,
    "RetroactiveOrder": Unmodelled.RETROACTIVE,
    "EndFolder": Unmodelled.ENDS_FOLDER,
}
_RARE = frozenset((*_FLAGS, *_UNMODELLED, *CYCLE_KEYS, "OrderMethod", "AdjustEvents", "ReferencePath"))
_READ = _RARE | WHEN_KEYS | {*_TEXTS, *ARRAYS, "Type", "Name", "Event", "Events", "Sequence", "Included", "Excluded"}
_STRAYS = {
    **dict.fromkeys(WHEN_KEYS - {"DaysKeepActive"}, "belongs inside When"),
    **{slip: f"should be {key}" for key in ("When", *CYCLE_KEYS) for slip in (key.lower(), key.upper(), key + "s")},
}
_NO_BEARING = ("Notify", "Action", "Tag", "JobTag", "ConnectionProfile", "Driver", "SiteStandard", "FolderClientData")
_FOR_FOLDERS_TOO = ("ControlmServer", "OrderMethod", "AdjustEvents")


def read(file: SourceFile) -> Export:
    reading = _Reading(file.name)
    for document in _documents(file):
        try:
            if type(document) not in (dict, list):
                raise BadValueError("is not an object of folders. Export it again.")
            reading.read(once_each(document) if type(document) is dict else {"Folders": document})
        except BadValueError as error:
            raise InputError([Problem(file.name, 0, str(error))]) from None
    return reading.export


def _documents(file: SourceFile) -> list[Any]:
    """JSON's parser keeps no lines, so each object that may be named in a message is given its own as a key."""
    first, *rest = pieces = _PLACED.split(file.text)
    breaks = accumulate(piece.count("\n") for piece in pieces)
    marked = (f'"{LINE}":{before + 1},"Type"{piece}' for before, piece in zip(breaks, rest, strict=False))
    try:
        return json_documents(file.name, "".join([first, *marked]), _object)
    except InputError:
        # The column of a mistake is the one in the file.
        json_documents(file.name, file.text)
        raise


def _object(pairs: list[tuple[str, Any]]) -> Object:
    """Of two jobs with one key, a plain parser would lose the first."""
    found = dict(pairs)
    if len(found) < len(pairs):
        for key, value in pairs:
            if value != found[key] and (key in _READ or type(value) is dict):
                found[TWICE] = key
    return found


class _Reading:
    def __init__(self, name: str) -> None:
        self._name, self.export = name, Export()
        self._flows: list[tuple[str, Object, list[Definition]]] = []  # each with the folders around it
        self._whens: dict[str, tuple[Any, ...]] = {}  # far fewer than jobs, once their times are set aside

    def read(self, document: Object) -> None:
        root, flows = Definition(Kind.FOLDER, "", 0), Flows()
        self._fill(root, document, {}, [])
        for flow in self._flows:
            self._link(*flow, flows)
        self._flows.clear()
        self.export.top += root.children

    def _fill(self, own: Definition, given: Object, defaults: Object, around: list[Definition]) -> None:
        """Reads the objects that a job or folder holds."""
        if len(around) > MAX_DEPTH:
            raise InputError([Problem(self._name, own.line, f"is nested deeper than the limit of {MAX_DEPTH} levels.")])
        if "Defaults" in given:
            defaults = _with_defaults(defaults, section(given, "Defaults"))
        for name, inner in members(given):
            kind = word.strip() if type(word := inner.get("Type")) is str else ""
            if reader := PARTS.get(kind):
                reader(own, name, inner)
            elif kind.startswith("If"):
                read_if(own, inner)
            elif name == "Defaults" or (name == "When" and not kind):
                continue
            elif "Events" in inner or kind.lower().startswith("resource:"):
                raise BadValueError(f"{quote(name)} has {_wrong_type(kind, PARTS)}")
            elif own.kind is not Kind.JOB:
                self._hold(own, name, inner, defaults, [*around, own])
            elif kind.startswith("Job:") or kind in _FOLDERS:
                raise BadValueError(f"has {quote(name)} inside it. Close the job's {{ }} before the next.")

    def _hold(self, folder: Definition, name: str, given: Object, defaults: Object, around: list[Definition]) -> None:
        kind = given["Type"] = word.strip() if type(word := given.get("Type")) is str else ""
        if kind.startswith("Job:") or kind == "Job":
            folder.children.append(self._definition(Kind.JOB, name, given, defaults, around))
        elif kind in _FOLDERS:
            folder.children.append(self._definition(_FOLDERS[kind], name, given, defaults, around))
        elif kind == "Flow":
            self._flows.append((name, given, around))
        elif kind.startswith("Calendar:"):
            try:
                server = text(given, "Server")
                server = "" if server.lower() in ("global", "all", "*") else server
                self.export.calendars[server, name] = read_calendar(name, once_each(given))
            except BadValueError as error:
                self.export.problems.append(Problem(self._name, line_of(given), str(error), f"calendar {name}"))
        elif kind.startswith("WorkloadPolicy"):
            message = f"the workload policy {quote(name)} is not modelled. Give its jobs a pool with `needs`."
            self.export.warnings.append(Problem(self._name, 0, message))
        elif not kind.startswith(_NO_BEARING) and (kind or _looks_defined(given)):
            fault = f"has {_wrong_type(kind, ('Job:Command', 'Job:Script', 'Job:Dummy', 'Flow', *_FOLDERS))}"
            folder.children.append(Definition(Kind.JOB, name or "?", folder.line, fault=fault))

    def _definition(
        self, kind: Kind, name: str, given: Object, defaults: Object, around: list[Definition]
    ) -> Definition:
        own = Definition(kind, name or "?", line_of(given))
        if defaults:
            given = _merged(defaults.get("Job" if kind is Kind.JOB else given["Type"], {}), given)
        try:
            self._fill(own, given, defaults, around)
            if not name:
                raise BadValueError("has no Name. Give it one.")
            self._read_properties(own, once_each(given))
        except BadValueError as error:
            own.fault = str(error)
        return own

    def _read_properties(self, own: Definition, given: Object) -> None:
        for key, attribute in _TEXTS.items():
            if key in given:
                setattr(own, attribute, value.strip() if type(value := given[key]) is str else text(given, key))
        if "When" in given:
            when = section(given, "When").copy()
            own.window = text(when, "FromTime"), text(when, "ToTime")
            when["FromTime"] = when["ToTime"] = None
            if not (found := self._whens.get(key := repr(when))):
                found = self._whens[key] = (
                    read_when(when),
                    is_by_hand(when),
                    inline_calendars(when),
                    unknown_keys(when, "When"),
                )
            own.when, own.by_hand, own.calendars, unknown = found
            own.unmodelled += unknown
            own.days_kept = own.days_kept or own.when.days_kept
        if not _STRAYS.keys().isdisjoint(given):
            _refuse_strays(given)
        if not _RARE.isdisjoint(given):
            _read_rare(own, given)
        if (kind := given["Type"]) == "Job:Dummy":
            own.dummy = True
        elif kind == "Job:SLAManagement":
            own.dummy, own.deadline = True, _deadline(given)
            own.unmodelled += (Unmodelled.DEADLINE,) * (not own.deadline)
        elif kind.startswith("Job:FileWatcher") and not own.dummy:
            own.unmodelled += (Unmodelled.FILE_WATCH,)

    def _link(self, name: str, flow: Object, around: list[Definition], flows: Flows) -> None:
        try:
            flows.link(texts(once_each(flow), "Sequence"), around)
        except BadValueError as error:
            if len(around) == 1:
                raise InputError([Problem(self._name, line_of(flow), str(error), f"flow {name}")]) from None
            around[-1].fault = f"the flow {quote(name)} on line {line_of(flow)}: {error}"


def _looks_defined(given: Object) -> bool:
    """Whether an object with no Type is a job, folder or flow, and not a property."""
    marks = given.keys() & {"Command", "Script", "When", "RunAs", "Host", "Sequence", "ControlmServer", *ARRAYS}
    return bool(marks) or any(type(inner) is dict and "Type" in inner for inner in given.values())


def _wrong_type(kind: str, known: Iterable[str]) -> str:
    return f"{f'the unknown Type {quote(kind)}' if kind else 'no Type'}. {suggest(kind, known)}"


def _merged(under: Object, over: Object) -> Object:
    """A job's When keeps those keys of the default one that it does not give."""
    merged = {key: value for key, value in under.items() if key not in CYCLE_KEYS or CYCLE_KEYS.isdisjoint(over)} | over
    if type(under.get("When")) is dict and type(over.get("When")) is dict:
        merged["When"] = under["When"] | over["When"]
    return merged


def _with_defaults(outer: Object, given: Object) -> Object:
    """For each type. A default When on the folder too would overrule a job that has its own."""
    general = {key: value for key, value in given.items() if key not in ("Job", *_FOLDERS)}
    shared = {key: general[key] for key in _FOR_FOLDERS_TOO if key in general}
    return {
        kind: _merged(_merged(outer.get(kind, {}), general if kind == "Job" else shared), section(given, kind))
        for kind in ("Job", *_FOLDERS)
    }


def _refuse_strays(given: Object) -> None:
    """A folder's job may have any name."""
    for key in sorted(_STRAYS.keys() & given.keys()):
        if not (type(given[key]) is dict and "Type" in given[key]):
            raise BadValueError(f"the key {quote(key)} {_STRAYS[key]}.")


def _read_rare(own: Definition, given: Object) -> None:
    for key in sorted(_RARE.intersection(given)):
        if key in _FLAGS:
            setattr(own, _FLAGS[key], flag(given, key))
        elif key in _UNMODELLED:
            own.unmodelled += (_UNMODELLED[key],) * flag(given, key)
        elif key in CYCLE_KEYS:
            own.unmodelled += unknown_keys(section(given, key), key)
            own.cycle = read_cycle(given, key) if section(given, key) else own.cycle
        elif key == "ReferencePath":
            own.unmodelled += (Unmodelled.REFERENCE,) * bool(text(given, key))
        elif key == "OrderMethod":
            method = text(given, key)
            own.order_method = {"": AUTOMATIC, "automatic": AUTOMATIC, "manual": MANUAL}.get(method.lower(), method)
        elif (word := text(given, key).lower()) in ("dummy", "bridge"):
            own.adjust_events = word
        else:
            own.adjust_events = "drop" * flag(given, key)


def _deadline(given: Object) -> Deadline | None:
    by, within, service = section(given, "CompleteBy"), section(given, "CompleteIn"), text(given, "ServiceName")
    if by:
        return Deadline(service, text(by, "Time"), text(by, "Days"))
    return Deadline(service, text(within, "Time"), from_ordering=True) if within else None
