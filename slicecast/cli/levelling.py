"""The command that proposes later start times."""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from slicecast.cli.options import (
    check_window,
    checked_by,
    format_option,
    keep_going_option,
    where_option,
    window_options,
)
from slicecast.cli.session import Session, styled
from slicecast.model.wording import count

if TYPE_CHECKING:
    from slicecast.api.levelling import Levelling


@click.command()
@click.argument("name")
@click.option(
    "--max-shift",
    default="30m",
    show_default=True,
    metavar="DURATION",
    callback=checked_by("api.levelling", "parse_max_shift"),
    help="How much later a job may start: 1m to 12h.",
)
@click.option(
    "--metric", default="peak_running", show_default=True, metavar="NAME", help="Or starts, per slice; or a pool."
)
@where_option
@window_options
@keep_going_option
@format_option
@click.option(
    "--output",
    "-o",
    "outputs",
    multiple=True,
    metavar="FILE",
    help="Also write a scenario for `whatif` (FILE.toml), or a before-and-after report (FILE.html, FILE.pdf).",
)
@click.pass_obj
def level(
    session: Session,
    /,
    name: str,
    max_shift: str,
    metric: str,
    where: dict[str, list[str]],
    keep_going: bool,
    form: str,
    outputs: tuple[str, ...],
    **window: str | None,
) -> None:
    """Propose later start times that flatten the peak, with few moves.

    --where picks the jobs that may move. No file of yours is edited, and nothing is stored.

    \b
    Examples:
      slicecast level daily --max-shift 30m
      slicecast level daily --metric starts --slice 1m --where host=db*
      slicecast level daily -o moves.toml -o before-and-after.html
    """
    from slicecast.api.levelling import require_output
    from slicecast.cli.chart import show_notices

    check_window(window)
    for output in outputs:
        require_output(Path(output))
    found = session.project().level(
        name, max_shift=max_shift, metric=metric, where=where, keep_going=keep_going, **window
    )
    session.end_progress()
    if form == "json":
        click.echo(json.dumps(found.to_dict(), ensure_ascii=False))
    elif form == "csv":
        from slicecast.cli.listing import show

        show([found.moves], form)
    else:
        _show(session, found)
    if found.peak_after < found.peak_before:
        for regression in found.comparison.regressions():
            session.notice(f"With these moves: {regression}")
    show_notices(session, found.comparison.after)
    for output in outputs:
        session.wrote(found.write(output))


def _show(session: Session, found: Levelling) -> None:
    from slicecast.cli.chart import show_verdict, terminal_width
    from slicecast.cli.listing import show
    from slicecast.cli.study import listing_lines
    from slicecast.model.durations import format_seconds
    from slicecast.report.outlook import Verdict

    comparison, moves = found.comparison, found.moves
    title, status = f"{comparison.after.name}: {comparison.title}", "better" if len(moves) else "same"
    show_verdict(session, comparison.after.outlook, title, "", Verdict(status, found.verdict))
    if found.unmovable:
        reasons = ", ".join(f"{count(size, 'job')} ({reason})" for reason, size in found.unmovable.items())
        session.say(styled(textwrap.fill(f"In the peak that is left, these cannot move: {reasons}.", terminal_width())))
    if len(moves):
        session.say()
        moves["shift_seconds"] = moves["shift_seconds"].map(format_seconds)
        show([moves.drop(columns="key").rename(columns={"shift_seconds": "shift"})], "table")
        for listing in filter(lambda each: each.id == "service-changes", comparison.study(8).listings):
            session.say("\n".join(["", styled(listing.title, bold=True), *listing_lines(listing, terminal_width())]))
