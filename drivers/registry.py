"""Every driver. To add a sensor, write its module and list its class here."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from .driver import Driver
from .kinect import Kinect
from .lsl import Lsl
from .myo import Myo
from .myo_ble import MyoBle
from .osc import Osc
from .session import SessionFile

DRIVERS: tuple[type[Driver], ...] = (
    Kinect,
    Myo,
    MyoBle,
    Osc,
    Lsl,
    SessionFile,
)

if TYPE_CHECKING:
    ImuConfig = Driver
    DepthConfig = Driver
else:
    # The types of a part's `imu` and `depth` tables in the show file.
    ImuConfig, DepthConfig = (
        Annotated[reduce(or_, (kind for kind in DRIVERS if sensor in kind.sensors)), Field(discriminator="driver")]
        for sensor in ("imu", "depth")
    )
