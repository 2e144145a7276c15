"""Hands a mail to an SMTP server, and never twice for one recipient."""

import base64
import smtplib
import ssl
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

from slicecast.model.errors import SlicecastError
from slicecast.model.wording import short

_PAUSES = (2, 8)  # seconds before each further try


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    security: str  # starttls, tls or none
    timeout: int
    ca_file: str | None
    user: str | None
    password: str = field(repr=False)

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class DeliveryError(SlicecastError):
    """Some or all recipients did not get the mail. `failed` gives the reason for each."""

    def __init__(self, server: Server, delivered: list[str], failed: dict[str, str]) -> None:
        self.delivered, self.failed = delivered, failed
        by_reason = {why: [who for who in failed if failed[who] == why] for why in failed.values()}
        lines = [f"Mail to {', '.join(who)} through {server} failed: {why}" for why, who in by_reason.items()]
        super().__init__("\n".join(lines + [f"It was sent to {', '.join(delivered)}."] * bool(delivered)))


class _FinalError(Exception):
    """Trying again would not help, or might deliver twice."""


def deliver(server: Server, sender: str, recipients: list[str], mail: bytes) -> None:
    pending, delivered, failed = list(recipients), list[str](), dict[str, str]()
    for pause in (0, *_PAUSES):
        time.sleep(pause)
        try:
            with _session(server) as smtp:
                accepted = _offer(smtp, sender, pending, failed)
                if accepted:
                    _transfer(smtp, mail)
                delivered += accepted
                pending = [who for who in pending if who not in accepted]
        except (OSError, _FinalError) as error:
            why, passing = _explained(error, server)
            failed |= dict.fromkeys(pending, why)
            if not passing:
                break
        if not pending:
            break
    if failed := {who: why for who, why in failed.items() if who not in delivered}:
        raise DeliveryError(server, delivered, failed)


@contextmanager
def _session(server: Server) -> Iterator[smtplib.SMTP]:
    # Without a context, smtplib verifies no certificate.
    context = ssl.create_default_context(cafile=server.ca_file)
    if server.security == "tls":
        smtp: smtplib.SMTP = smtplib.SMTP_SSL(server.host, server.port, timeout=server.timeout, context=context)
    else:
        smtp = smtplib.SMTP(server.host, server.port, timeout=server.timeout)
    with closing(smtp):
        if server.security == "starttls":
            smtp.starttls(context=context)
        smtp.ehlo_or_helo_if_needed()
        if server.user:
            _log_in(smtp, server.user, server.password)
        yield smtp
        with suppress(OSError):
            smtp.quit()


def _log_in(smtp: smtplib.SMTP, user: str, password: str) -> None:
    if (user + password).isascii():
        smtp.login(user, password)
        return
    # smtplib can send only ASCII, though RFC 4616 says that PLAIN is UTF-8.
    code, reply = smtp.docmd("AUTH", "PLAIN " + base64.b64encode(f"\0{user}\0{password}".encode()).decode())
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reply)


def _offer(smtp: smtplib.SMTP, sender: str, pending: list[str], failed: dict[str, str]) -> list[str]:
    """The recipients that the server accepts. Those that it refuses for good leave `pending`."""
    code, reply = smtp.mail(sender)
    if code != 250:
        raise smtplib.SMTPSenderRefused(code, reply, sender)
    accepted = []
    for who in list(pending):
        code, reply = smtp.rcpt(who)
        if code in (250, 251):
            accepted.append(who)
        elif code == 421:  # the server is closing the connection
            raise smtplib.SMTPResponseException(code, reply)
        else:
            failed[who] = f"the server refused the recipient ({_reply(code, reply)})."
            if code // 100 != 4:
                pending.remove(who)
    return accepted


def _transfer(smtp: smtplib.SMTP, mail: bytes) -> None:
    try:
        code, reply = smtp.data(mail)
    except smtplib.SMTPServerDisconnected:
        raise _FinalError(
            "the server did not confirm the mail. It may have been delivered, so it was not sent again."
        ) from None
    if code != 250:
        raise smtplib.SMTPDataError(code, reply)


def _explained(error: Exception, server: Server) -> tuple[str, bool]:
    """The reason, and whether it may pass."""
    match error:
        case smtplib.SMTPResponseException(smtp_code=code, smtp_error=reply):
            what = {
                smtplib.SMTPAuthenticationError: "the login. Check `user` and the password",
                smtplib.SMTPSenderRefused: "the sender. Check `from`, and whether it needs a `user`",
            }.get(type(error), "it")
            return f"the server refused {what} ({_reply(code, reply)}).", code // 100 == 4
        case ssl.SSLCertVerificationError():
            advice = "Check `host`, or name your own authority's certificate with `ca_file`."
            return f"its certificate is not trusted ({error.verify_message}). {advice}", False
        case ssl.SSLError() if not isinstance(error, ssl.SSLEOFError):
            return f"TLS failed ({error.reason}). Port 587 is usually starttls, and 465 tls.", False
        case smtplib.SMTPNotSupportedError():
            return f"{error} Check `port`, `security` and `user`.", False
        case _FinalError():
            return str(error), False
    cause = getattr(error, "strerror", None) or error
    return f"{cause}. Check `host`, `port` and `security` (now {server.security}).", True


def _reply(code: int, text: bytes | str) -> str:
    return short(f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}", 300)
