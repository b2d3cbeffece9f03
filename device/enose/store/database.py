"""Connections, transactions, migrations, and what to say when SQLite fails."""

import os
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path

import msgspec

from enose.core.errors import OTHER_VERSION, EnoseError
from enose.core.unit.folder import StateFolder
from enose.durable import owning
from enose.store.schema import FUNCTIONS, MIGRATIONS

FULL_BYTES = 2**16
IDLE_CONNECTIONS = 3
"""Each holds nearly 1 MiB, and another opens in about a millisecond."""


class StorageError(EnoseError):
    """The database cannot be read or written just now."""

    def __init__(self, title: str, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.title = title


class Damaged(StorageError):
    def __init__(self, path: Path, how: str = "damaged") -> None:
        super().__init__(
            "Database damaged",
            f"{path.name} is {how}.",
            "Restart the daemon, which sets it aside, then use `enose restore`.",
        )


def timestamp() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


class _Transaction(threading.local):
    connection: sqlite3.Connection | None = None
    after_commit: list[Callable[[], object]]


class Database:
    """Usable from any thread. It opens on first use, and again after a failure."""

    def __init__(
        self, path: Path, migrations: Sequence[str] = MIGRATIONS, *, owner: bool = False
    ) -> None:
        """`owner` says that this process holds the state folder's lock."""
        self.path, self._owner = path, owner
        self._migrations = migrations
        self._idle: deque[sqlite3.Connection] = deque()
        self._transaction = _Transaction()
        self._suspect = path.with_suffix(".suspect")
        """Left by whoever meets damage, so that the next `verify` looks everywhere."""
        self._numbers = path.with_suffix(".numbers")
        """The last run and certificate. It also tells a lost database from a new one."""

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        lent: AbstractContextManager[sqlite3.Connection]
        with self._explained():
            if self._transaction.connection:
                yield self._transaction.connection
                return
            try:
                lent = self._lend(self._connection())
            except sqlite3.OperationalError:
                if not (frozen := self._frozen()):
                    raise
                lent = closing(frozen)
            with lent as connection:
                yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on the disk when this ends.

        Whatever else the thread reads or writes meanwhile is part of it."""
        current = self._transaction
        if current.connection:
            yield current.connection
            return
        with self._explained(), self._lend(self._connection()) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            current.connection, current.after_commit = connection, []
            try:
                yield connection
            finally:
                current.connection = None
        for action in current.after_commit:
            action()

    def after_commit(self, action: Callable[[], object]) -> None:
        """For what lies outside the database, but must change only if the transaction succeeds."""
        self._transaction.after_commit.append(action)

    def close(self) -> None:
        """Start afresh: a connection opened on a read-only file stays read-only for good."""
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def copy_to(self, path: Path) -> None:
        """A consistent copy, even while the daemon writes."""
        with self.reading() as connection:
            try:
                _copy(connection, path)
            except sqlite3.OperationalError as error:
                raise EnoseError(
                    f"The database could not be copied: {error}.",
                    "Choose a place with more free space.",
                ) from None

    def verify(self, *, thorough: bool) -> None:
        """Raise `Damaged`. The quick way skips the recordings, which have their own checksums."""
        thorough = thorough or self._suspect.exists()
        with self.reading() as connection:
            tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'recordings'"
            quick = [f'quick_check("{name}")' for (name,) in connection.execute(tables)]
            for check in ["integrity_check"] if thorough else quick:
                if connection.execute(f"PRAGMA {check}").fetchall()[0][0] != "ok":
                    raise Damaged(self.path)
            for (value,) in connection.execute("SELECT CAST(value AS BLOB) FROM settings"):
                msgspec.json.decode(value.decode())
        self._clear_suspicion()

    def set_aside(self, why: str) -> Path:
        """Move the files to a name that nothing has, so that a new database can start."""
        self.close()
        aside, noted = self._unused_name(why), self.numbers_noted()
        aside.touch(0o660)  # if the database is gone, this is all that keeps the fault standing
        for suffix in ("-wal", "-shm", ""):
            if (file := Path(f"{self.path}{suffix}")).exists():
                file.rename(f"{aside}{suffix}")
        self._clear_suspicion()
        self._numbers.unlink(missing_ok=True)
        for table, used in noted.items():
            self.skip_numbers(table, used)
        self.note_numbers()
        return aside

    def numbers_used(self) -> dict[str, int]:
        """The last that each table gave out."""
        with self.reading() as db:
            return dict(db.execute("SELECT name, seq FROM sqlite_sequence").fetchall())

    def note_numbers(self) -> None:
        with suppress(OSError, StorageError):
            used = self.numbers_used()
            if used.get("runs"):
                kept = {table: used.get(table, 0) for table in ("runs", "certificates")}
                self._numbers.write_bytes(msgspec.json.encode(kept))

    def numbers_noted(self) -> dict[str, int]:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._numbers.read_bytes(), type=dict[str, int])
        return {}

    def skip_numbers(self, table: str, used: int) -> None:
        """Never give out a number up to `used` in that table."""
        with self.writing() as db:
            own = "DELETE FROM sqlite_sequence WHERE name = ? RETURNING seq"
            highest = max([used, *(seq for (seq,) in db.execute(own, [table]))])
            db.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table, highest])

    def _clear_suspicion(self) -> None:
        with suppress(OSError):
            self._suspect.unlink()

    def _unused_name(self, why: str) -> Path:
        number = 1
        while (path := self.path.with_name(f"{self.path.stem}.{why}-{number}.db")).exists():
            number += 1
        return path

    def _is_lost(self) -> bool:
        try:
            gone = not self.path.stat().st_size
        except OSError as error:
            gone = isinstance(error, FileNotFoundError)
        return gone and self._numbers.exists()

    def _connection(self) -> sqlite3.Connection:
        if self._is_lost():  # an open connection would go on writing to a deleted file
            raise Damaged(self.path, "empty or missing, although this unit has taken runs")
        try:
            return self._idle.pop()
        except IndexError:
            return self._connect()

    @contextmanager
    def _lend(self, connection: sqlite3.Connection) -> Iterator[sqlite3.Connection]:
        try:
            yield connection
        except sqlite3.Error:
            connection.close()
            self.close()
            raise
        except BaseException:
            self._keep(connection)
            raise
        self._keep(connection)

    def _keep(self, connection: sqlite3.Connection) -> None:
        if len(self._idle) < IDLE_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()

    def _frozen(self) -> sqlite3.Connection | None:
        """Even to read, SQLite must create files beside the database: see sqlite.org/wal.html.

        Where it cannot, and the log is empty, the file can be read as one that never changes.
        So a unit that starts on a full or read-only card still has its model."""
        log = Path(f"{self.path}-wal")
        with suppress(OSError, sqlite3.OperationalError):
            if not (log.exists() and log.stat().st_size):
                connection = self._open("?mode=ro&immutable=1")
                if self._version(connection) == len(self._migrations):
                    return connection
                connection.close()
        return None

    def _disk_is_full(self) -> bool:
        with suppress(OSError):
            disk = os.statvfs(self.path.parent)
            return disk.f_bavail * disk.f_frsize < FULL_BYTES
        return False

    def _disk_is_read_only(self) -> bool:
        return os.access(self.path, os.R_OK) and not os.access(self.path.parent, os.W_OK)

    def _open(self, query: str = "") -> sqlite3.Connection:
        uri = self.path.absolute().as_uri() + query
        connection = sqlite3.connect(
            uri, uri=True, timeout=10, isolation_level=None, check_same_thread=False
        )
        try:
            connection.row_factory = sqlite3.Row
            self._version(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _connect(self) -> sqlite3.Connection:
        _create(self.path)
        connection = self._open()
        try:
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
                "PRAGMA cache_size = -512; PRAGMA journal_size_limit = 4194304"
            )
            if (version := self._version(connection)) < len(self._migrations):
                # An older daemon would go on writing to the tables as it knows them.
                lock = owning(StateFolder(self.path.parent), OTHER_VERSION)
                with nullcontext() if self._owner or not version else lock:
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
        version = self._version(connection)
        backup, steps = self._unused_name(f"schema{version}"), "".join(self._migrations[version:])
        try:
            if version:
                _copy(connection, backup)
            for function in FUNCTIONS:
                connection.create_function(function.__name__, 1, function, deterministic=True)
            connection.executescript(
                f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version = {len(self._migrations)}; COMMIT"
            )
        except sqlite3.Error:
            connection.rollback()
            if self._version(connection) < len(self._migrations):  # else another got there first
                with suppress(OSError):
                    backup.unlink()  # nothing has changed, and each new try would add another
                raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> StorageError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        garbled = not isinstance(error, sqlite3.Error)
        if garbled or code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            with suppress(OSError):
                self._suspect.touch(0o660)
            return Damaged(self.path)
        if code == sqlite3.SQLITE_READONLY or self._disk_is_read_only():
            return StorageError(
                "Disk read-only",
                "The database cannot be written.",
                "Check its permissions. If the card has turned read-only, replace it.",
            )
        if code == sqlite3.SQLITE_FULL or self._disk_is_full():
            return StorageError("Disk full", "The disk is full.", "Free some space.")
        return StorageError(
            "Disk error",
            f"The database in {self.path.parent} failed: {error}.",
            "Check the folder's permissions and free space, and the card.",
        )


def _create(path: Path) -> None:
    """SQLite would make it 0644. The group needs to write, and others have no business here."""
    if not path.exists():
        try:
            path.touch(0o660)
        except OSError as error:
            raise sqlite3.OperationalError(error.strerror) from error


def _copy(source: sqlite3.Connection, path: Path) -> None:
    """It gets its name only when it is whole."""
    partial = path.with_suffix(".partial")
    try:
        with suppress(OSError):
            partial.unlink()  # a kill left it
        _create(partial)
        with closing(sqlite3.connect(partial)) as target:
            source.backup(target)
        partial.rename(path)
    finally:
        with suppress(OSError):
            partial.unlink()
