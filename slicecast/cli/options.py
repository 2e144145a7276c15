"""Options that several commands share."""

from collections.abc import Callable

import click

format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
    help="How to list.",
)
build_option = click.option(
    "--build", "build_id", type=int, metavar="ID", help="An earlier build; `list NAME` shows them."
)
scenario_option = click.option(
    "--scenario", "scenarios", multiple=True, metavar="NAME|FILE", help="With this scenario; repeatable."
)
keep_going_option = click.option("--keep-going", is_flag=True, help="Leave out jobs that cannot be read, and say so.")


def _pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for value in values:
        key, equals, glob = value.partition("=")
        if not equals or not key:
            raise click.BadParameter(f"{value!r} is not KEY=GLOB. Write it like host=db*.")
        where.setdefault(key.strip(), []).append(glob)
    return where


where_option = click.option(
    "--where", multiple=True, metavar="KEY=GLOB", callback=_pairs, help="Only jobs that match; repeatable."
)


def window_options[F: Callable[..., None]](command: F) -> F:
    for option in (
        click.option("--end", metavar="DATETIME", help="Instead of a duration."),
        click.option("--duration", metavar="DURATION", help="Like 12h, 7d or 1mo."),
        click.option("--start", metavar="WHEN", help="today, tomorrow, a date, a date-time, or an offset like +2h."),
        click.option("--slice", metavar="SIZE", help="1m, 5m, 10m, 15m, 30m, 1h, 1d, 1w or 1mo."),
    ):
        command = option(command)
    return command


def check_window(window: dict[str, str | None]) -> None:
    """A bad value on the command line is wrong usage, not a fault of the project."""
    from slicecast.model.errors import InputError
    from slicecast.model.forecast import Forecast

    if window["duration"] and window["end"]:
        raise click.UsageError("Give --duration or --end, not both.")
    try:
        Forecast().changed(window)
    except InputError as error:
        raise click.UsageError("\n".join(f"--{problem}" for problem in error.problems)) from None
