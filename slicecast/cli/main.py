"""The `slicecast` command. Subcommands import what they need when they run, so that help is instant."""

import gc
import io
import logging
import sys
from typing import override

import click

from slicecast.cli import building, comparing, deciding, explaining, levelling, reading, starting, unattended
from slicecast.cli.session import Session, say_error
from slicecast.model import VERSION
from slicecast.model.errors import SlicecastError


class _Group(click.Group):
    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use."""
        return list(self.commands)

    @override
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SlicecastError as error:
            message = str(error)
        except MemoryError:
            message = "Out of memory. Shorten the window, or split the project."
        except BrokenPipeError:
            raise
        except OSError as error:
            message = f"{error.filename or 'Output'}: {error.strerror}."
        if ctx.obj:
            ctx.obj.end_progress()
        say_error(message)
        raise SystemExit(1)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--config",
    default="slicecast.toml",
    envvar="SLICECAST_CONFIG",
    show_envvar=True,
    metavar="PATH",
    show_default=True,
    help="The project file.",
)
@click.option(
    "--now",
    envvar="SLICECAST_NOW",
    show_envvar=True,
    metavar="DATETIME",
    help="Forecast as if it were this time.",
)
@click.option("--quiet", "-q", is_flag=True, help="Print only data that was asked for, and errors.")
@click.version_option(VERSION, prog_name="slicecast")
@click.pass_context
def cli(ctx: click.Context, config: str, now: str | None, quiet: bool) -> None:
    """Forecast the load of scheduled jobs, slice by slice.

    \b
    Examples:
      slicecast demo                      see a report on a made-up company
      crontab -l | slicecast preview -    chart your own jobs
      slicecast init jobs.csv /etc/cron.d
      slicecast build
      slicecast report daily --format pdf
    """
    ctx.obj = Session(config, now, quiet)
    ctx.call_on_close(ctx.obj.end_progress)


for command in (
    *(starting.demo, building.preview, starting.init, starting.check, starting.jobs, building.build),
    *(reading.list_, reading.slices, reading.runs, reading.report),
    *(explaining.why, explaining.services, explaining.stats, comparing.whatif, comparing.diff),
    *(deciding.windows, levelling.level, deciding.risk, deciding.backtest),
    *(unattended.email, unattended.purge, unattended.crontab),
):
    cli.add_command(command)


def main() -> None:
    # Libraries log about their font caches and the like, and cron mails whatever is printed.
    logging.disable(logging.WARNING)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # The imports alone make objects enough for many fruitless collections, and for a slow one at exit.
    gc.set_threshold(200_000)
    try:
        cli()
    finally:
        gc.freeze()
