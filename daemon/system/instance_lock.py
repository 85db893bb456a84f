"""One program at a time may drive a show's rig."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_state_path

from ...streams.errors import DownbowError


def state_file(show: Path, suffix: str) -> Path:
    # systemd names the one folder that the service may write in.
    folder = Path(os.environ.get("STATE_DIRECTORY", "").split(os.pathsep)[0] or user_state_path("downbow", False))
    return folder / f"{hashlib.sha256(os.fsencode(show.resolve())).hexdigest()[:16]}{suffix}"


@contextmanager
def only_instance(show: Path) -> Iterator[None]:
    """The system lets go of the lock when this process dies. Where no lock can be made, the show runs without one."""
    with ExitStack() as stack:
        with suppress(OSError):
            try:
                stack.enter_context(FileLock(state_file(show, ".lock"), blocking=False))
            except Timeout:
                raise DownbowError(
                    f"{show} is already running, or in use with --rig. Stop that first, as both would drive its rig."
                ) from None
        yield
