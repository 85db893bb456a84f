"""What goes into the core.

All times are seconds on the session's one monotonic clock, which starts at 0. A sample's `time_s` is when it was
captured and its `arrival_s` is when this computer received it.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from .orders import Order

Floats = NDArray[np.floating]
Vector = tuple[float, float, float]
Sensor = Literal["imu", "depth", "camera", "audio"]
SENSORS: tuple[Sensor, ...] = get_args(Sensor)

IMU_RATE_HZ = 50.0
DEPTH_RATE_HZ = 30.0
AUDIO_RATE_HZ = 16_000
# Each instrument asks for one of these lengths: 40 ms is one block for each decision, and 10 ms times a note's onset.
AUDIO_BLOCK, SHORT_AUDIO_BLOCK = 640, 160
POSE_SHAPE, HAND_SHAPE = (33, 4), (21, 3)
DEPTH_SHAPE = (424, 512)
# Kinect V2: 365 pixels of focal length across 512. Frames of other sizes are taken to have the same field of view.
FOCAL_PER_WIDTH = 365.0 / 512.0


@dataclass(frozen=True, slots=True)
class ImuSample:
    """One reading from the bow arm: right-handed axes, x along the forearm, with or without gravity."""

    sensor: ClassVar[Sensor] = "imu"
    part: str
    time_s: float
    arrival_s: float
    accel_g: Vector
    gyro_dps: Vector


@dataclass(frozen=True, slots=True, eq=False)
class DepthFrame:
    """A (height, width) picture, 0 where there is no reading.

    It is not mirrored: the right arm of a player who faces the camera is on the picture's left.
    """

    sensor: ClassVar[Sensor] = "depth"
    part: str
    time_s: float
    arrival_s: float
    depth_mm: NDArray[np.uint16]


@dataclass(frozen=True, slots=True, eq=False)
class Landmarks:
    """What was found of a pianist in one camera frame, in MediaPipe's image coordinates. NaN means not seen."""

    sensor: ClassVar[Sensor] = "camera"
    part: str
    time_s: float
    arrival_s: float
    pose: NDArray[np.float32]
    """(33, 4): x and y as fractions of the picture, z on the scale of x, and visibility."""
    hand: NDArray[np.float32]
    """(21, 3): the hand on the arm that is followed."""
    side: Literal["left", "right"] = "right"
    """Which of the player's arms is followed."""
    aspect: float = 1.0
    """The picture's width over its height."""


@dataclass(frozen=True, slots=True, eq=False)
class AudioBlock:
    """Mono sound at `AUDIO_RATE_HZ`. `time_s` is that of the block's end."""

    sensor: ClassVar[Sensor] = "audio"
    part: str
    time_s: float
    arrival_s: float
    pcm: NDArray[np.int16]


@dataclass(frozen=True, slots=True)
class Tick:
    """Time passing, so that the core notices a silent sensor."""

    time_s: float
    waited_s: float = 0.0
    """How long the oldest sample that the core has not seen yet has waited. That time is no sensor's silence."""


Sample = ImuSample | DepthFrame | Landmarks | AudioBlock
Input = Sample | Tick | Order
