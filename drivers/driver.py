"""What a driver is: a table of settings with one method that yields readings.

Drivers know nothing of threads, clocks or retries; the supervisor does those once for all of them. This module stays
free of numpy so that an armband's child process is small.
"""

import math
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from ..streams.errors import DownbowError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ..streams.samples import Sensor, Vector

# A driver with nothing to report yields None about this often, so that it can be stopped and its silence noticed.
POLL_S = 0.1

# Why a sensor that is delivering is degraded, worst first.
DegradedCause = Literal[
    "dead-gyro", "not-a-gyro", "dead-accel", "units", "second-sender", "channel", "bursts", "loss", "slow"
]


@dataclass(slots=True)
class Imu:
    """`age_s` is the time since capture, if the driver knows it. Otherwise readings are taken to be evenly spaced."""

    sensor: ClassVar["Sensor"] = "imu"
    accel_g: "Vector"
    gyro_dps: "Vector"
    age_s: float | None = None


@dataclass(slots=True)
class Depth:
    """An unmirrored picture that the driver will not touch again. `device_s` is the camera's own timestamp."""

    sensor: ClassVar["Sensor"] = "depth"
    depth_mm: "NDArray[np.uint16]"
    age_s: float | None = None
    device_s: float | None = None


@dataclass(slots=True)
class Sight:
    """The fields of `Landmarks`. `captured_s` is by `time.perf_counter`, which all processes share."""

    sensor: ClassVar["Sensor"] = "camera"
    pose: "NDArray[np.float32]"
    hand: "NDArray[np.float32]"
    side: Literal["left", "right"]
    aspect: float
    captured_s: float

    @property
    def age_s(self) -> float:
        return time.perf_counter() - self.captured_s


@dataclass(slots=True)
class Sound:
    """Mono at the core's rate. `captured_s` is the block's end, by `time.perf_counter`."""

    sensor: ClassVar["Sensor"] = "audio"
    pcm: "NDArray[np.int16]"
    captured_s: float

    @property
    def age_s(self) -> float:
        return time.perf_counter() - self.captured_s


@dataclass(slots=True)
class Battery:
    percent: int


@dataclass(slots=True)
class Rejected:
    """Input that was left out. `kind` is one of a few fixed words, by which the log is rate-limited."""

    kind: str
    reason: str


@dataclass(slots=True)
class Notice:
    """Something worth one line in the log, such as which device was found."""

    text: str
    warning: bool = False


@dataclass(slots=True)
class Degraded:
    """Trouble that only the driver can see. It yields this about once a second, for as long as the trouble lasts."""

    cause: DegradedCause
    detail: str


Measurement = Imu | Depth | Sight | Sound
"""Each has the fields of its sensor's sample, under the same names, apart from the part and the times."""
DriverReading = Measurement | Battery | Rejected | Notice | Degraded
Readings = Generator[DriverReading | None, None, None]


@dataclass(frozen=True)
class Patience:
    """How long a driver may go without a fresh reading before it is restarted: for ever by default."""

    # Before its first reading.
    grace_s: float = math.inf
    # Once it is running.
    stall_s: float = math.inf
    # In between, until its readings have flowed for `settle_s`.
    settling_stall_s: float = math.inf
    settle_s: float = 0.0
    # For an isolated driver that was running, and has stopped yielding anything, even None.
    hung_s: float = math.inf

    def deadline_s(self, opened_s: float, first_s: float, fresh_s: float) -> float:
        """From the times of opening, of the first reading since (infinite if none) and of the last fresh one."""
        if fresh_s < first_s:
            return opened_s + self.grace_s
        return fresh_s + (self.stall_s if fresh_s - first_s >= self.settle_s else self.settling_stall_s)


@dataclass(frozen=True)
class Found:
    """A line of `downbow devices`. `table` is what to write in the show file, if the device is usable."""

    description: str
    table: str = ""


class Driver(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    sensors: ClassVar[tuple["Sensor", ...]]
    # Run in a child process, because the library can hang or crash.
    isolated: ClassVar[bool] = False
    # After a failure that the driver itself reported, its process is fit to open the device again.
    reopens: ClassVar[bool] = False
    patience: ClassVar[Patience] = Patience()
    rate_hz: ClassVar[float | None] = None
    wrap_s: ClassVar[float | None] = None
    slow_remedy: ClassVar[str] = "Raise the sensor's rate, or improve its link to this computer."

    def readings(self, sensor: "Sensor") -> Readings:
        """Open the device and yield until closed. A `DownbowError` says what is wrong, and leads to a retry."""
        raise NotImplementedError

    def silence_remedy(self) -> str:
        return "Check the sensor's power and its link to this computer."

    def claims(self) -> set[str]:
        """What this sensor needs to itself, in words."""
        return set()

    @classmethod
    def find(cls, search: bool) -> list[Found] | None:
        """The devices of this kind, or None if that takes a `search`: a look by radio, on the network or by opening."""
        raise NotImplementedError


def explain(error: BaseException) -> str:
    """One line about anything that a driver or its library raised."""
    if isinstance(error, DownbowError):
        return str(error)
    return (
        f"Its driver failed ({type(error).__name__}: {error}). If this goes on, unplug the device and plug it in again."
    )
