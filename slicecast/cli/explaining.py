"""Commands about waiting: why a run starts when it does, services, and run times."""

import click

from slicecast.cli.options import build_option, format_option, scenario_option, where_option
from slicecast.cli.session import Session, styled
from slicecast.model.wording import printable


@click.command()
@click.argument("name")
@click.argument("job")
@click.option("--date", "order_date", metavar="ORDER_DATE", help="Only the runs of this order date.")
@build_option
@scenario_option
@format_option
@click.pass_obj
def why(
    session: Session,
    name: str,
    job: str,
    order_date: str | None,
    build_id: int | None,
    scenarios: tuple[str, ...],
    form: str,
) -> None:
    """Say why a job starts late, does not start, or has no run.

    \b
    Examples:
      slicecast why daily ledger-report
      slicecast why five-weeks payroll --date 2027-03-14
    """
    build = session.project().stored(name, build_id, scenario=scenarios)
    found = build.why(job, order_date)
    if form != "table":
        from slicecast.api import tables
        from slicecast.cli.listing import show

        show([tables.why(found, build.outlook.heading.window.clock.zone)], form)
        return
    click.echo(styled(printable(found.cause), bold=True))
    times = [build.outlook.dates.brief(line.time) for line in found.log]
    for line, time in zip(found.log, times, strict=True):
        click.echo("\n" * line.text.startswith("ordered") + f"  {time:{max(map(len, times))}}  {printable(line.text)}")
    if found.runs > (shown := sum(line.text.startswith("ordered") for line in found.log)):
        session.notice(f"These are the {shown} of its {found.runs:,} runs that fare worst. --date narrows them.")


@click.command()
@click.argument("name")
@build_option
@scenario_option
@format_option
@click.pass_obj
def services(session: Session, name: str, build_id: int | None, scenarios: tuple[str, ...], form: str) -> None:
    """List each service's estimated end, slack and critical path.

    \b
    Example:
      slicecast services daily
    """
    from slicecast.cli.listing import show

    show([session.project().stored(name, build_id, scenario=scenarios).services], form)


@click.command()
@where_option
@format_option
@click.pass_obj
def stats(session: Session, where: dict[str, list[str]], form: str) -> None:
    """List run-time statistics, from each job's latest 25 successful runs.

    \b
    Example:
      slicecast stats --where application=ledger
    """
    from slicecast.cli.listing import show

    show([session.project().stats(where)], form)
