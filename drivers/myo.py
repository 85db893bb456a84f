"""A Myo armband through its own BLED112 dongle, with pyomyo.

pyomyo makes the connection and frames the dongle's packets. Its waits have no end, so each is given a deadline. Its
handlers are not used: they ignore a lost link, raise on some classifier events and read a byte at a time.
"""

import errno
import io
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from ..streams.errors import DownbowError, import_extra
from . import myo_protocol as protocol
from .driver import POLL_S, Battery, Found, Notice, Readings

if TYPE_CHECKING:
    from ..streams.samples import Sensor

DONGLE_USB_ID = (0x2458, 0x0001)
# Attribute handles.
BATTERY, COMMAND, IMU = 0x11, 0x19, 0x1C
# The dongle's events, as (class, id).
LINK_LOST, VALUE, ADVERTISEMENT = (3, 4), (4, 5), (6, 0)
EVENT = 0x80
ADVERTISED = b"\x06" + uuid.UUID(protocol.SERVICE).bytes[::-1]


class Myo(protocol.ArmbandDriver):
    driver: Literal["myo"] = "myo"
    port: str | None = Field(default=None, min_length=1)
    address: protocol.BluetoothAddress | None = None

    def claims(self) -> set[str]:
        return {protocol.claim(self.address)} | ({f"the dongle {self.port}"} if self.port else set())

    def readings(self, sensor: "Sensor") -> Readings:
        with _open_free([self.port] if self.port else _dongles()) as dongle:
            address = self.address or next(dongle.scan(), None)
            if address is None:
                raise DownbowError(f"The dongle hears no Myo. {protocol.WAKE_IT}")
            battery = dongle.connect(address)
            yield Notice(f"connected to the Myo {address} through {dongle.port}; battery {battery.percent}%")
            yield battery
            yield from dongle.stream()

    @classmethod
    def find(cls, search: bool) -> list[Found]:
        return [found for port in _dongles() for found in describe_dongle(port, search)]


def describe_dongle(port: str, search: bool) -> list[Found]:
    table = f"driver = \"myo\", port = '{port}'"
    try:
        with _open_free([port]) as dongle:
            addresses = sorted(set(dongle.scan())) if search else []
    except DownbowError as error:
        return [Found(str(error))]
    heard = [Found(f"Myo {a} is in range of {port}", f'imu = {{ {table}, address = "{a}" }}') for a in addresses]
    state = f"hears no Myo. {protocol.WAKE_IT}" if search else "is free; --search lists the armbands in its range"
    return heard or [Found(f"The dongle {port} {state}", f"imu = {{ {table} }}")]


def _dongles() -> list[str]:
    ports = import_extra("serial.tools.list_ports", "myo").comports()
    return sorted(port.device for port in ports if (port.vid, port.pid) == DONGLE_USB_ID)


@contextmanager
def _open_free(ports: list[str]) -> Iterator["_Dongle"]:
    fault = DownbowError("No Myo dongle is plugged in. Plug it in, or name its serial port as `port`.")
    for port in ports:
        try:
            dongle = _Dongle(port)
        except OSError as error:
            fault = DownbowError(_why_unopened(port, error))
            continue
        try:
            yield dongle
        except OSError as error:
            raise DownbowError(f"The dongle {port} was unplugged ({error}). Plug it in again.") from error
        finally:
            dongle.close()
        return
    raise fault


def _why_unopened(port: str, error: OSError) -> str:
    if not Path(port).exists() and port not in _dongles():
        return f"No Myo dongle is plugged in at {port}. Plug it in, or see `downbow devices` for its port."
    if error.errno == errno.EACCES:
        return f"This user may not open {port}. Add the user to the group dialout, and log in again."
    # Windows gives no number, and refuses a port only when it is in use.
    if os.name == "nt" or error.errno in (errno.EBUSY, errno.EAGAIN):
        return f"The dongle {port} is busy. Quit Myo Connect or the other Downbow; each armband needs its own dongle."
    return f"{port} is not a usable serial port ({error}). See `downbow devices` for the dongle's port."


class _Dongle:
    def __init__(self, port: str) -> None:
        pyomyo, serial = import_extra("pyomyo", "myo"), import_extra("serial", "myo")
        # pyomyo would open a port that is in use, empty its buffer, and drop the other program's armband.
        serial.Serial(port, exclusive=True).close()
        self.port = port
        self._myo = pyomyo.Myo(port, mode=pyomyo.emg_mode.NO_DATA)
        self._link = self._myo.bt
        self._link.ser.exclusive = True
        self._link.ser.timeout = self._link.ser.write_timeout = POLL_S
        self._receive, self._link.recv_packet = self._link.recv_packet, self._receive_by_deadline
        self._deadline_s = 0.0

    def _receive_by_deadline(self) -> Any:
        while time.monotonic() < self._deadline_s:
            if packet := self._receive():
                return packet
        raise DownbowError(f"The dongle {self.port} does not answer. Unplug it and plug it in again.")

    def _allow(self, seconds: float) -> None:
        self._deadline_s = time.monotonic() + seconds

    def scan(self) -> Iterator[str]:
        """The address of each Myo as it is heard."""
        self._allow(protocol.SEARCH_S)
        self._link.end_scan()
        # An armband that is still linked, after a crash, does not advertise.
        self._link.disconnect(0)
        self._link.discover()
        with suppress(DownbowError):
            while packet := self._link.recv_packet():
                if (packet.cls, packet.cmd) == ADVERTISEMENT and packet.payload.endswith(ADVERTISED):
                    yield protocol.written_address(packet.payload[2:8])

    def connect(self, address: str) -> Battery:
        self._allow(protocol.SEARCH_S)
        self._link.end_scan()
        try:
            with redirect_stdout(io.StringIO()):
                self._myo.connect(list(bytes.fromhex(address.replace(":", ""))[::-1]))
            self._link.handlers.clear()
            self._allow(protocol.SEARCH_S)
            battery = self._myo.read_attr(BATTERY).payload[5:]
            self._myo.write_attr(COMMAND, protocol.NEVER_SLEEP)
            self._myo.write_attr(COMMAND, protocol.STREAM_IMU_ONLY)
        except DownbowError:
            raise DownbowError(f"The Myo {address} does not answer. {protocol.WAKE_IT}") from None
        return Battery(battery[0] if battery else 0)

    def stream(self) -> Readings:
        port = self._link.ser
        while True:
            packets = [packet for byte in port.read(port.in_waiting or 1) if (packet := self._link.proc_byte(byte))]
            for packet in packets:
                event = (packet.cls, packet.cmd) if packet.typ == EVENT else None
                if event == LINK_LOST:
                    raise DownbowError("The Myo's radio link was lost. Bring the dongle nearer, and check the battery.")
                handle, value = int.from_bytes(packet.payload[1:3], "little"), packet.payload[5:]
                if event == VALUE and handle == IMU:
                    yield protocol.decode_imu(value)
                elif event == VALUE and handle == BATTERY and value:
                    yield Battery(value[0])
            yield None

    def close(self) -> None:
        self._allow(2 * POLL_S)
        self._link.handlers.clear()
        with suppress(DownbowError, OSError):
            self._link.end_scan()
            self._myo.disconnect()
        self._link.ser.close()
