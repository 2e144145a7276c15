"""Forecast the load of scheduled jobs, slice by slice.

build = slicecast.load("slicecast.toml").build("daily")
build.slices
build.runs(where={"host": "db*"})
build.report("daily.pdf")
"""

from importlib import import_module
from typing import TYPE_CHECKING

from slicecast.model import VERSION
from slicecast.model.errors import InputError, Problem, SlicecastError

if TYPE_CHECKING:
    from slicecast.api.backtesting import Backtest
    from slicecast.api.build import Build
    from slicecast.api.comparison import Comparison
    from slicecast.api.levelling import Levelling
    from slicecast.api.mailing import email
    from slicecast.api.opening import load, preview
    from slicecast.api.project import Project
    from slicecast.api.risk import Risk
    from slicecast.api.scaffold import demo, init

__version__ = VERSION
__all__ = [
    "Backtest",
    "Build",
    "Comparison",
    "InputError",
    "Levelling",
    "Problem",
    "Project",
    "Risk",
    "SlicecastError",
    "demo",
    "email",
    "init",
    "load",
    "preview",
]

# Imported on first use, so that `slicecast --help` does not wait for the array libraries.
_MODULES = {
    "Build": "build",
    "Comparison": "comparison",
    "Project": "project",
    "Backtest": "backtesting",
    "Levelling": "levelling",
    "Risk": "risk",
    "load": "opening",
    "preview": "opening",
    "email": "mailing",
    "demo": "scaffold",
    "init": "scaffold",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'slicecast' has no attribute {name!r}")
    return getattr(import_module(f"slicecast.api.{_MODULES[name]}"), name)
