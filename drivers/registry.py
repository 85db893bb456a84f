"""Every driver. To add a sensor, write its module and list its class here."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from .camera import CameraDriver
from .driver import Driver
from .kinect import Kinect
from .lsl import Lsl
from .microphone import PyAudio, SoundDevice
from .myo import Myo
from .myo_ble import MyoBle
from .osc import Osc
from .session import SessionFile

DRIVERS: tuple[type[Driver], ...] = (
    Kinect,
    Myo,
    MyoBle,
    CameraDriver,
    SoundDevice,
    PyAudio,
    Osc,
    Lsl,
    SessionFile,
)

if TYPE_CHECKING:
    ImuConfig = Driver
    DepthConfig = Driver
    CameraConfig = Driver
    AudioConfig = Driver
else:
    # The types of a part's `imu`, `depth`, `camera` and `audio` tables in the show file.
    ImuConfig, DepthConfig, CameraConfig, AudioConfig = (
        Annotated[reduce(or_, (kind for kind in DRIVERS if sensor in kind.sensors)), Field(discriminator="driver")]
        for sensor in ("imu", "depth", "camera", "audio")
    )
