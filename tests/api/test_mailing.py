"""Mail through a real SMTP server, which each test starts on loopback."""

import asyncio
import io
import re
import socket
import ssl
import subprocess
from email import message_from_bytes, policy

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from slicecast.api import mailing
from slicecast.report import smtp
from slicecast.report.pdf import NoPangoError
from tests.report.test_page import JOBS, pdf_text

PASSWORD = "correct horse"
LOGIN = 'user = "me"\npassword_file = "smtp.secret"'


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postbox:
    """`replies` holds what to say, in turn, to a recipient or to DATA before accepting."""

    def __init__(self):
        self.mails, self.logins, self.replies = [], [], {}
        self.password = PASSWORD

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if self.replies.get(address):
            return self.replies[address].pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        reply = self.replies["DATA"].pop(0) if self.replies.get("DATA") else "250 OK"
        if reply[0] != "4":
            self.mails.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        if reply == "hang up":
            server.transport.abort()
            await asyncio.sleep(0)
        return reply

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append(server.transport.get_extra_info("ssl_object") is not None)
        return AuthResult(success=(login.login, login.password) == (b"me", self.password.encode()), handled=False)

    @property
    def recipients(self):
        return [recipients for recipients, _ in self.mails]


@pytest.fixture
def serve(work, monkeypatch):
    """Starts a server, and writes a project that sends through it."""
    monkeypatch.setattr(smtp, "_PAUSES", (0, 0))
    controllers = []

    def start(security="starttls", keys='ca_file = "ca.pem"', *, offers=None, certified="127.0.0.1"):
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(certified).configure_cert(context)
        work.write("ca.pem", authority.cert_pem.bytes())
        work.write("smtp.secret", PASSWORD + "\n")
        box = Postbox()
        tls = {"starttls": {"tls_context": context}, "tls": {"ssl_context": context}, "none": {}}[offers or security]
        controller = Controller(
            box,
            "127.0.0.1",
            free_port(),
            server_hostname="test",
            authenticator=box.authenticate,
            auth_require_tls=False,
            **tls,
        )
        controller.start()
        controllers.append(controller)
        write_project(work, controller.port, f'security = "{security}"\n{keys}')
        return box

    yield start
    for controller in controllers:
        controller.stop()


@pytest.fixture
def no_pdf(monkeypatch):
    """Where the delivery is under test, the attachment only costs time."""

    def lacking(page):
        raise NoPangoError("no Pango")

    monkeypatch.setattr(mailing, "pdf", lacking)


def write_project(work, port, keys):
    work.table(
        JOBS,
        f'[email]\nhost = "127.0.0.1"\nport = {port}\nfrom = "Forecasts <slicecast@example.com>"\n{keys}',
        forecast='limits = { peak_running = 2 }\nemail_to = ["a@example.com", "Zoë <b@example.com>"]\n'
        'email_schedule = "0 6 * * *"',
    )


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_the_mail_over_tls_with_a_login(work, serve, security):
    box = serve(security, f'ca_file = "ca.pem"\n{LOGIN}')
    assert "Sent to a@example.com, b@example.com" in work.run("email", "day").stdout
    ((recipients, mail),) = box.mails
    assert (recipients, box.logins) == (["a@example.com", "b@example.com"], [True])
    verdict = "Peak of 3 running at Mon 02:20, over the limit of 2; 2 of them are billing."
    assert mail["Subject"] == f"Over the limit: day, Mon 1 Mar 2027. {verdict}"
    assert (mail["To"].addresses[1].display_name, mail["Date"].datetime.year) == ("Zoë", 2027)
    assert mail["Message-ID"].endswith("@example.com>")
    assert [part.get_content_type() for part in mail.walk()] == [
        *("multipart/mixed", "multipart/alternative", "text/plain", "multipart/related", "text/html"),
        *("image/png", "image/png", "application/pdf"),
    ]
    html = mail.get_body(["html"]).get_content()
    pictures = [part for part in mail.walk() if part.get_content_type() == "image/png"]
    assert [f"<{cid}>" for cid in re.findall(r'src="cid:([^"]*)"', html)] == [part["Content-ID"] for part in pictures]
    assert all(part.get_content().startswith(b"\x89PNG") for part in pictures)
    assert not re.search("<svg|<style|<script|data:|class=", html)
    attachment = pdf_text(io.BytesIO(next(mail.iter_attachments()).get_content()))
    assert all(verdict in text for text in (html, mail.get_body(["plain"]).get_content(), attachment))
    assert len(work.load().builds("day")) == 1


