"""The cron lines that send a project's mails and purge its store, and their place in the user's crontab."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from slicecast.api.project_file import ProjectFile
from slicecast.model.errors import InputError, SlicecastError
from slicecast.model.wording import quote

_LONGEST_COMMAND = 990  # Debian's cron takes 1,000 characters


def cron_lines(file: ProjectFile) -> list[str]:
    settings = file.settings
    mailed = {name: each for name, each in settings.forecasts.items() if each.email_schedule}
    if incomplete := [name for name, each in mailed.items() if not (each.email_to and settings.email)]:
        message = "has an email_schedule, so it needs `email_to`, and the project needs an [email] section."
        raise InputError(file.problem(("forecasts", name), f"forecast {name} {message}") for name in incomplete)
    # cron's PATH is bare, and it starts in the home folder, from which -P keeps Python from importing.
    program = [sys.executable, "-P", "-m", "slicecast", "--quiet", "--config", str(_path(file))]
    jobs = [(each.email_schedule, ["email", *["--"] * name.startswith("-"), name]) for name, each in mailed.items()]
    lines = []
    for schedule, arguments in (*jobs, (settings.purge.schedule, ["purge"])):
        command = f"{' '.join(map(_quoted, program + arguments))} {_mark(file)}"
        if len(command.encode(errors="replace")) > _LONGEST_COMMAND or re.search(r"[\r\n\0]", command):
            raise SlicecastError(
                f"{quote(command)} is too long for cron, or has a line break. Use a plainer path or name."
            )
        lines.append(f"{schedule} {command}")
    return lines


def _path(file: ProjectFile) -> Path:
    return file.folder.resolve() / file.document.name


def _mark(file: ProjectFile) -> str:
    """Ends each line, so that installing again finds this project's lines and no others."""
    return f"# slicecast {hashlib.sha256(os.fsencode(_path(file))).hexdigest()[:12]}"


def _quoted(word: str) -> str:
    """cron ends a command at a bare %, even inside quotes, and Debian's halves a double backslash."""
    pieces = re.split(r"(%)|(?<=\\)", word)
    return "".join("\\%" if piece == "%" else shlex.quote(piece) for piece in pieces if piece) or "''"


def install(file: ProjectFile) -> bool:
    """Puts the project's lines into the user's crontab, in place of its earlier ones. False if they were there."""
    ours = [os.fsencode(line) for line in cron_lines(file)]
    if not (crontab := shutil.which("crontab")):
        raise SlicecastError(
            "There is no `crontab` command. Install cron, or give the printed lines to your scheduler."
        )
    import fcntl

    # Two projects that installed at once would each write back a crontab without the other's lines.
    lock = os.open(Path.home() if Path.home().is_dir() else "/", os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        listed = _run(crontab, "-l")
        # Any other failure might hide lines, which writing would then destroy.
        if listed.returncode and not re.search(rb"no crontab for|can't open .*No such file", listed.stderr):
            raise _failed("read", listed)
        merged = _merged(listed.stdout, ours, _mark(file).encode())
        if merged != listed.stdout and (written := _run(crontab, "-", merged)).returncode:
            raise _failed("written", written)
        return merged != listed.stdout
    finally:
        os.close(lock)


def _merged(crontab: bytes, ours: list[bytes], mark: bytes) -> bytes:
    lines = crontab.removesuffix(b"\n").split(b"\n") if crontab else []
    is_ours = [line.rstrip().endswith(mark) and not line.lstrip().startswith(b"#") for line in lines]
    # The schedules are on the machine's clock, so they go above any CRON_TZ.
    stops = (place for place, line in enumerate(lines) if is_ours[place] or re.match(rb"\s*CRON_TZ\s*=", line))
    place = next(stops, len(lines))
    others = [line for line, replaced in zip(lines, is_ours, strict=True) if not replaced]
    return b"\n".join([*others[:place], *ours, *others[place:], b""])


def _run(crontab: str, argument: str, text: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        [crontab, argument], input=text, capture_output=True, env=os.environ | {"LC_ALL": "C"}, check=False
    )


def _failed(verb: str, result: subprocess.CompletedProcess[bytes]) -> SlicecastError:
    said = result.stderr.decode(errors="replace").strip()
    return SlicecastError(f"Your crontab could not be {verb}, and was left as it is. `crontab` said: {said}")
