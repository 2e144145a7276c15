"""The e-mail: a report that reads well on a phone, or the news that there is none."""

from dataclasses import dataclass
from datetime import datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid
from typing import TYPE_CHECKING, NamedTuple

from slicecast.model import VERSION
from slicecast.model.wording import printable, short
from slicecast.report.files import file_name
from slicecast.report.outlook import Verdict
from slicecast.report.templates import render

if TYPE_CHECKING:
    from slicecast.report.page import Page

_CHART_WIDTH = 380  # points: its text is still legible when a phone shrinks it
_MOST_FAULTS = 40


class _Picture(NamedTuple):
    title: str
    id: str
    png: bytes
    merged: int


@dataclass(frozen=True)
class Envelope:
    sender: Address
    recipients: list[Address]
    now: datetime


def report_mail(envelope: Envelope, page: Page, pdf: bytes | None, notices: list[str]) -> EmailMessage:
    outlook = page.outlook
    heading, window, dates = outlook.heading, outlook.heading.window, outlook.dates
    charts = {page.chart: f"Starts per {window.size.noun}"} if outlook.slices.load.starts.any() else {}
    charts |= {"area": "Jobs running"} if outlook.peak else {}
    pictures = [
        _Picture(title, _new_id(envelope)[1:-1], page.chart_of(kind, _CHART_WIDTH).png(), page.series(kind).bars.merged)
        for kind, title in charts.items()
    ]
    day = window.clock.order_date(window.start)
    attached = "The whole report is attached." if pdf else "No PDF is attached: the sender lacks the Pango library."
    message = _message(
        envelope,
        dates.pattern(day, "EEE d MMM y"),
        outlook.verdict,
        heading.name,
        title=heading.forecast.description or heading.name,
        period=f"{dates.moment(window.start)} to {dates.moment(window.end)}, {window.clock.zone.key}",
        faults=notices,
        page=page,
        pictures=pictures,
        footer=f"{attached} Build {heading.id}, made {dates.moment(heading.built_at)} by slicecast {heading.version}.",
    )
    *_, html = message.iter_parts()
    for picture in pictures:
        name = f"{file_name(picture.title)}.png"
        html.add_related(picture.png, "image", "png", cid=f"<{picture.id}>", filename=name, disposition="inline")
    if pdf:
        message.add_attachment(
            pdf, maintype="application", subtype="pdf", filename=f"{file_name(heading.name)}-{day}.pdf"
        )
    return message


def failure_mail(envelope: Envelope, name: str, error: str) -> EmailMessage:
    lines = [short(line.strip(), 400) for line in error.splitlines()]
    if len(lines) > _MOST_FAULTS:
        lines[_MOST_FAULTS:] = ["... `slicecast check` lists them all."]
    return _message(
        envelope,
        f"{envelope.now:%a} {envelope.now.day} {envelope.now:%b %Y}",
        Verdict("failed", "The build failed, so there is no new forecast."),
        name,
        title=name,
        period=f"Tried at {envelope.now:%Y-%m-%d %H:%M}, {envelope.now.tzinfo}",
        faults=lines,
        page=None,
        footer=f"Earlier builds are unchanged. Sent by slicecast {VERSION}.",
    )


def _message(envelope: Envelope, day: str, verdict: Verdict, name: str, **values: object) -> EmailMessage:
    message = EmailMessage(SMTP.clone(cte_type="7bit"))
    subject = short(printable(f"{verdict.word}: {name}, {day}. {verdict.sentence}"), 250)
    # Both the email package and mail programs would decode =?...?= in a user's text as an encoded word.
    message["Subject"] = subject.replace("=?", "=\u2060?")
    message["From"], message["To"] = envelope.sender, envelope.recipients
    message["Date"], message["Message-ID"] = format_datetime(envelope.now), _new_id(envelope)
    message["Auto-Submitted"] = "auto-generated"  # RFC 3834: no out-of-office replies
    message.set_content(render("mail.txt.j2", verdict=verdict, **values))
    html = render("mail.html.j2", verdict=verdict, name=name, **values)
    message.add_alternative(html, subtype="html", cte="quoted-printable")
    return message


def _new_id(envelope: Envelope) -> str:
    return make_msgid(domain=envelope.sender.domain)
