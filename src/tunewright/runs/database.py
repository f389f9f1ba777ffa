"""One SQLite file: opening it safely, letting one command write at a time, and explaining its errors."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from tunewright.errors import StoreError

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"twri")
LOCK_PATIENCE = 1.0
LOCAL_SYSTEMS = {
    "ext2",
    "ext3",
    "ext4",
    "xfs",
    "btrfs",
    "zfs",
    "f2fs",
    "tmpfs",
    "overlay",
    "apfs",
    "hfs",
    "ntfs",
    "refs",
}

CAUSES = {
    "SQLITE_FULL": "cannot be written: the disk is full. What was stored is safe; free some space and run the same "
    "command again",
    "SQLITE_IOERR": "cannot be written: the disk is full, over quota or failing. What was stored is safe; free some "
    "space and run the same command again",
    "SQLITE_CANTOPEN": "cannot be opened: its folder is missing, read-only or full",
    "SQLITE_READONLY": "cannot be written: it or its folder is read-only",
    "SQLITE_NOTADB": "is not a tunewright store; name another file",
    "SQLITE_CORRUPT": "is damaged or cut short; restore a copy, or move it away to start afresh",
    "SQLITE_BUSY": "is in use by another command; wait for it to end (status and export work meanwhile)",
}


class Database:
    """A connection that any thread may use. Each statement commits by itself. With no path, it lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._mutex = threading.RLock()
        with self._explained():
            self._connection = _connect(path or ":memory:", patience=30)
        try:
            self._check_format()
        except StoreError:
            self.close()
            raise

    @property
    def is_empty(self) -> bool:
        return not self.rows("SELECT 1 FROM sqlite_master LIMIT 1")

    def rows(self, statement: str, *values: Any) -> list[Any]:
        with self._mutex, self._explained():
            return self._connection.execute(statement, values).fetchall()

    def insert(self, statement: str, values: Sequence[Any]) -> int:
        """Returns the new row's id. This runs once for every run, so it spares itself a context manager."""
        try:
            with self._mutex:
                return self._connection.execute(statement, values).lastrowid or 0
        except sqlite3.Error as error:
            raise self._explain(error) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._mutex, self._explained(), self._connection:
            self._connection.execute("BEGIN")
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer. The lock is a file of its own, which the system frees however the process ends."""
        with self._explained():
            lock = _connect(self._lock_path or ":memory:", patience=LOCK_PATIENCE)
        try:
            with self._explained():
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                # With a write-ahead log, a commit survives our death without waiting for the disk. But the log needs
                # shared memory, which hosts on a network file system do not have.
                is_local = self.path is None or is_on_local_disk(self.path)
                mode = "WAL; PRAGMA synchronous = NORMAL" if is_local else "TRUNCATE; PRAGMA synchronous = FULL"
                self._connection.executescript(f"PRAGMA journal_mode = {mode}")
                if self.is_empty:
                    schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
                    marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT}"
                    self._connection.executescript(f"BEGIN; {schema} {marks}; COMMIT")
            yield
        finally:
            # At rest the store is one file, readable in a read-only folder. If this fails, the log is as good.
            with suppress(sqlite3.Error):
                self._connection.executescript("PRAGMA busy_timeout = 200; PRAGMA journal_mode = DELETE")
            lock.close()

    def has_writer(self) -> bool:
        if self._lock_path and self._lock_path.exists():
            lock = _connect(self._lock_path, patience=0)
            try:
                lock.execute("PRAGMA user_version")
            except sqlite3.OperationalError as error:
                return error.sqlite_errorname == "SQLITE_BUSY"
            finally:
                lock.close()
        return False

    def close(self) -> None:
        self._connection.close()

    @property
    def _lock_path(self) -> Path | None:
        return self.path and Path(f"{self.path.resolve()}-lock")

    def _check_format(self) -> None:
        if self.is_empty:
            return
        if self.rows("PRAGMA application_id")[0][0] != APPLICATION_ID:
            raise StoreError(f"{self.path} {CAUSES['SQLITE_NOTADB']}")
        if (found := self.rows("PRAGMA user_version")[0][0]) > FORMAT:
            raise StoreError(f"{self.path} has format {found}, and this tunewright reads up to {FORMAT}; upgrade it")
        # SQLite fills a last page that is cut short with zeros. While there is a log, that may hold the newest pages.
        size = self.rows("PRAGMA page_count")[0][0] * self.rows("PRAGMA page_size")[0][0]
        if self.path and not _size_of(Path(f"{self.path.resolve()}-wal")) and _size_of(self.path) < size:
            raise StoreError(f"{self.path} {CAUSES['SQLITE_CORRUPT']}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def _explain(self, error: sqlite3.Error) -> StoreError:
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        return StoreError(f"{self.path or 'the store'} {CAUSES.get(code, 'cannot be used')} ({error})")


def is_on_local_disk(path: Path) -> bool:
    """A file system that we do not know counts as a network's."""
    import psutil

    real = path.resolve()
    mounts = [each for each in psutil.disk_partitions(all=True)[::-1] if real.is_relative_to(each.mountpoint)]
    mount = max(mounts, key=lambda each: len(each.mountpoint), default=None)
    return mount is not None and mount.fstype.lower() in LOCAL_SYSTEMS and "remote" not in mount.opts.split(",")


def _size_of(path: Path) -> int:
    with suppress(FileNotFoundError):
        return path.stat().st_size
    return 0


def _connect(path: Path | str, patience: float) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=patience, isolation_level=None, check_same_thread=False)
