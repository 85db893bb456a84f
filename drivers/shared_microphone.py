"""Lets several parts use one audio interface, which many systems cannot open twice.

One child process opens the device. It runs for as long as any part listens, so parts come and go without a gap.
"""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np

from ..streams.errors import DownbowError
from ..streams.samples import AUDIO_BLOCK, Sensor
from .child import IsolatedDriver
from .driver import POLL_S, Degraded, DriverReading, Readings, Rejected, Sound, explain
from .inbox import Inbox
from .microphone import MAX_WAITING, MicrophoneDriver
from .naming import plain

_lock = threading.Lock()
_interfaces: dict[tuple[type, str, int | None], "_Interface"] = {}


class _Interface:
    """Copies one device's readings to every listener. Its attributes change only under `_lock`."""

    def __init__(self, driver: MicrophoneDriver) -> None:
        self.child, self._patience = IsolatedDriver(driver), driver.patience
        self.users = 0
        self.thread: threading.Thread | None = None
        self._listeners: frozenset[Inbox] = frozenset()

    def readings(self) -> Readings:
        inbox = Inbox()
        with _lock:
            self._listeners |= {inbox}
            if not self.thread:
                self.thread = threading.Thread(target=self._run, name="audio interface", daemon=True)
                self.thread.start()
        try:
            while not isinstance(reading := inbox.get(POLL_S), DownbowError):
                if inbox.dropped.pop("readings", 0):
                    yield Rejected("overflow", "some sound was lost; close other programs")
                yield reading
            raise reading
        finally:
            with _lock:
                self._listeners -= {inbox}

    def _run(self) -> None:
        while True:
            try:
                self._copy_readings()
            except Exception as error:
                with _lock:
                    failed, self._listeners = self._listeners, frozenset()
                for inbox in failed:
                    inbox.put(DownbowError(explain(error)), "readings", MAX_WAITING)
            with _lock:
                if not self._listeners:  # One may have come while the device was being closed.
                    self.thread = None
                    return

    def _copy_readings(self) -> None:
        deadline_s = time.monotonic() + self._patience.grace_s
        with closing(self.child.readings("audio")) as readings:
            for reading in readings:
                if not self._listeners:
                    return
                if isinstance(reading, Sound):
                    deadline_s = time.monotonic() + self._patience.stall_s
                elif time.monotonic() > deadline_s:
                    raise DownbowError("Its driver hung, and is being restarted.")
                if reading is not None:
                    for inbox in self._listeners:
                        inbox.put(reading, "readings", MAX_WAITING)


class SharedMicrophone:
    """Stands in for one part's driver in its supervisor's thread, as `IsolatedDriver` does for other devices."""

    def __init__(self, driver: MicrophoneDriver) -> None:
        self._driver = driver
        self._used: dict[tuple[type, str, int | None], _Interface] = {}

    @property
    def running(self) -> bool:
        return all(interface.child.running for interface in self._used.values())

    def readings(self, sensor: Sensor) -> Readings:
        channel, block = self._driver.channel, self._driver.block or AUDIO_BLOCK
        with closing(self._interface(None).readings()) as readings:
            yield from one_column(readings, channel or 0, block)
        # A sound server is shared in stereo only, but it can be opened again for a higher channel.
        try:
            with closing(self._interface(channel).readings()) as readings:
                yield from one_column(readings, 0, block)
        except DownbowError as error:
            raise DownbowError(f"Channel {channel} cannot be used. Check `channel`. {error}") from error

    def close(self) -> None:
        while self._used:
            key, interface = self._used.popitem()
            with _lock:
                interface.users -= 1
                if interface.users:
                    continue
                del _interfaces[key]
            if thread := interface.thread:
                thread.join()
            interface.child.close()

    def _interface(self, channel: int | None) -> _Interface:
        key = type(self._driver), plain(self._driver.name), channel
        with _lock:
            if key not in _interfaces:
                _interfaces[key] = _Interface(self._driver.model_copy(update={"channel": channel}))
            if key not in self._used:
                self._used[key] = _interfaces[key]
                self._used[key].users += 1
        return self._used[key]


def one_column(readings: Iterable[DriverReading | None], column: int, block: int) -> Iterator[DriverReading | None]:
    """From `Microphone.readings`, one part's, in blocks of this length. It ends if there is no such column."""
    pieces: list[np.ndarray] = []
    for reading in readings:
        if isinstance(reading, Sound):
            if column >= reading.pcm.shape[1]:
                return
            pieces.append(reading.pcm[:, column])
            if sum(map(len, pieces)) >= block:
                yield Sound(np.concatenate(pieces), reading.captured_s)
                pieces = []
        elif not (column and isinstance(reading, Degraded)):  # That is about the mix.
            yield reading
