"""Recordings, each written by its own thread so that the disk can never delay an event."""

import itertools
import logging
import os
import shutil
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from ...drivers.throttle import Allowance
from ...streams.errors import DownbowError
from ...streams.orders import Order
from ...streams.samples import DepthFrame, Input, Tick
from ...streams.session.codec import Header, Marker, PartInfo, SessionEntry, counted_from
from ...streams.session.writer import SessionWriter
from ...streams.signals import Event
from ..outputs.announced import Announced

log = logging.getLogger(__name__)
# A crash loses what has not been flushed: at most the sum of these two.
WAKE_S = 0.1
FLUSH_S = 0.5
# Five seconds of a Kinect's frames.
MAX_BACKLOG_BYTES = 64 << 20
_ENTRY_BYTES = 400
# Leaves the system, and the other programs of the show, room to go on.
MIN_FREE_BYTES = 256 << 20
_DISK_FULL = f"the disk has under {MIN_FREE_BYTES >> 20} MB free"
_CLOSING_S = 5.0
# A change of scene is recorded as a marker that opens with this, so that it can be seen and edited in a rehearsal.
SCENE_MARK = "scene: "


@dataclass(frozen=True)
class RecordingPlan:
    folder: Path
    name: str | None = None
    """The file's name; by default the date and time."""
    settings: dict[str, Any] = field(default_factory=dict)
    label: str = ""
    simulated: bool = False


class Recording:
    """`origin_s` is the core's time at which it begins. `add`, `mark` and `stop` return at once."""

    def __init__(self, plan: RecordingPlan, parts: dict[str, PartInfo], origin_s: float) -> None:
        self.path: Path | None = None
        self.failure: str | None = None
        self._plan, self.origin_s = plan, origin_s
        self._started = datetime.now().astimezone()
        self._header = Header(parts, "recorded", self._started.isoformat(), plan.settings, plan.simulated)
        self._backlog: deque[tuple[int, Sequence[SessionEntry | Marker]]] = deque()
        # Each is changed by one thread only.
        self._added_bytes = self._written_bytes = 0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recording", daemon=True)
        self._thread.start()

    @property
    def active(self) -> bool:
        return not self._stopping.is_set()

    @property
    def backlog_bytes(self) -> int:
        return self._added_bytes - self._written_bytes

    def add(self, item: Input, events: Sequence[Event]) -> None:
        size = (item.depth_mm.nbytes if isinstance(item, DepthFrame) else 0) + _ENTRY_BYTES * (1 + len(events))
        self._enqueue(size, (item, *events))

    def mark(self, time_s: float, text: str) -> None:
        self._enqueue(_ENTRY_BYTES, [Marker(time_s, text)])

    def stop(self) -> None:
        self._stopping.set()

    def wait(self, timeout_s: float) -> bool:
        """Whether the file is closed."""
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def _enqueue(self, size: int, entries: Sequence[SessionEntry | Marker]) -> None:
        if not self.active:
            return
        if self.backlog_bytes + size > MAX_BACKLOG_BYTES:
            # A session with holes would replay differently, so it ends here instead.
            self._fail("the disk is too slow. Record to a faster one, or without depth")
        else:
            self._added_bytes += size
            self._backlog.append((size, entries))

    def _fail(self, why: str) -> None:
        self.failure = f"The recording {self.path or f'in {self._plan.folder}'} has stopped: {why}."
        self.stop()
        log.error("%s", self.failure)

    def _run(self) -> None:
        try:
            with self._create() as file:
                log.info("recording to %s", self.path)
                self._write(file)
                os.fsync(file.fileno())
            log.info("recorded %s", self.path)
        except OSError as error:
            self._fail(f"{error.strerror or error}. Check the folder's permissions and free space")
        except Exception as error:  # The operator must learn of it, whatever it is.
            self._fail(f"{error!r}. Send /downbow/record to begin another")
        finally:
            self.stop()
            self._backlog.clear()

    def _create(self) -> BinaryIO:
        self._plan.folder.mkdir(parents=True, exist_ok=True)
        first = self._plan.folder / (self._plan.name or f"{self._started:%Y-%m-%d-%H%M%S}.mcap")
        if shutil.disk_usage(first.parent).free < MIN_FREE_BYTES:
            raise OSError(_DISK_FULL)
        for number in itertools.count(1):
            path = first if number == 1 else first.with_stem(f"{first.stem}_{number}")
            try:
                file = path.open("xb")
            except FileExistsError:
                continue
            self.path = path
            return file
        raise AssertionError

    def _write(self, file: BinaryIO) -> None:
        writer, flushed_s = SessionWriter(file, self._header), time.monotonic()
        for part in self._header.parts if self._plan.label else ():
            writer.label_all(part, self._plan.label)
        while self.active or self._backlog:
            if not self._backlog:
                self._stopping.wait(WAKE_S)
            else:
                size, entries = self._backlog.popleft()
                for entry in entries:
                    if isinstance(entry, Marker):
                        writer.mark(replace(entry, time_s=entry.time_s - self.origin_s))
                    else:
                        writer.add(counted_from(self.origin_s, entry))
                self._written_bytes += size
            if time.monotonic() - flushed_s >= FLUSH_S:
                flushed_s = time.monotonic()
                writer.flush()
                if self.active and shutil.disk_usage(self._plan.folder).free < MIN_FREE_BYTES:
                    self._fail(f"{_DISK_FULL}. Free some space, then send /downbow/record")
        writer.finish()


class Recorder:
    """A show's recordings, one after another. With none under way, what it is given is dropped."""

    def __init__(self, plan: RecordingPlan | None) -> None:
        self.plan = plan
        self.newest: Recording | None = None
        self._unfinished: list[Recording] = []
        self._new_files = Allowance(per_s=1, burst=10)

    @property
    def active(self) -> bool:
        return self.newest is not None and self.newest.active

    def require_ready(self, now_s: float) -> None:
        """For an operator's order, so that a stuck button cannot fill the disk with files."""
        if sum(not recording.wait(0) for recording in self._unfinished) > 1 or not self._new_files.take(now_s):
            raise DownbowError("Not recording: the last ones were too close together, or are still closing. Try again.")

    def start(self, parts: dict[str, PartInfo], origin_s: float) -> None:
        assert self.plan
        self.newest = Recording(self.plan, parts, origin_s)
        self._unfinished = [*(recording for recording in self._unfinished if not recording.wait(0)), self.newest]

    def open_with(self, switches: Iterable[Order], announced: Iterable[Event]) -> None:
        """A recording that begins in mid-show starts with the switches that are on and the classes being played."""
        assert self.newest
        begins_s = self.newest.origin_s
        for order in switches:
            self.add(order, [])
        self.add(Tick(begins_s), Announced().become(announced, begins_s))

    def add(self, item: Input, events: Sequence[Event]) -> None:
        if self.newest:
            self.newest.add(item, events)

    def mark(self, time_s: float, text: str) -> None:
        if self.newest:
            self.newest.mark(time_s, text)

    def mark_scene(self, time_s: float, scene: str) -> None:
        if scene:
            self.mark(time_s, SCENE_MARK + scene)

    def stop(self) -> None:
        if self.newest:
            self.newest.stop()

    def close(self) -> None:
        for recording in self._unfinished:
            if not recording.wait(_CLOSING_S):
                log.error("The disk does not answer, so %s is left unclosed. It can still be read.", recording.path)