@pytest.mark.usefixtures("no_pdf")
class TestDelivery:
    def test_lines_are_as_rfc_5321_wants_them(self, work, serve):
        serve()
        work.write(
            "jobs.csv", "name,schedule,application\n" + "".join(f"{n}{'ü' * 900},@daily,{'x' * 2000}\n" for n in "ab")
        )
        work.run("email", "day", "--dry-run")
        lines = (work.folder / "day.eml").read_bytes().split(b"\r\n")
        assert all(len(line) <= 998 and line.isascii() and not set(line) & set(b"\r\n") for line in lines)

    def test_a_password_from_a_variable_in_any_script(self, work, serve):
        box = serve(keys='ca_file = "ca.pem"\nuser = "me"\npassword_env = "MAIL_SECRET"')
        box.password = "pässwörd"
        assert "holds no password" in work.run("email", "day", status=1).stderr
        work.run("email", "day", "--to", "c@example.com", "--to", "c@example.com", env={"MAIL_SECRET": box.password})
        assert box.recipients == [["c@example.com"]]
        assert "No PDF is attached" in box.mails[0][1].get_body(["plain"]).get_content()

    def test_a_wrong_password_is_not_shown(self, work, serve):
        box = serve(keys=f'ca_file = "ca.pem"\n{LOGIN}')
        box.password = "another"
        output = work.run("email", "day", status=1).output
        assert "refused the login" in output
        assert PASSWORD not in output
        assert box.mails == []

    @pytest.mark.parametrize("security", ["starttls", "tls"])
    @pytest.mark.parametrize(("keys", "certified"), [("", "127.0.0.1"), ('ca_file = "ca.pem"', "other.example")])
    def test_an_untrusted_certificate_gets_neither_password_nor_mail(self, work, serve, security, keys, certified):
        box = serve(security, f"{keys}\n{LOGIN}", certified=certified)
        assert "certificate is not trusted" in work.run("email", "day", status=1).stderr
        assert (box.logins, box.mails) == ([], [])

    def test_no_password_goes_in_plain_text(self, work, serve):
        box = serve("starttls", LOGIN, offers="none")
        assert "STARTTLS" in work.run("email", "day", status=1).stderr
        project = work.folder / "slicecast.toml"
        project.write_text(project.read_text().replace("starttls", "none"))
        assert "plain text" in work.run("email", "day", status=1).stderr
        assert (box.logins, box.mails) == ([], [])

    def test_a_refused_recipient_is_named_and_the_others_get_theirs(self, work, serve):
        box = serve("none")
        box.replies["a@example.com"] = ["550 No such user"]
        error = work.run("email", "day", status=1).stderr
        assert re.search(r"Mail to a@example\.com through 127\.0\.0\.1:\d+ failed.*550 No such user", error)
        assert box.recipients == [["b@example.com"]]
        assert work.load().stored("day").heading.mailed_at

    @pytest.mark.parametrize(
        ("replies", "deliveries"),
        [
            ({"DATA": ["451 Later", "451 Later"]}, [["a@example.com", "b@example.com"]]),
            ({"b@example.com": ["450 Greylisted"]}, [["a@example.com"], ["b@example.com"]]),
            ({"b@example.com": ["421 Closing"]}, [["a@example.com", "b@example.com"]]),
        ],
    )
    def test_a_passing_fault_is_retried_and_each_gets_one_mail(self, work, serve, replies, deliveries):
        box = serve()
        box.replies = replies
        work.run("email", "day")
        assert box.recipients == deliveries

    def test_retries_end(self, work, serve):
        box = serve()
        box.replies["DATA"] = ["451 Later"] * 4
        assert "451 Later" in work.run("email", "day", status=1).stderr
        assert (box.mails, len(box.replies["DATA"])) == ([], 1)

    def test_a_mail_that_may_have_arrived_is_not_sent_again(self, work, serve):
        box = serve("none")
        box.replies["DATA"] = ["hang up"]
        assert "may have been delivered" in work.run("email", "day", status=1).stderr
        assert len(box.mails) == 1

    def test_no_server_and_a_silent_one(self, work, monkeypatch):
        monkeypatch.setattr(smtp, "_PAUSES", ())
        with socket.socket() as ours:
            ours.bind(("127.0.0.1", 0))
            port = ours.getsockname()[1]
            write_project(work, port, 'timeout = "1s"')
            assert f"127.0.0.1:{port} failed: Connection refused" in work.run("email", "day", status=1).stderr
            ours.listen()
            assert "timed out" in work.run("email", "day", status=1).stderr

    @pytest.mark.parametrize(
        ("file", "old", "new", "words"),
        [
            ("jobs.csv", "20 2", "61 2", "jobs.csv:4: c: schedule '61 2"),
            ("slicecast.toml", "limits", "limts", "Did you mean 'limits'"),
        ],
    )
    def test_a_failed_build_mails_the_failure(self, work, serve, file, old, new, words):
        box = serve()
        work.write(file, (work.folder / file).read_text().replace(old, new))
        assert words in work.run("email", "day", status=1).stderr
        ((_, mail),) = box.mails
        assert mail["Subject"].startswith("Forecast failed: day, Mon 1 Mar 2027")
        assert words in mail.get_body(["plain"]).get_content()

    def test_no_build_sends_the_stored_one_and_says_if_it_is_stale(self, work, serve):
        box = serve()
        work.run("build")
        work.write("jobs.csv", "name,schedule\nx,@daily\n")
        work.run("email", "day", "--no-build")
        assert "Peak of 3" in box.mails[0][1]["Subject"]
        assert "is stale" in box.mails[0][1].get_body(["html"]).get_content()

    def test_a_dry_run_sends_nothing_and_stays_small(self, work, serve):
        box = serve()
        rows = "".join(f"{'j' * 3000}{n},0 {n % 3} * * *,5h,{'g' * 3000}{n % 9}\n" for n in range(60))
        work.write("jobs.csv", "name,schedule,duration,application\n" + rows)
        work.run("email", "day", "--dry-run", "-o", "x.eml")
        mail = message_from_bytes((work.folder / "x.eml").read_bytes(), policy=policy.default)
        assert 3000 < len(mail.get_body(["html"]).as_bytes()) < 80_000
        assert box.mails == []

    @pytest.mark.parametrize("address", ["nobody", "a@example.com\nBcc: x@example.com", "a@b@c"])
    def test_a_bad_address_is_refused(self, work, serve, address):
        box = serve()
        assert "not a mail address" in work.run("email", "day", "--to", address, status=1).stderr
        assert box.mails == []


def test_the_printed_cron_lines_run_quietly_under_a_bare_shell(work, serve, tmp_path):
    box = serve(keys=f'ca_file = "ca.pem"\n{LOGIN}')
    work.run("build", "--start", "2020-01-01")
    moved = tmp_path / "it's 100% odd\\\\ $HOME"
    work.folder.rename(moved)
    lines = work.run("--config", moved, "crontab").stdout.splitlines()
    assert [line.split()[:5] for line in lines] == [["0", "6", "*", "*", "*"], ["0", "3", "1", "*", "*"]]
    (tmp_path / "slicecast.py").write_text("raise SystemExit('imported from the home folder')")
    for line in lines:
        command = line.split(maxsplit=5)[5]
        assert not re.search(r"(?<!\\)%", command)
        as_cron_hands_it_on = re.sub(r"\\([%\\])", r"\1", command)
        for text in (command, as_cron_hands_it_on):
            result = subprocess.run(["/bin/sh", "-c", text], env={}, cwd=tmp_path, capture_output=True, check=False)
            assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert len(box.mails) == 2
    assert work.json("--config", moved, "list", "day")[-1]["purged"]
