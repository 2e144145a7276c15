"""Flows. As in Control-M, each step adds an event, which the next waits for and deletes."""

import re
from collections.abc import Sequence
from itertools import pairwise

from slicecast.model.errors import BadValueError
from slicecast.model.wording import quote, suggest
from slicecast.sources.controlm.definitions import Definition, Kind
from slicecast.sources.controlm.events import both

_MOST_SUGGESTED_FROM = 2_000


class Flows:
    def __init__(self) -> None:
        self._children: dict[int, dict[str, list[Definition]]] = {}

    def link(self, sequence: Sequence[str], around: list[Definition]) -> None:
        """`around` runs from the file itself to the folder that holds the flow."""
        for (path, before), (next_path, after) in pairwise([self._step(step, around) for step in sequence]):
            shown = next_path[-1:] if path[:-1] == next_path[:-1] else next_path
            event = f"{'/'.join(path)}-TO-{'/'.join(shown)}", ""
            if event not in before.adds:
                before.adds += (event,)
                after.waits, after.deletes = both(after.waits, (event,)), (*after.deletes, event)

    def _step(self, step: str, around: list[Definition]) -> tuple[list[str], Definition]:
        """The job or folder, after its path. It is looked for from the flow's own folder outwards."""
        names = [name.replace("\\:", ":") for name in re.split(r"(?<!\\):", step)]
        for depth in range(len(around), 0, -1):
            found = [around[depth - 1]]
            for name in names:
                found = [child for folder in found for child in self._named(folder, name)]
            if len(found) > 1:
                raise BadValueError(f"{quote(step)} is the name of {len(found)} jobs. Rename all but one.")
            if found and found[0].kind is Kind.FOLDER:
                raise BadValueError(f"{quote(step)} is a SimpleFolder, which has no events. Name one of its jobs.")
            if found:
                return [*(folder.name for folder in around[1:depth]), *names], found[0]
        advice = suggest(step, [child.name for child in around[-1].children[:_MOST_SUGGESTED_FROM]])
        raise BadValueError(f"there is no job {quote(step)}. {advice}".strip())

    def _named(self, folder: Definition, name: str) -> list[Definition]:
        if id(folder) not in self._children:
            by_name = self._children[id(folder)] = {}
            for child in folder.children:
                by_name.setdefault(child.name, []).append(child)
        return self._children[id(folder)].get(name, [])
