"""Commands that make a forecast."""

import click

from slicecast.cli.options import check_window, keep_going_option, scenario_option, window_options
from slicecast.cli.session import Session


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@window_options
@click.option("--timezone", metavar="ZONE", help="Of the chart, and of jobs that name none. Default: this machine's.")
@click.option(
    "--source-format",
    metavar="FORMAT",
    help="table, crontab, kubernetes, systemd and so on, if the files do not show it.",
)
@click.option("--encoding", metavar="NAME", help="Of the files, if not UTF-8.")
@click.option(
    "--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="How a table writes dates like 03/04/2027."
)
@click.option("--include-manual", is_flag=True, help="Also forecast Control-M folders that are ordered by hand.")
@keep_going_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json"]),
    help="List the slices instead of charting them.",
)
@click.option(
    "--output",
    "-o",
    "outputs",
    multiple=True,
    metavar="FILE",
    help="Also write a report: FILE.html, .pdf or .xlsx.",
)
@click.pass_obj
def preview(
    session: Session,
    /,
    paths: tuple[str, ...],
    timezone: str | None,
    source_format: str | None,
    encoding: str | None,
    date_order: str | None,
    include_manual: bool,
    keep_going: bool,
    form: str | None,
    outputs: tuple[str, ...],
    **window: str | None,
) -> None:
    """Chart these files, with no project file and nothing stored.

    A PATH is a file of schedules, a folder or repository, a glob, or - for standard input.

    \b
    Examples:
      crontab -l | slicecast preview -
      kubectl get cronjobs -A -o json | slicecast preview -
      slicecast preview jobs.csv --slice 15m --start tomorrow -o load.html
      slicecast preview /etc/crontab /etc/cron.d --duration 7d --format csv
    """
    from slicecast.api import opening
    from slicecast.cli.chart import show_build, show_notices

    check_window(window)
    found = opening.preview(
        paths,
        now=session.now,
        timezone=timezone,
        source={
            "format": source_format,
            "encoding": encoding,
            "date_order": date_order,
            "include_manual": include_manual,
        },
        keep_going=keep_going,
        notify=session.notice,
        progress=session.progress,
        **window,
    )
    if form:
        from slicecast.cli.listing import show

        show_notices(session, found)
        show([found.slices], form)
    else:
        show_build(session, found)
    for output in outputs:
        session.wrote(found.report(output))


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
@window_options
@scenario_option
@keep_going_option
@click.option(
    "--strict", is_flag=True, help="Exit 3 if a limit is passed, a service is not on time, or a job could not be read."
)
@click.pass_obj
def build(
    session: Session,
    /,
    names: tuple[str, ...],
    scenarios: tuple[str, ...],
    keep_going: bool,
    strict: bool,
    **window: str | None,
) -> None:
    """Build and store these forecasts, or all of them.

    \b
    Examples:
      slicecast build
      slicecast build daily --start tomorrow --slice 5m
      slicecast --quiet build daily --strict
    """
    from slicecast.cli.chart import show_build

    check_window(window)
    failed = []
    for place, found in enumerate(
        session.project().build_each(names, scenario=scenarios, keep_going=keep_going, **window)
    ):
        if place:
            session.say()
        show_build(session, found)
        if strict and not found.ok:
            failed.append(f"{found.name}: {found.verdict}")
    session.fail_strictly(failed)
