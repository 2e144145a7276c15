"""Commands that read the store. None of them builds."""

from pathlib import Path

import click

from slicecast.cli.options import build_option, format_option, scenario_option, where_option
from slicecast.cli.session import Session


@click.command("list")
@click.argument("name", required=False)
@format_option
@click.pass_obj
def list_(session: Session, name: str | None, form: str) -> None:
    """List the forecasts, or the builds of one.

    \b
    Examples:
      slicecast list
      slicecast list daily --format json
    """
    from slicecast.cli.listing import show

    project = session.project()
    show([project.builds(name) if name else project.forecasts()], form)


@click.command()
@click.argument("name")
@click.option("--by", metavar="KEY", help="Split each slice by a job key or label.")
@build_option
@scenario_option
@format_option
@click.pass_obj
def slices(
    session: Session, name: str, by: str | None, build_id: int | None, scenarios: tuple[str, ...], form: str
) -> None:
    """List the slices of a stored build.

    \b
    Examples:
      slicecast slices daily
      slicecast slices daily --by host --format csv
    """
    from slicecast.cli.listing import show

    build = session.project().stored(name, build_id, scenario=scenarios)
    show([build.slices_by(by) if by else build.slices], form)


@click.command()
@click.argument("name")
@click.option(
    "--from",
    "start",
    metavar="WHEN",
    help="A date-time, a date or a time of day. Default: the window's start.",
)
@click.option("--to", "end", metavar="WHEN", help="The same; a date includes its whole working day.")
@where_option
@click.option("--running", is_flag=True, help="Add the runs that are under way as the frame begins.")
@click.option("--due", is_flag=True, help="Go by due time alone.")
@build_option
@scenario_option
@format_option
@click.pass_obj
def runs(
    session: Session,
    name: str,
    start: str | None,
    end: str | None,
    where: dict[str, list[str]],
    running: bool,
    due: bool,
    build_id: int | None,
    scenarios: tuple[str, ...],
    form: str,
) -> None:
    """List the runs of a stored build: the members of its slices.

    CSV and JSON give every field and label.

    \b
    Examples:
      slicecast runs daily --from 02:00 --to 02:15 --running
      slicecast runs daily --where application=billing --format csv
    """
    from slicecast.cli.listing import show

    if running and due:
        raise click.UsageError("Give --running or --due, not both.")
    build = session.project().stored(name, build_id, scenario=scenarios)
    tables = build.run_tables(start, end, where, running=running, due=due)
    if form == "table":
        main = ("job", "order_date", "start", "end", "status", "wait_seconds", "application", "host")
        tables = ({field: table[field] for field in main} for table in tables)
    show(tables, form)


@click.command()
@click.argument("name")
@click.option(
    "--format",
    "forms",
    type=click.Choice(["html", "pdf", "xlsx"]),
    multiple=True,
    help="Repeatable. Default: html, or as FILE ends.",
)
@click.option("--output", "-o", metavar="FILE", help="Default: NAME.html, or the like, in the reports folder.")
@click.option("--chart", type=click.Choice(["bar", "horizontal-bar", "line"]), help="How to draw the starts.")
@click.option("--date-format", type=click.Choice(["full", "long", "medium", "short"]), help="How to write dates.")
@build_option
@scenario_option
@click.pass_obj
def report(
    session: Session,
    name: str,
    forms: tuple[str, ...],
    output: str | None,
    chart: str | None,
    date_format: str | None,
    build_id: int | None,
    scenarios: tuple[str, ...],
) -> None:
    """Write a report on a stored build.

    With several formats, each takes FILE's name with its own ending.

    \b
    Examples:
      slicecast report daily --format html --format pdf
      slicecast report daily -o load.pdf --chart line
    """
    build = session.project().stored(name, build_id, scenario=scenarios)
    # HTML first: it needs no library of the system's.
    for form in sorted(set(forms)) or [""]:
        path = Path(output).with_suffix(f".{form}") if output and len(set(forms)) > 1 else output
        session.wrote(build.report(path, format=form, chart=chart, date_format=date_format))
