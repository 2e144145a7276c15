"""The Jinja templates. Everything that they print is escaped, whatever a template's name ends in."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

from slicecast.model.moments import format_clock_time
from slicecast.model.wording import count, printable, short


def template_text(name: str) -> str:
    return files("slicecast.templates").joinpath(name).read_text("utf-8")


def render(template: str, /, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(template_text),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters.update(number="{:,}".format, count=count, short=short, clock_time=format_clock_time)
    return environment
