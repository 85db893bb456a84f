"""Output that appears whole or not at all, and edits that take turns."""

import errno
import logging
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import DownbowError

log = logging.getLogger(__name__)
_QUIET_WAIT_S = 1.0


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a scratch path to fill as a file or a folder. It becomes `target` only if the block succeeds.

    A file replaces an existing one and takes its permissions, unless that is read-only. A folder needs `target` to be
    free by the end of the block.
    """
    require_writable(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".writing-", dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        yield draft
        for file in draft.rglob("*") if draft.is_dir() else [draft]:
            if file.is_file():
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
        if target.is_file():
            _take_permissions(draft, target)
        draft.replace(target)


def require_writable(path: Path) -> None:
    """Replacing a file needs no right to write to it, so the system would not refuse."""
    if path.is_file() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only, so it is left as it is", str(path))


def _take_permissions(draft: Path, old: Path) -> None:
    with suppress(PermissionError):  # Memory sticks have no permissions, and only root can give a file away.
        shutil.copymode(old, draft)
        if sys.platform != "win32":
            os.chown(draft, -1, old.stat().st_gid)
            os.chown(draft, old.stat().st_uid, -1)


@contextmanager
def editing(path: Path, timeout_s: float = -1) -> Iterator[None]:
    """Wait until no other process or thread is editing this file. By default there is no limit to the wait."""
    import filelock  # It imports asyncio, which most commands never need.

    path = path.resolve()
    lock = filelock.FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(_QUIET_WAIT_S)
    except filelock.Timeout:
        log.warning("Waiting for another edit of %s to end.", path)
        try:
            lock.acquire(timeout_s)
        except filelock.Timeout:
            raise DownbowError(f"Another program is editing {path}. Try again when it has finished.") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows refuses, and there the release removes it.
            Path(lock.lock_file).unlink()  # filelock makes a waiter that gets the removed file try again.
        lock.release()
