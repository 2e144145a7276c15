"""Commands that compare two builds."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from slicecast.cli.options import (
    build_option,
    check_window,
    format_option,
    keep_going_option,
    scenario_option,
    window_options,
)
from slicecast.cli.session import Session

if TYPE_CHECKING:
    from slicecast.api.comparison import Comparison


def _output_option[F: Callable[..., None]](command: F) -> F:
    help_text = "Also write a report with both curves: FILE.html or FILE.pdf."
    return click.option("--output", "-o", "outputs", multiple=True, metavar="FILE", help=help_text)(command)


def _give(session: Session, found: Comparison, form: str, outputs: tuple[str, ...]) -> None:
    from slicecast.cli.chart import show_notices
    from slicecast.cli.impact import show_comparison

    session.end_progress()
    if form == "table":
        show_comparison(session, found)
    else:
        from slicecast.cli.listing import show

        show([found.changes], form)
    show_notices(session, found.after)
    for output in outputs:
        session.wrote(found.report(output))


@click.command()
@click.argument("name")
@click.argument("scenarios", metavar="SCENARIO...", nargs=-1, required=True)
@window_options
@keep_going_option
@format_option
@_output_option
@click.option("--strict", is_flag=True, help="Exit 3 if, with the scenario, `build --strict` would.")
@click.pass_obj
def whatif(
    session: Session,
    /,
    name: str,
    scenarios: tuple[str, ...],
    keep_going: bool,
    form: str,
    outputs: tuple[str, ...],
    strict: bool,
    **window: str | None,
) -> None:
    """Show what a scenario would do: runs lost and delayed, jobs to hold and rerun, services, peaks.

    A SCENARIO is one of the project file's, or a TOML file of scenarios. Nothing is stored.

    \b
    Examples:
      slicecast whatif five-weeks sunday-upgrade
      slicecast whatif daily bigger-pool --start tomorrow -o impact.pdf
    """
    check_window(window)
    found = session.project().whatif(name, scenarios, keep_going=keep_going, **window)
    _give(session, found, form, outputs)
    session.fail_strictly([found.after.verdict] * (strict and not found.after.ok))


def _tolerance(ctx: click.Context, param: click.Parameter, text: str) -> str:
    from slicecast.model.errors import BadValueError
    from slicecast.report.impact import parse_tolerance

    try:
        parse_tolerance(text)
    except BadValueError as error:
        raise click.BadParameter(str(error)) from None
    return text


@click.command()
@click.argument("name")
@click.option(
    "--against", metavar="BUILD|FILE", help="A build's id, or another project file. Default: the previous build."
)
@build_option
@scenario_option
@window_options
@keep_going_option
@format_option
@_output_option
@click.option(
    "--strict",
    is_flag=True,
    help="Exit 3 on a regression: a new breach, late service or unreadable job, or a higher peak.",
)
@click.option(
    "--tolerance", default="0", metavar="N|N%", callback=_tolerance, help="How far a peak may rise.", show_default=True
)
@click.pass_obj
def diff(
    session: Session,
    /,
    name: str,
    against: str | None,
    build_id: int | None,
    scenarios: tuple[str, ...],
    keep_going: bool,
    form: str,
    outputs: tuple[str, ...],
    strict: bool,
    tolerance: str,
    **window: str | None,
) -> None:
    """Show what changed since the previous build, or against another project file.

    With a project file, it builds both over one window and stores nothing.

    \b
    Examples:
      slicecast diff daily
      slicecast diff daily --against ../main/slicecast.toml --strict --tolerance 5%
    """
    check_window(window)
    found = session.project().diff(name, against, build=build_id, scenario=scenarios, keep_going=keep_going, **window)
    _give(session, found, form, outputs)
    session.fail_strictly(found.regressions(tolerance) if strict else [])
