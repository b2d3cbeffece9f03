"""Connections, transactions, migrations, and what to say when SQLite fails."""

import sqlite3
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

from enose.core.errors import EnoseError
from enose.store.schema import MIGRATIONS


class StorageError(EnoseError):
    """The database cannot be read or written just now."""

    def __init__(self, title: str, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.title = title


class Damaged(StorageError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            "Database damaged",
            f"{path.name} is damaged.",
            "Restart the daemon, which sets it aside, then use `enose restore`.",
        )


def timestamp() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class Database:
    """Usable from any thread. It opens on first use, and again after a failure."""

    def __init__(self, path: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.path = path
        self._migrations = migrations
        self._idle: deque[sqlite3.Connection] = deque()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            except sqlite3.Error:
                connection.close()
                raise
            except BaseException:
                self._idle.append(connection)
                raise
            self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            raise self._explain(error) from error

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on the disk when this ends."""
        with self.reading() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def copy_to(self, path: Path) -> None:
        """A consistent copy, even while the daemon writes."""
        with self.reading() as connection:
            _copy(connection, path)

    def verify(self, *, thorough: bool) -> None:
        """Raise `Damaged`. The quick way skips the recordings, which have their own checksums."""
        with self.reading() as connection:
            tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'recordings'"
            quick = [f'quick_check("{name}")' for (name,) in connection.execute(tables)]
            for check in ["integrity_check"] if thorough else quick:
                if connection.execute(f"PRAGMA {check}").fetchall()[0][0] != "ok":
                    raise Damaged(self.path)

    def set_aside(self, why: str) -> Path:
        """Move the files to a name that nothing has, so that a new database can start."""
        self.close()
        aside = self._unused_name(why)
        for suffix in ("-wal", "-shm", ""):
            if (file := Path(f"{self.path}{suffix}")).exists():
                file.rename(f"{aside}{suffix}")
        return aside

    def _unused_name(self, why: str) -> Path:
        number = 1
        while (path := self.path.with_name(f"{self.path.stem}.{why}-{number}.db")).exists():
            number += 1
        return path

    def _connect(self) -> sqlite3.Connection:
        if not self.path.exists():
            # SQLite would make it 0644. The group needs to write, and others have no business here.
            try:
                self.path.touch(0o660)
            except OSError as error:
                raise sqlite3.OperationalError(error.strerror) from error
        connection = sqlite3.connect(
            self.path, timeout=10, isolation_level=None, check_same_thread=False
        )
        try:
            connection.row_factory = sqlite3.Row
            behind = self._version(connection) < len(self._migrations)
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                "PRAGMA cache_size = -512; PRAGMA journal_size_limit = 4194304"
            )
            if behind:
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self._migrations):
            raise EnoseError(
                f"{self.path} was written by a newer enose (schema {version}).",
                "Upgrade enose. The database has not been changed.",
            )
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        if version := self._version(connection):
            _copy(connection, self._unused_name(f"schema{version}"))
        steps = "".join(self._migrations[version:])
        try:
            connection.executescript(
                f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version = {len(self._migrations)}; COMMIT"
            )
        except sqlite3.OperationalError:
            connection.rollback()
            if self._version(connection) < len(self._migrations):  # else another got there first
                raise

    def _explain(self, error: sqlite3.Error) -> StorageError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return Damaged(self.path)
        if code == sqlite3.SQLITE_FULL:
            return StorageError("Disk full", "The disk is full.", "Free some space.")
        if code == sqlite3.SQLITE_READONLY:
            return StorageError(
                "Disk read-only",
                "The database cannot be written.",
                "Check its permissions. If the card has turned read-only, replace it.",
            )
        return StorageError(
            "Disk error",
            f"The database in {self.path.parent} failed: {error}.",
            "Check the folder's permissions and free space, and the card.",
        )


def _copy(source: sqlite3.Connection, path: Path) -> None:
    with closing(sqlite3.connect(path)) as target:
        source.backup(target)
