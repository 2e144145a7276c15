"""The report as PDF."""

import io
from contextlib import redirect_stdout
from typing import Protocol

from slicecast.model.errors import SlicecastError

_INSTALL_PANGO = """PDF needs the Pango library, which is not installed. HTML reports work without it. To install it:
  Debian, Ubuntu: sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0
  Fedora, RHEL:   sudo dnf install pango
  macOS:          brew install pango
  Windows:        in MSYS2, pacman -S mingw-w64-x86_64-pango"""


class NoPangoError(SlicecastError):
    pass


class Printable(Protocol):
    def for_print(self) -> str: ...


def pdf(page: Printable) -> bytes:
    try:
        # Without Pango, WeasyPrint prints a banner on standard output before it raises.
        with redirect_stdout(io.StringIO()):
            from weasyprint import HTML, URLFetcher
    except OSError:
        raise NoPangoError(_INSTALL_PANGO) from None
    # By default WeasyPrint would read any file or URL that the page names.
    document: bytes = HTML(string=page.for_print(), url_fetcher=URLFetcher(allowed_protocols={"data"})).write_pdf()
    return document
