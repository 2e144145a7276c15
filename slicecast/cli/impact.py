"""A comparison in the terminal."""

import textwrap

from rich.cells import cell_len

from slicecast.api.comparison import Comparison
from slicecast.cli.chart import MOST_ROWS, show_verdict, terminal_width
from slicecast.cli.session import Session, styled
from slicecast.model.wording import count, printable
from slicecast.report import impact
from slicecast.report.difference import Shared
from slicecast.report.series import both_curves

_MOST_LISTED = 8
_WIDEST_NAME = 36


def show_comparison(session: Session, comparison: Comparison) -> None:
    if session.quiet:
        return
    found, width = comparison.difference, terminal_width()
    show_verdict(session, found.after, f"{found.after.heading.name}: {comparison.title}", "", impact.verdict(found))
    if basis := impact.basis(found):
        session.say(styled(textwrap.fill(basis, width), dim=True))
    if figures := impact.figures(found):
        session.say(textwrap.fill(" ".join(f"{each.title}: {each.value}." for each in figures), width))
    if found.shared and any(load.peak_running.any() for load in found.shared.loads):
        session.say("\n" + "\n".join(_chart(found.shared, comparison.sides, width)))
    listings = impact.listings(found, _MOST_LISTED)
    for listing in listings:
        session.say("\n" + styled(listing.title, bold=True))
        session.say("\n".join(listing_lines(listing, width)))
    if comparison.command and any(listing.more for listing in listings):
        session.say("\n" + styled(f"All of them: {comparison.command} --format csv", dim=True))
    if found.unlisted_jobs:
        session.notice(
            f"The runs of {count(found.unlisted_jobs, 'changed job')} wait for nothing, and are too many to list."
        )


def listing_lines(listing: impact.Listing, width: int) -> list[str]:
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


def _chart(shared: Shared, sides: tuple[str, str], width: int) -> list[str]:
    """What both have is solid, and the rest of the longer bar shows which one that is."""
    series, after = both_curves(shared, "peak_running", MOST_ROWS), shared.after
    merged, highest = series.bars.merged, max(int(series.values.max()), 1)
    rows = slice(shared.first_slice // merged, (shared.first_slice + len(shared.cuts) - 2) // merged + 1)
    labels = [after.dates.brief_slice(start) for start in after.slices.bounds[series.bars.edges[:-1]][rows].tolist()]
    margin, digits = max(map(len, labels)), len(f"{highest:,}")
    room, lines = max(width - margin - 2 * digits - 8, 10), []
    for label, (old, new) in zip(labels, series.values.T[rows].tolist(), strict=True):
        both, longer = (-(-room * value // highest) for value in sorted((old, new)))
        extra = max(longer - both, old != new)
        rest = styled("▒" * extra, "red") if new > old else styled("░" * extra, "green")
        step = f"{old:{digits},} → {new:{digits},}" if old != new else f"{'':{digits + 3}}{new:{digits},}"
        lines.append(f"{label:{margin}}  {step} {styled('█' * (longer - extra), 'blue')}{rest}")
    key = f"Peak running: █ both, ░ only {sides[0]}, ▒ only {sides[1]}."
    key += f" Each row shows the highest of {merged:,} slices." * (merged > 1)
    return [*lines, styled(textwrap.fill(key, width), dim=True)]
