"""What a shell command says about its job. Nothing but a program's name leaves here: arguments hold passwords."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from slicecast.model.durations import parse_seconds
from slicecast.model.errors import BadValueError

_TOKEN = re.compile(
    r"""(?P<redirect>[\d&]?[<>]+&?)|(?P<operator>&&|\|\||[;&|()])|(?P<word>(?:
        \{\{[^{}]*\}\}|\$\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)?|\$\[[^\]]*\]?|\$\{[^}]*\}?
        |'[^']*'?|"(?:\\.|[^"\\])*+"?|`[^`]*`?|\\.|[^\s;&|()<>]
    )++)""",
    re.VERBOSE,
)
_KEYWORDS = frozenset(("if", "then", "else", "elif", "fi", "while", "until", "do", "done", "!", "{", "}"))
_TESTS = frozenset(("test", "[", "[["))
_SET_UP = frozenset(
    (
        *_TESTS,
        "cd",
        "pushd",
        "source",
        ".",
        "export",
        "set",
        "unset",
        "umask",
        "ulimit",
        "sleep",
        "exit",
        "for",
    )
)
# These name the job only if it runs nothing else.
_MINOR = frozenset(("echo", "printf", "date", "mkdir", "touch", "true", ":", "command", "which", "pgrep", "pidof"))
_MINOR |= {"grep", "curl", "wget", "flock"}

# A wrapper's options that take a value, and how many operands stand before the command that it runs.
_WRAPPERS = {
    "flock": ("-w -E --wait --timeout --conflict-exit-code", 1),
    "timeout": ("-k -s --kill-after --signal", 1),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n --class --classdata", 0),
    "sudo": ("-u -g -p -h -C -D -R -T -U -r -t --user --group --prompt --host --chdir", 0),
    "env": ("-u -C -S --unset --chdir --split-string", 0),
    "su": ("-s -g --shell --group", 1),
    "runuser": ("-u -s -g --user --shell --group", 0),
    "systemd-cat": ("-t -p --identifier --priority", 0),
    "time": ("-f -o --format --output", 0),
    "docker exec": ("-e -u -w --env --env-file --user --workdir --detach-keys", 1),
    "taskset": ("", 1),
    "chrt": ("", 1),
    **dict.fromkeys(("nohup", "exec", "setsid", "chronic", "cronic", "run-one", "nocache"), ("", 0)),
}
_RUNNERS = {"bundle": "exec", "poetry": "run", "pipenv": "run", "uv": "run"}
_SHELL = re.compile(r"(?:ba|da|z|k|a)?sh|su|runuser|flock")
_INTERPRETER = re.compile(r"(?:ba|da|z|k|a)?sh|(?:python|php|perl|ruby|node|nodejs|rscript|java|pwsh|lua)[\d.]*")
_SCRIPT = re.compile(r"[\w./~${}-]+\.(?:py|php|pl|rb|m?js|sh|bash|jar|R|ps1|lua)|.*/(?:artisan|occ|console)")
_LAUNCHERS = frozenset(("manage.py", "django-admin", "rake", "rails", "artisan", "console", "drush", "occ", "flask"))
_SLEEPS_IN_CODE = re.compile(
    r"(?:perl -e|python[\d.]* -c) .*sleep\W+(?:int\()?(?:rand|random\.random\(\) ?\*)\W*(\d{1,6})\W*"
)
_SLEEPS_IN_SHELL = re.compile(
    r"\$[(\[]\(?(?:(\d+)\+)?\(?\$?\{?RANDOM\}?\\?%(\d+)\)?(?:\*(\d+))?(?:\+(\d+))?\)?[)\]]([smh]?)"
)
_SLEEPS_BY_SHUF = re.compile(r"\$\(shuf(?:-n1)?-i(\d+)-(\d+)(?:-n1)?\)([smh]?)")


@dataclass
class Command:
    program: str = ""
    delay: int = 0
    jitter: int = 0
    overlap: str = ""
    system: bool = False
    yields_to_systemd: bool = False
    conditional: bool = False  # a test that is not about files decides whether it does anything


def is_shell_word(word: str) -> bool:
    return word in _KEYWORDS or word in _SET_UP or word in _WRAPPERS


def is_program(word: str) -> bool:
    """Whether this word is known to start a command, and so is not the name of a user."""
    known = (
        _KEYWORDS,
        _SET_UP,
        _MINOR,
        _WRAPPERS,
        _RUNNERS,
        _LAUNCHERS,
        ("find", "run-parts", "curl", "wget", "rsync"),
    )
    return any(word in words for words in known) or bool(_INTERPRETER.fullmatch(word))


@lru_cache(maxsize=1 << 14)  # the hosts of a fleet run much the same commands
def read_command(text: str) -> Command:
    command = Command()
    minor = ""
    for words, ending in _simple_commands(text[:4_000], command):
        head = _basename(words[0])
        if head in _TESTS:
            _note_test(words, ending, command)
        elif head == "sleep" or _SLEEPS_IN_CODE.fullmatch(" ".join([head, *words[1:]])):
            _note_sleep(words if ending != "&" else [], command)
        elif head in _MINOR:
            minor = head if head in ("curl", "wget") else minor or head
            _note_lock(head, words, command)
            command.conditional |= head == "grep" and ending in ("&&", "||")
        elif head not in _SET_UP:
            command.program = _program(words, command)
            return command
    return (
        replace(command, program=minor, conditional=False)
        if minor in ("curl", "wget")
        else Command(minor or "shell", yields_to_systemd=command.yields_to_systemd)
    )


def _simple_commands(text: str, command: Command, depth: int = 0) -> Iterator[tuple[list[str], str]]:
    """The words of each command, past its wrappers, and the operator that ends it."""
    words: list[str] = []
    redirected = False
    for token in _TOKEN.finditer(text + " ;"):
        if token["word"] and token["word"][0] == "#":
            break
        if token["word"] and not redirected:
            words.append(token["word"])
        redirected = bool(token["redirect"])
        # Inside [[ ]], && and || join tests and not commands.
        if token["operator"] and ("[[" not in words or "]]" in words):
            yield from _unwrapped(words, token["operator"], command, depth)
            words = []
    yield from _unwrapped(words, ";", command, depth)


def _unwrapped(words: list[str], ending: str, command: Command, depth: int) -> Iterator[tuple[list[str], str]]:
    negated = ["!"] if "!" in words[:2] and words[0] not in _TESTS else []
    while words:
        head = _basename(words[0])
        if (head, *words[1:2]) == ("docker", "exec") and (inner := _past_options(words[2:], *_WRAPPERS["docker exec"])):
            words = inner
        elif words[0] in _KEYWORDS or re.match(r"\w+=", words[0]):
            words = words[1:]
        elif words[1:2] == [_RUNNERS.get(head)] and words[2:] and words[2][0] != "-":
            words = words[2:]
        elif (script := _inline_script(head, words)) and depth < 3:
            _note_lock(head, [word for word in words if word[0] not in "'\""], command)
            yield from _simple_commands(script, command, depth + 1)
            return
        elif head in _WRAPPERS and (inner := _past_options(words[1:], *_WRAPPERS[head])):
            _note_lock(head, words[: -len(inner)], command)
            words = inner
        else:
            yield (words + negated if head in _TESTS else words), ending
            return


def _inline_script(head: str, words: list[str]) -> str:
    """What `sh -c '...'` and its like are told to run."""
    if not _SHELL.fullmatch(head):
        return ""
    valued, operands = _WRAPPERS.get(head, ("", 0))
    for place, word in enumerate(words[1:-1], 1):
        if re.fullmatch(r"-[a-z]*c|--command", word):
            script = words[place + 1]
            return script[1:].removesuffix(script[0]) if script[0] in "'\"" else script
        operands -= word[0] != "-" and words[place - 1] not in valued.split()
        if operands < 0:
            break
    return ""


def _past_options(words: list[str], valued: str, operands: int) -> list[str]:
    while words and (words[0][0] == "-" or operands):
        word = words[0]
        takes_value = word in valued.split() or (re.fullmatch(r"-[a-zA-Z]+", word) and f"-{word[-1]}" in valued.split())
        operands -= word[0] != "-"
        words = words[2 if takes_value else 1 :]
    return words


def _program(words: list[str], command: Command) -> str:
    name, rest = _basename(words[0]), words[1:]
    if _INTERPRETER.fullmatch(name.lower().lstrip("$")) and rest:
        # After an option, only a word that looks like a script is sure not to be that option's value.
        for place, word in enumerate(rest):
            if word in ("-c", "-e", "-r") or re.fullmatch(r"--\w*(?:token|pass\w*|key|secret)", word):
                break
            if word[0] != "-" and (place == 0 or rest[place - 1] == "-m" or _SCRIPT.fullmatch(word)):
                name, rest = _basename(word), rest[place + 1 :]
                break
    if name == "run-parts" and (folders := [word for word in rest if re.fullmatch(r"/etc/cron\.\w+/?", word)]):
        command.system = True
        return _basename(folders[0].rstrip("/"))
    is_launcher = name in _LAUNCHERS and (
        name != "console" or any(word.endswith(("bin/console", "app/console")) for word in words)
    )
    if is_launcher and rest and re.fullmatch(r"[a-zA-Z][\w:.-]{0,80}", rest[0]):
        return f"{name} {rest[0]}"
    return name if re.fullmatch(r"\$?[\w.+ -]{1,100}", name) else "command"


def _basename(word: str) -> str:
    if word.isalnum():
        return word
    plain = re.sub(r"""["']|\$?\{\{\s*|\s*\}\}|(?<=\$)\{|\}$""", "", word)
    # In a URL or an assignment, what follows the last slash is not a program; nor is a quoted command line.
    if "://" in plain or "=" in plain or re.search(r"^(?![/~]).*\s|\s[-/]|\s[^/]*$", plain):
        return "command"
    return plain.rpartition("/")[2]


