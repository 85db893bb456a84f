"""A driver run in a process of its own, where a hang or a crash in native code can be ended and harms nothing else.

Each message to the child names a sensor, and opens the device once. Each answer is a reading, or the text of a failure.
"""

import importlib
import threading
import time
from contextlib import closing
from typing import TYPE_CHECKING, Any

from ..streams.errors import DownbowError
from ..streams.launcher import CLOSE_WITHIN_S, ChildProcess, Parent
from .driver import POLL_S, Depth, Driver, DriverReading, Measurement, Notice, Readings, Sight, explain
from .inbox import Inbox

if TYPE_CHECKING:
    from ..streams.samples import Sensor

# Starting Python costs far more than looking for a device, but a library may remember having found none.
OPENINGS_PER_PROCESS = 30

# Shows that the driver is waiting and not hung.
_WAITING = Notice("")


class IsolatedDriver:
    """Stands in for the driver in its supervisor's thread."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self._process: ChildProcess | None = None
        self._received = Inbox()
        self._openings = 0

    @property
    def running(self) -> bool:
        return self._process is not None

    def readings(self, sensor: "Sensor") -> Readings:
        if self._openings >= OPENINGS_PER_PROCESS:
            self.close()
        process = self._process or self._start(sensor)
        self._openings += 1
        process.send(sensor)
        delivered = reusable = False
        heard_s = time.monotonic()
        try:
            while True:
                reading = self._received.get(POLL_S)
                if isinstance(reading, DownbowError):
                    reusable = (self._driver.reopens or not delivered) and process.running
                    raise reading
                delivered = delivered or isinstance(reading, Measurement)
                heard_s = heard_s if reading is None else time.monotonic()
                if delivered and time.monotonic() - heard_s > self._driver.patience.hung_s:
                    raise DownbowError("Its driver hung, and is being restarted.")
                yield None if reading == _WAITING else reading
        finally:
            if not reusable:
                if delivered and time.monotonic() - heard_s > CLOSE_WITHIN_S:
                    process.kill()
                self.close()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    def _start(self, sensor: "Sensor") -> ChildProcess:
        kind, settings = type(self._driver), self._driver.model_dump_json(round_trip=True)
        self._process = ChildProcess(__name__, kind.__module__, kind.__name__, settings, label=sensor)
        self._received, self._openings = Inbox(), 0
        threading.Thread(target=_receive, args=(self._process, self._received), daemon=True).start()
        return self._process


def _receive(process: ChildProcess, received: Inbox) -> None:
    for (reading,) in process.messages(DriverReading):
        reading = DownbowError(reading) if isinstance(reading, str) else reading
        received.put(reading, type(reading), limit=8 if isinstance(reading, Depth | Sight) else 256)
    why = process.last_words()
    received.put(DownbowError(f"Its driver crashed ({why}). If this goes on, check the device's cable and power."))


def serve(parent: Parent, module: str, name: str, settings: str) -> None:
    driver: Any = getattr(importlib.import_module(module), name).model_validate_json(settings)
    waited_s = 0.0
    for (sensor,) in parent.messages():
        try:
            with closing(driver.readings(sensor)) as readings:
                for reading in readings:
                    if parent.gone.is_set():
                        return
                    if reading is not None:
                        parent.send(reading)
                    elif time.monotonic() - waited_s >= POLL_S:
                        waited_s = time.monotonic()
                        parent.send(_WAITING)
        except Exception as error:
            parent.send(explain(error))
