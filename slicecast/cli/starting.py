"""Commands that set a project up and look at its jobs."""

from collections import Counter

import click

from slicecast.cli.options import format_option, keep_going_option, scenario_option, where_option
from slicecast.cli.session import Session, styled
from slicecast.model.errors import InputError
from slicecast.model.wording import count

_MOST_OF_A_KIND = 20
_SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "note": "blue"}


@click.command()
@click.argument("folder", metavar="[DIR]", default="slicecast-demo")
@click.pass_obj
def demo(session: Session, folder: str) -> None:
    """Forecast a made-up company, with HTML and PDF reports.

    Copies the example project to DIR (slicecast-demo by default), where you can try every other command.

    \b
    Example:
      slicecast demo && cd slicecast-demo && slicecast runs daily --from 02:00 --to 02:15
    """
    from slicecast.api import scaffold
    from slicecast.cli.chart import show_build
    from slicecast.report.pdf import NoPangoError

    session.config = str(scaffold.demo(folder))
    builds = list(session.project().build_each())
    show_build(session, builds[0])
    session.say()
    try:
        for kind in ("html", "pdf"):
            for build in builds:
                session.wrote(build.report(format=kind))
    except NoPangoError as error:
        session.notice(str(error))


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--timezone", metavar="ZONE", help="The jobs' zone, if not this machine's.")
@click.pass_obj
def init(session: Session, paths: tuple[str, ...], timezone: str | None) -> None:
    """Write a project file for these files, folders or globs.

    \b
    Examples:
      slicecast init jobs.csv /etc/crontab /etc/cron.d
      slicecast init 'hosts/{host}/cron.d' --timezone UTC
    """
    from slicecast.api import scaffold

    session.wrote(scaffold.init(paths, session.config, timezone=timezone))
    session.say("Next: slicecast check, then slicecast build.")


@click.command()
@format_option
@click.pass_obj
def check(session: Session, form: str) -> None:
    """List every problem in the project file and the sources.

    Also warns of jobs that never fire, overlap themselves, or are hit by a clock change in the year ahead.
    Exits 1 if a build would fail.

    \b
    Examples:
      slicecast check
      slicecast check --format json
    """
    from slicecast.analysis.checks import Finding

    try:
        findings = session.project().check()
    except InputError as error:
        findings = [Finding("error", "invalid", problem) for problem in error.problems]
    session.end_progress()
    severities = Counter(finding.severity for finding in findings)
    if form != "table":
        from slicecast.api import tables
        from slicecast.cli.listing import show

        show([tables.findings(findings)], form)
    else:
        kinds = Counter[str]()
        for severity, kind, problem in findings:
            kinds[kind] += 1
            if severity == "error" or (kinds[kind] <= _MOST_OF_A_KIND and not session.quiet):
                click.echo(f"{styled(severity, _SEVERITY_COLOURS[severity])}: {styled(str(problem))}")
        for kind, found in kinds.items():
            if kind != "invalid" and found > _MOST_OF_A_KIND:
                session.say(f"... and {found - _MOST_OF_A_KIND:,} more of the kind {kind}; --format csv lists all.")
        session.say(", ".join(count(severities[severity], severity) for severity in _SEVERITY_COLOURS) + ".")
    if severities["error"]:
        raise SystemExit(1)


@click.command()
@where_option
@scenario_option
@keep_going_option
@format_option
@click.pass_obj
def jobs(
    session: Session, where: dict[str, list[str]], scenarios: tuple[str, ...], keep_going: bool, form: str
) -> None:
    """List the jobs as read, with each schedule in words and its next run.

    CSV and JSON give every key and label.

    \b
    Examples:
      slicecast jobs --where 'host=db*'
      slicecast jobs --format csv > jobs-as-read.csv
    """
    from slicecast.cli.listing import show
    from slicecast.model.durations import format_seconds

    table = session.project().jobs(where, scenario=scenarios, keep_going=keep_going)
    session.end_progress()
    if form == "table":
        guess = {True: " (assumed)", False: ""}
        table["duration"] = [
            format_seconds(s) + guess[a] for s, a in zip(table.duration_seconds, table.assumed_duration, strict=True)
        ]
        table["schedule"] = table.schedule.fillna(table["at"])
        table["in_words"] = ("not forecast: " + table.not_forecast).fillna(table.in_words)
        table["place"] = table.file + ":" + table.line.astype("str")
        table = table[["name", "schedule", "in_words", "timezone", "duration", "next_run", "place"]]
    show([table], form)