def _note_lock(wrapper: str, words: list[str], command: Command) -> None:
    if wrapper == "flock":
        gives_up = re.search(r" (?:-[a-z]*n[a-z]*|--nonblock\w*|--nb|-w ?0)\b(?!\.)", " ".join(words))
        command.overlap = "skip" if gives_up else "queue"
    elif wrapper == "run-one":
        command.overlap = "skip"


def _note_test(words: list[str], ending: str, command: Command) -> None:
    if "/run/systemd/system" in words:
        negated = words[words.index("/run/systemd/system") - 2].lstrip("\\") == "!" or words[-1] == "!"
        command.yields_to_systemd = negated != (ending == "||")
    elif not any(re.fullmatch(r"-[defrswxL]", word) for word in words) or "date" in " ".join(words).split("(")[-1][:5]:
        command.conditional = True


def _note_sleep(words: list[str], command: Command) -> None:
    argument = "".join(words[1:]).replace(" ", "").strip('"')
    try:
        if found := _SLEEPS_IN_CODE.fullmatch(" ".join(words).rpartition("/")[2]):
            command.jitter += int(found[1])
        elif found := _SLEEPS_IN_SHELL.fullmatch(argument):
            unit = parse_seconds(f"1{found[5] or 's'}")
            # $RANDOM is below 32,768.
            command.jitter += min(int(found[2]), 32_768) * int(found[3] or 1) * unit
            command.delay += (int(found[1] or 0) + int(found[4] or 0)) * unit
        elif found := _SLEEPS_BY_SHUF.fullmatch(argument):
            unit = parse_seconds(f"1{found[3] or 's'}")
            command.delay += int(found[1]) * unit
            command.jitter += max(int(found[2]) - int(found[1]), 0) * unit
        else:
            command.delay += sum(parse_seconds(word + "s" * word[-1].isdigit()) for word in words[1:])
    except BadValueError:
        command.conditional = True
