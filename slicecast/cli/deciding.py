"""Commands that lead from a forecast to a decision."""

from typing import cast

import click

from slicecast.cli.options import (
    build_option,
    check_window,
    checked_by,
    format_option,
    keep_going_option,
    outputs_option,
    scenario_option,
    where_option,
    window_options,
)
from slicecast.cli.session import Session
from slicecast.model.wording import listed


@click.command()
@click.argument("name")
@click.option(
    "--length",
    required=True,
    metavar="DURATION",
    callback=checked_by("model.forecast", "parse_gap"),
    help="Like 30m or 2h.",
)
@click.option(
    "--between", metavar="HH:MM-HH:MM", callback=checked_by("api.quiet", "parse_hours"), help="Only within these hours."
)
@click.option("--top", type=click.IntRange(1, 1000), default=5, show_default=True, help="How many to list.")
@where_option
@click.option("--host", "hosts", multiple=True, metavar="GLOB", help="Only jobs that need this host up; repeatable.")
@click.option("--from", "start", metavar="WHEN", help="As for `runs`. Default: the window's start.")
@click.option("--to", "end", metavar="WHEN", help="The same.")
@build_option
@scenario_option
@format_option
@click.pass_obj
def windows(
    session: Session,
    name: str,
    length: str,
    between: str | None,
    top: int,
    where: dict[str, list[str]],
    hosts: tuple[str, ...],
    start: str | None,
    end: str | None,
    build_id: int | None,
    scenarios: tuple[str, ...],
    form: str,
) -> None:
    """List the quietest gaps of a stored build, best first, with the jobs that each would touch.

    \b
    Examples:
      slicecast windows daily --length 2h
      slicecast windows five-weeks --length 3h --host db1 --between 22:00-06:00
    """
    from slicecast.cli.chart import show_notices
    from slicecast.cli.listing import show
    from slicecast.model.texts import Texts

    build = session.project().stored(name, build_id, scenario=scenarios)
    table = build.gap_table(length, where, hosts, between, top, start, end)
    if form == "table":
        table["jobs"] = Texts.of([listed(names, 4) for names in cast("list[list[str]]", table["jobs"])])
    show([table], form)
    show_notices(session, build)


@click.command()
@click.argument("name")
@click.option("--trials", type=click.IntRange(1, 100_000), default=200, show_default=True, help="How many simulations.")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    show_default=True,
    help="The same seed gives the same answer.",
)
@click.option("--cluster", metavar="ADDRESS", help="A Dask scheduler, instead of this machine's cores.")
@scenario_option
@window_options
@keep_going_option
@format_option
@outputs_option
@click.pass_obj
def risk(
    session: Session,
    /,
    name: str,
    trials: int,
    seed: int,
    cluster: str | None,
    scenarios: tuple[str, ...],
    keep_going: bool,
    form: str,
    outputs: tuple[str, ...],
    **window: str | None,
) -> None:
    """Simulate many times, with run times drawn from history: P50, P90, and each service's chance of being late.

    \b
    Examples:
      slicecast risk daily -o risk.html
      slicecast risk daily --trials 5000 --cluster tcp://dask.example.com:8786
    """
    from slicecast.cli.study import give

    check_window(window)
    found = session.project().risk(
        name, trials=trials, seed=seed, cluster=cluster, scenario=scenarios, keep_going=keep_going, **window
    )
    give(session, found, found.build, form, outputs, lambda: {"slice": found.slices, "service": found.services})


@click.command()
@click.argument("name")
@build_option
@scenario_option
@format_option
@outputs_option
@click.pass_obj
def backtest(
    session: Session, name: str, build_id: int | None, scenarios: tuple[str, ...], form: str, outputs: tuple[str, ...]
) -> None:
    """Compare a past build with the recorded history, to see how far the forecast can be trusted.

    It takes the latest build that has ended or, failing that, begun.

    \b
    Example:
      slicecast backtest daily -o backtest.pdf
    """
    from slicecast.cli.study import give

    found, kinds = (
        session.project().backtest(name, build_id, scenario=scenarios),
        ("missed", "unforeseen", "drift", "unrecorded"),
    )
    give(
        session,
        found,
        found.build,
        form,
        outputs,
        lambda: {"slice": found.slices} | {kind: getattr(found, kind) for kind in kinds},
    )
