"""Builds a forecast and mails its report, or the reason that there is none."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import date
from email.message import EmailMessage
from os import PathLike
from pathlib import Path

from slicecast.api.inputs import require_sound
from slicecast.api.opening import open_project, warn
from slicecast.api.project import Project
from slicecast.api.unattended_settings import parse_addresses
from slicecast.model.errors import SlicecastError
from slicecast.model.forecast import Forecast
from slicecast.model.progress import Notify, Progress, silent
from slicecast.model.result import Heading
from slicecast.model.settings import one_or_many
from slicecast.model.wording import quote
from slicecast.report.files import require_ending, write_whole
from slicecast.report.mail import Envelope, failure_mail, report_mail
from slicecast.report.pdf import NoPangoError, pdf
from slicecast.report.smtp import DeliveryError, deliver

_NO_SENDER = "slicecast@localhost"


def email(
    name: str,
    path: str | PathLike[str] = "slicecast.toml",
    *,
    to: str | Iterable[str] = (),
    build: bool = True,
    keep_going: bool = False,
    draft: str | PathLike[str] | None = None,
    now: str | date | None = None,
    notify: Notify = warn,
    progress: Progress = silent,
) -> list[str]:
    """Mails the forecast, and gives the addresses that it went to. With `draft`, writes that .eml file instead.

    If the build fails, even for a mistake in the project file, the failure is mailed and then raised.
    """
    notices: list[str] = []
    if draft:
        require_ending(Path(draft), "eml")

    def note(text: str) -> None:
        notices.append(text)
        notify(text)

    project = open_project(path, now, note, progress)
    envelope = _envelope(project, name, one_or_many(to), is_draft=bool(draft))
    addresses = [recipient.addr_spec for recipient in envelope.recipients]
    settings = project.file.settings.email
    server = settings.server(project.file.path) if settings and not draft else None

    def send(message: EmailMessage) -> None:
        if server:
            progress("Sending", 0)
            deliver(server, envelope.sender.addr_spec, addresses, message.as_bytes())
        elif draft:
            write_whole(Path(draft), message.as_bytes())

    try:
        require_sound(project.file)
        made = project.build(name, keep_going=keep_going) if build else project.stored(name)
        page = made.page(mailed=True)
        if page.outlook.heading.window.end <= project.now:
            note("The period of this forecast has passed.")
        try:
            attachment = pdf(page)
        except NoPangoError as error:
            notify(str(error))
            attachment = None
        message = report_mail(envelope, page, attachment, notices)
    except (SlicecastError, OSError, MemoryError) as failure:
        try:
            send(failure_mail(envelope, name, str(failure) or "Out of memory."))
        except SlicecastError as unsent:
            raise SlicecastError(f"{failure}\n{unsent}") from failure
        notify(f"The failure was {f'written to {draft}' if draft else f'mailed to {", ".join(addresses)}'}.")
        raise
    with _noted(project, made.heading) if server else nullcontext():
        send(message)
    return addresses


@contextmanager
def _noted(project: Project, heading: Heading) -> Iterator[None]:
    """The next mail tells what changed since the last one that anyone got."""
    try:
        yield
    except DeliveryError as error:
        if error.delivered:
            project.store.mark_mailed(heading, project.now)
        raise
    project.store.mark_mailed(heading, project.now)


def _envelope(project: Project, name: str, to: list[str], *, is_draft: bool) -> Envelope:
    file, settings = project.file, project.file.settings.email
    try:
        configured = project.settings(name).email_to
        recipients = {each.addr_spec: each for text in to or configured for each in parse_addresses(text)}
        if not recipients:
            raise SlicecastError(
                f'The forecast {quote(name)} has no recipient. Give it email_to = ["ops@example.com"], or pass --to.'
            )
        if not settings and not is_draft:
            raise SlicecastError(f"{file.document.name} has no [email] section. Add one, with `host` and `from`.")
    except SlicecastError:
        # What is missing may be missing only because it has a mistake.
        require_sound(file)
        raise
    sender = parse_addresses(settings.sender if settings else _NO_SENDER)[0]
    return Envelope(sender, list(recipients.values()), file.clock(Forecast()).local(project.now))
