"""`downbow sensor`: one supervised device, sent out through Lab Streaming Layer."""

import logging
import signal
import threading
import tomllib
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ..streams.errors import DownbowError
from ..streams.samples import Sensor
from .driver import POLL_S, Driver
from .inbox import Inbox
from .lsl import Outlet, StreamName
from .registry import DRIVERS
from .supervisor import Supervisor
from .throttle import ThrottledLog

log = logging.getLogger(__name__)


def choose_driver(name: str, settings: list[str], sensor: Sensor | None) -> tuple[Sensor, Driver]:
    """From a driver's name and its keys as KEY=VALUE."""
    kinds = {kind.model_fields["driver"].default: kind for kind in DRIVERS if {"imu", "depth"} & set(kind.sensors)}
    if name not in kinds:
        raise DownbowError(f"There is no driver {name!r}. Choose from {', '.join(kinds)}.")
    kind = kinds[name]
    if sensor is None and len(kind.sensors) == 1:
        (sensor,) = kind.sensors
    if sensor is None or sensor not in kind.sensors:
        raise DownbowError(f"Say what {name} should publish: --stream {' or --stream '.join(kind.sensors)}.")
    try:
        return sensor, kind.model_validate(dict(map(_setting, settings)))
    except ValidationError as error:
        fault = error.errors()[0]
        key = f" {fault['loc'][0]}" if fault["loc"] else ""
        keys = ", ".join(key for key in kind.model_fields if key != "driver")
        raise DownbowError(f"{name}{key}: {fault['msg'].removeprefix('Value error, ')}. Its keys: {keys}.") from None


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise DownbowError(f"Write {text!r} as KEY=VALUE, such as port=8000.")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        # The shell has taken the quotes off a string.
        return key, value


def publish(name: str, sensor: Sensor, driver: Driver) -> None:
    """Until Ctrl-C or SIGTERM. The stream stays up while the device is lost and retried."""
    try:
        TypeAdapter(StreamName).validate_python(name)
    except ValidationError:
        raise DownbowError("A stream's name takes up to 100 characters and no quotes. Choose another --name.") from None
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopping.set())
    outlet, inbox, throttled = Outlet(name, sensor), Inbox(), ThrottledLog(log)
    supervisor = Supervisor(name, sensor, driver, outlet.clock, inbox)
    log.info('Publishing. In the show file, write: %s = { driver = "lsl", name = "%s" }', sensor, name)
    supervisor.start()
    received = False
    try:
        while not stopping.is_set():
            if sample := inbox.get(POLL_S):
                outlet.push(sample)
            if outlet.received != received:
                received = not received
                throttled.info(received, "A receiver has connected." if received else "No receiver is connected.")
    finally:
        supervisor.stop()
        supervisor.join()
