"""The SQLite file: its schema, its version, and its faults in plain words."""

import sqlite3
from collections.abc import Iterator
from compression.zstd import ZstdError
from contextlib import closing, contextmanager
from pathlib import Path

from slicecast.model.errors import SlicecastError

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"slic")
_WAIT_SECONDS = 600

_SCHEMA = f"""
CREATE TABLE builds (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    forecast TEXT NOT NULL,
    built_at INTEGER NOT NULL,
    window_start INTEGER NOT NULL,
    window_end INTEGER NOT NULL,
    timezone TEXT NOT NULL,
    day_start INTEGER NOT NULL,
    settings TEXT NOT NULL,
    version TEXT NOT NULL,
    inputs TEXT NOT NULL,
    unreadable INTEGER NOT NULL,
    scenarios TEXT NOT NULL,
    adjusted INTEGER NOT NULL,
    mailed_at INTEGER,
    purged_at INTEGER
);
CREATE INDEX builds_by_forecast ON builds (forecast, id);
CREATE TABLE slices (
    build_id INTEGER NOT NULL REFERENCES builds,
    start INTEGER NOT NULL,
    end INTEGER NOT NULL,
    partial INTEGER NOT NULL,
    starts INTEGER NOT NULL,
    peak_running INTEGER NOT NULL,
    peak_at INTEGER NOT NULL,
    busy_seconds INTEGER NOT NULL,
    peak_waiting INTEGER NOT NULL,
    PRIMARY KEY (build_id, start)
) WITHOUT ROWID;
CREATE TABLE pool_use (
    build_id INTEGER NOT NULL REFERENCES builds,
    pool TEXT NOT NULL,
    start INTEGER NOT NULL,
    peak_millionths INTEGER NOT NULL,
    PRIMARY KEY (build_id, pool, start)
) WITHOUT ROWID;
CREATE TABLE columns (
    build_id INTEGER NOT NULL REFERENCES builds,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (build_id, name)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT}
"""


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    """One consistent view. A store that does not exist yet reads as an empty one, and is not created."""
    if path.exists():
        with _connection(path) as connection:
            connection.execute("BEGIN")
            if _has_schema(connection, path):
                yield connection
                return
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.executescript(_SCHEMA)
        yield empty


@contextmanager
def writing(path: Path) -> Iterator[sqlite3.Connection]:
    """One transaction. A second writer waits its turn."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SlicecastError(f"The store's folder {path.parent} cannot be made: {error.strerror}.") from None
    with _connection(path) as connection:
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            # Gives the space of deleted builds back at each commit. It can be set only on an empty file.
            connection.execute("PRAGMA auto_vacuum = FULL")
        connection.execute("BEGIN IMMEDIATE")
        if not _has_schema(connection, path):
            for statement in _SCHEMA.split(";"):
                connection.execute(statement)
        yield connection
        connection.execute("COMMIT")


@contextmanager
def _connection(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=_WAIT_SECONDS, autocommit=True)) as connection:
            yield connection
    except sqlite3.OperationalError as error:
        raise SlicecastError(
            f"The store {path} cannot be used: {error}. Earlier builds are unchanged. "
            "Check the free disk space, and the rights to the file and its folder."
        ) from None
    except (sqlite3.DatabaseError, ZstdError) as error:
        raise damaged(path, error) from None


def damaged(path: Path, cause: object) -> SlicecastError:
    return SlicecastError(
        f"The store {path} is damaged, or is not a slicecast store ({cause}). It was left as it is. "
        "Restore it from a backup, or move it away and build again."
    )


def _has_schema(connection: sqlite3.Connection, path: Path) -> bool:
    owner, version, tables = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not (owner or version or tables):
        return False
    if owner != APPLICATION_ID:
        raise damaged(path, "it belongs to another program")
    if version != FORMAT:
        age, step = ("a newer", "Upgrade slicecast") if version > FORMAT else ("an unreleased", "Move it away")
        raise SlicecastError(
            f"The store {path} has format {version}, from {age} slicecast; this one reads format {FORMAT}. "
            f"It was left as it is. {step}, or set `store` to another file."
        )
    return True
