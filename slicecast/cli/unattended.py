"""Commands for running with no one watching."""

import click

from slicecast.cli.options import keep_going_option
from slicecast.cli.session import Session, styled
from slicecast.model.wording import count


@click.command()
@click.argument("name")
@click.option("--to", multiple=True, metavar="ADDRESS", help="Instead of the forecast's email_to; repeatable.")
@click.option("--no-build", is_flag=True, help="Send the latest stored build.")
@keep_going_option
@click.option("--dry-run", is_flag=True, help="Write the mail to a file, and send nothing.")
@click.option("--output", "-o", metavar="FILE.eml", help="For --dry-run. Default: NAME.eml.")
@click.pass_obj
def email(
    session: Session,
    name: str,
    to: tuple[str, ...],
    no_build: bool,
    keep_going: bool,
    dry_run: bool,
    output: str | None,
) -> None:
    """Build a forecast and mail its report.

    If the build fails, that is mailed instead. Exits 1 then, or if anyone did not get the mail.

    \b
    Examples:
      slicecast email daily
      slicecast email daily --to me@example.com --no-build
      slicecast email daily --dry-run -o daily.eml
    """
    from pathlib import Path

    from slicecast.api import mailing
    from slicecast.report.files import file_name

    if output and not dry_run:
        raise click.UsageError("--output goes with --dry-run.")
    draft = Path(output or f"{file_name(name)}.eml") if dry_run else None
    sent = mailing.email(
        name,
        session.config,
        to=to,
        build=not no_build,
        keep_going=keep_going,
        draft=draft,
        now=session.now,
        notify=session.notice,
        progress=session.progress,
    )
    if draft:
        session.wrote(draft)
    else:
        session.say(f"Sent to {', '.join(sent)}.")


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would go, and delete nothing.")
@click.pass_obj
def purge(session: Session, dry_run: bool) -> None:
    """Delete the slices and members of builds that ended long ago.

    That is 30 days, or `after` in the [purge] section. Each forecast keeps its last build time.

    \b
    Example:
      slicecast purge --dry-run
    """
    project = session.project()
    purged = project.purge(dry_run=dry_run)
    for heading, slices in purged.builds:
        ended = heading.window.clock.local(heading.window.end)
        session.say(
            styled(f"{heading.name}, build {heading.id}: {count(slices, 'slice')}, ended {ended:%Y-%m-%d %H:%M}")
        )
    removed = f"{count(sum(slices for _, slices in purged.builds), 'slice')} of {count(len(purged.builds), 'build')}"
    if not purged.builds:
        session.say(f"Nothing to purge: no build with slices ended more than {project.file.settings.purge.after} ago.")
    elif dry_run:
        session.say(f"Would purge {removed}, with their members.")
    else:
        session.say(f"Purged {removed}, with their members, and freed {purged.freed_bytes // 1000:,} kB.")


@click.command()
@click.option("--install", is_flag=True, help="Merge the lines into your crontab, touching no other.")
@click.pass_obj
def crontab(session: Session, install: bool) -> None:
    """Print the cron lines that send the e-mails and purge the store.

    \b
    Examples:
      slicecast crontab
      slicecast crontab --install
    """
    project = session.project()
    lines = project.cron_lines()
    if not install:
        click.echo("\n".join(lines))
    elif project.install_cron_lines():
        session.say("\n".join([*lines, f"Installed {count(len(lines), 'line')} in your crontab."]))
    else:
        session.say("Your crontab has these lines already.")
