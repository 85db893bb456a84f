"""Kinect V2, through whichever of three bindings this computer has."""

import os
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ..streams.errors import DownbowError
from .child import IsolatedDriver
from .driver import Depth, Driver, Found, Patience, Readings
from .kinect_clock import FREENECT2_TICK_S

if TYPE_CHECKING:
    from ..streams.samples import Sensor

USB_DEVICES = Path("/sys/bus/usb/devices")
# The sensor itself; 02d9 is the hub in its power adapter.
USB_IDS = {("045e", "02c4"), ("045e", "02d8")}
TABLE = 'depth = { driver = "kinect" }'


class Kinect(Driver):
    sensors = ("depth",)
    isolated = True
    # Opening may take 5 s and the first frames 3 s more, and soon after those there is a pause of about 2 s.
    patience = Patience(grace_s=15.0, stall_s=1.0, settling_stall_s=3.5, settle_s=5.0)
    wrap_s = 2**32 * FREENECT2_TICK_S
    slow_remedy = 'Use a USB 3 port, and on Linux or macOS decode on the GPU with pipeline = "cl", "cuda" or "gl".'

    driver: Literal["kinect"] = "kinect"
    binding: Literal["auto", "kinect-next", "pykinect2", "freenect2"] = "auto"
    pipeline: Literal["gl", "cuda", "cl", "cpu"] | None = None
    mirrored: bool = True

    def claims(self) -> set[str]:
        return {"the Kinect"}

    def silence_remedy(self) -> str:
        return "Check the Kinect's power supply, and that it is in a USB 3 port."

    def readings(self, sensor: "Sensor") -> Readings:
        from .kinect_bindings import open_binding

        if self.pipeline:
            os.environ["LIBFREENECT2_PIPELINE"] = self.pipeline
        with closing(open_binding(self.binding, sys.platform)) as readings:
            for reading in readings:
                if isinstance(reading, Depth) and self.mirrored:
                    reading.depth_mm = reading.depth_mm[:, ::-1]
                yield reading

    @classmethod
    def find(cls, search: bool) -> list[Found] | None:
        if USB_DEVICES.is_dir():
            return kinects_on_usb(USB_DEVICES)
        return [cls()._try_opening()] if search else None

    def _try_opening(self) -> Found:
        until_s = time.monotonic() + self.patience.grace_s
        with closing(IsolatedDriver(self)) as child, closing(child.readings("depth")) as readings:
            for reading in readings:
                if isinstance(reading, Depth):
                    return Found("Kinect V2 sends frames", TABLE)
                if time.monotonic() > until_s:
                    break
        raise DownbowError(f"No frames came. {self.silence_remedy()}")


def kinects_on_usb(devices: Path) -> list[Found]:
    """From Linux's list of USB devices, which needs no binding and does not disturb a running show."""
    found = []
    for device in sorted(devices.iterdir()):
        with suppress(OSError, ValueError):  # Interfaces are listed too, and have none of these files.
            vendor, product, speed_mbps, bus, number = (
                (device / name).read_text().strip() for name in ("idVendor", "idProduct", "speed", "busnum", "devnum")
            )
            if (vendor, product) not in USB_IDS:
                continue
            if float(speed_mbps) < 5000:
                found.append(Found("Kinect V2 is on USB 2. Move it to a USB 3 port."))
            elif not os.access(f"/dev/bus/usb/{int(bus):03}/{int(number):03}", os.R_OK | os.W_OK):
                found.append(Found("Kinect V2 may not be opened by this user. Install the udev rules.", TABLE))
            else:
                found.append(Found("Kinect V2 is on USB 3", TABLE))
    return found
