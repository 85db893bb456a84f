"""The Myo armband's Bluetooth protocol, from myohw.h, which is the same with the dongle and without.

IMU packets come at 50 Hz with neither timestamp nor counter.
"""

import re
import struct
from typing import Annotated, Any

from pydantic import BeforeValidator

from .driver import Driver, Imu, Patience, Rejected

UUID = "d506{:04x}-a904-deb9-4748-2c7f4a124842"
SERVICE = UUID.format(0x0001)
NEVER_SLEEP = bytes([9, 1, 1])
STREAM_IMU_ONLY = bytes([1, 3, 0, 1, 0])
# Little-endian, whatever the header says: a quaternion, then acceleration and rotation.
_IMU = struct.Struct("<8x6h")
COUNTS_PER_G = 2048
COUNTS_PER_DPS = 16
# An armband that is awake advertises several times a second.
SEARCH_S = 3.0
WAKE_IT = "Move it to wake it, take it off its charger, and close any other program that is connected to it."


def _address(given: Any) -> Any:
    if isinstance(given, list) and len(given) == 6 and all(type(byte) is int and 0 <= byte < 256 for byte in given):
        return written_address(bytes(given))
    if isinstance(given, str) and re.fullmatch(r"[0-9A-Fa-f]{2}([:-]?[0-9A-Fa-f]{2}){5}", given.strip()):
        return bytes.fromhex(re.sub("[:-]", "", given)).hex(":").upper()
    raise ValueError('write the address as "C2:52:F5:37:29:5D"; `downbow devices --search` lists those in range')


BluetoothAddress = Annotated[str, BeforeValidator(_address)]


def written_address(on_the_wire: bytes) -> str:
    return on_the_wire[::-1].hex(":").upper()


def decode_imu(packet: bytes) -> Imu | Rejected:
    if len(packet) != _IMU.size:
        return Rejected("malformed", f"an IMU packet has {len(packet)} bytes in place of {_IMU.size}")
    ax, ay, az, gx, gy, gz = _IMU.unpack(packet)
    return Imu(
        (ax / COUNTS_PER_G, ay / COUNTS_PER_G, az / COUNTS_PER_G),
        (gx / COUNTS_PER_DPS, gy / COUNTS_PER_DPS, gz / COUNTS_PER_DPS),
    )


class ArmbandDriver(Driver):
    sensors = ("imu",)
    isolated = True
    reopens = True
    # Its radio freezes for up to 0.5 s and recovers, so a restart waits twice that.
    patience = Patience(grace_s=10.0, stall_s=1.0, hung_s=0.6)
    rate_hz = 50.0
    slow_remedy = "Bring the receiver nearer to the player, and away from USB 3 cables and Wi-Fi aerials."

    def silence_remedy(self) -> str:
        return "Check that the armband is charged, awake and within a few metres."


def claim(address: str | None) -> str:
    return f"the Myo {address}" if address else "the first Myo heard (give each an `address`)"
