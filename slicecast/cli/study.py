"""A study in the terminal."""

import textwrap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from rich.cells import cell_len

from slicecast.api.build import Build
from slicecast.cli.chart import MOST_ROWS, show_notices, show_verdict, terminal_width
from slicecast.cli.session import Session, styled
from slicecast.model.wording import printable
from slicecast.report.study import Curves, Listing, Study

if TYPE_CHECKING:
    import pandas as pd

_MOST_LISTED = 8
_WIDEST_NAME = 36


class Studied(Protocol):
    def study(self, most: int) -> Study: ...
    def report(self, path: str) -> Path: ...


def give(
    session: Session,
    found: Studied,
    build: Build,
    form: str,
    outputs: tuple[str, ...],
    tables: Callable[[], Mapping[str, pd.DataFrame]],
) -> None:
    """The tables are by kind, and are listed as one."""
    session.end_progress()
    if form != "table":
        from slicecast.api.tables import by_kind
        from slicecast.cli.listing import show

        show([by_kind(tables())], form)
    elif not session.quiet:
        show_study(session, found.study(_MOST_LISTED))
    show_notices(session, build)
    for output in outputs:
        session.wrote(found.report(output))


def show_study(session: Session, study: Study) -> None:
    width = terminal_width()
    show_verdict(
        session, study.outlook, f"{study.kind}, {study.outlook.heading.name}: {study.title}", "", study.verdict
    )
    figures = " ".join(f"{each.title}: {each.value} ({each.detail})." for each in study.figures)
    for text in filter(None, (figures, study.basis)):
        session.say(styled(textwrap.fill(text, width, break_on_hyphens=False), dim=text is study.basis))
    for curves in (each for each in study.curves[:1] if each.values.any()):
        session.say("\n" + "\n".join(_chart(study, curves, width)))
    for listing in study.listings:
        session.say("\n" + styled(listing.title, bold=True))
        session.say("\n".join(listing_lines(listing, width)))
    if study.command and any(listing.more for listing in study.listings):
        session.say("\n" + styled(f"All of them: {study.command} --format csv", dim=True))


def listing_lines(listing: Listing, width: int) -> list[str]:
    names = [printable(row.name) for row in listing.rows]
    margin, lines = min(max(map(cell_len, names)), _WIDEST_NAME) + 4, []
    for name, row in zip(names, listing.rows, strict=True):
        facts, note = (
            textwrap.wrap(text, max(width - margin, 30), break_on_hyphens=False) for text in (row.facts, row.note)
        )
        texts = [styled(line, "red" if row.alarming else None) for line in facts] + [
            styled(line, dim=True) for line in note
        ]
        gap = margin - 2 - cell_len(name)
        lines += [
            f"  {name}{' ' * gap}{texts.pop(0)}" if gap > 1 else f"  {name}",
            *(" " * margin + text for text in texts),
        ]
    return lines + [f"  and {listing.more:,} more"] * bool(listing.more)


def _chart(study: Study, curves: Curves, width: int) -> list[str]:
    """What both have is solid, and the rest of the longer bar shows which one that is."""
    outlook, sides, series = study.outlook, study.sides, curves.series(study.outlook, MOST_ROWS)
    merged, highest = series.bars.merged, max(int(series.values.max()), 1)
    rows = slice(curves.first // merged, (curves.first + curves.values.shape[1] - 1) // merged + 1)
    labels = [
        outlook.dates.brief_slice(start) for start in outlook.slices.bounds[series.bars.edges[:-1]][rows].tolist()
    ]
    margin, digits = max(map(len, labels)), len(f"{highest:,}")
    room, lines = max(width - margin - 2 * digits - 8, 10), []
    for label, (old, new) in zip(labels, series.values.T[rows].tolist(), strict=True):
        both, longer = (-(-room * value // highest) for value in sorted((old, new)))
        extra = max(longer - both, old != new)
        rest = styled("▒" * extra, "red") if new > old else styled("░" * extra, "green")
        step = f"{old:{digits},} → {new:{digits},}" if old != new else f"{'':{digits + 3}}{new:{digits},}"
        lines.append(f"{label:{margin}}  {step} {styled('█' * (longer - extra), 'blue')}{rest}")
    keys = {"both": f"█ both, ░ only {sides[0]}, ▒ only {sides[1]}", "band": f"█ {sides[0]}, ▒ up to {sides[1]}"}
    key = f"Peak running: {keys[study.chart]}."
    key += f" Each row shows the highest of {merged:,} slices." * (merged > 1)
    return [*lines, styled(textwrap.fill(key, width), dim=True)]
