"""Commands that compare two builds."""

import click

from slicecast.cli.options import (
    build_option,
    check_window,
    checked_by,
    format_option,
    keep_going_option,
    outputs_option,
    scenario_option,
    window_options,
)
from slicecast.cli.session import Session


@click.command()
@click.argument("name")
@click.argument("scenarios", metavar="SCENARIO...", nargs=-1, required=True)
@window_options
@keep_going_option
@format_option
@outputs_option
@click.option(
    "--strict", is_flag=True, help="Exit 3 if, with the scenario, a limit is passed or a service is not on time."
)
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
    from slicecast.cli.study import give

    check_window(window)
    found = session.project().whatif(name, scenarios, keep_going=keep_going, **window)
    give(session, found, found.after, form, outputs, lambda: {"": found.changes})
    if strict:
        session.fail_strictly(found.regressions(peaks=False) or [found.after.verdict] * (not found.after.ok))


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
@outputs_option
@click.option(
    "--strict",
    is_flag=True,
    help="Exit 3 on a regression: a new breach, late service or unreadable job, or a higher peak.",
)
@click.option(
    "--tolerance",
    default="0",
    metavar="N|N%",
    callback=checked_by("report.impact", "parse_tolerance"),
    help="How far a peak may rise.",
    show_default=True,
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
    from slicecast.cli.study import give

    check_window(window)
    found = session.project().diff(name, against, build=build_id, scenario=scenarios, keep_going=keep_going, **window)
    give(session, found, found.after, form, outputs, lambda: {"": found.changes})
    session.fail_strictly(found.regressions(tolerance) if strict else [])
