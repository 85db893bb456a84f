"""What each sensor's stream is. Code that treats every stream alike looks the differences up here."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .encodings import AUDIO_CODEC, DEPTH_CODEC, IMU_CODEC, LANDMARKS_CODEC, Codec
from .samples import (
    AUDIO_BLOCK,
    AUDIO_RATE_HZ,
    DEPTH_RATE_HZ,
    IMU_RATE_HZ,
    AudioBlock,
    DepthFrame,
    ImuSample,
    Landmarks,
    Sample,
    Sensor,
)


@dataclass(frozen=True, kw_only=True)
class StreamKind:
    sample_type: type[Sample]
    codec: Codec
    rate_hz: float
    """The usual number of samples a second."""
    slow_hz: float
    """Fewer samples a second than this spoil recognition."""
    size: Callable[[Any], float] = lambda _: 1.0
    """A sample's length over that of a usual one. The rates are for usual ones."""
    queue_limit: int
    """How many samples may wait for the engine."""
    late_s: float = 0.15
    """A trigger from an older sample would land off the beat, and is dropped."""
    newest_is_enough: bool = False
    """Whether an engine that is behind may skip all but the newest sample."""
    must_be_even: bool = False
    """Whether samples that arrive in bursts are a fault to report."""
    reading: Callable[[Any], object]
    """What a sample measured, in a form that can be compared. It is empty if nothing was seen or heard."""
    is_noisy: bool = False
    """Whether a working sensor never repeats itself, so that one that does is frozen."""
    bytes_per_hour: float
    """In a session. Measured on recordings of the simulator, with their events."""
    title: str
    """Its name on the console."""
    device: str
    """As in "the armband dropped out"."""
    source: str
    """As in "this model needs an IMU"."""
    example: str
    """The keys of a driver for it, as in the show file."""
    driver_work: str = ""
    """What its driver does that takes much processor time."""

    def slow_hz_for(self, samples: Iterable[Sample]) -> float:
        """Shorter blocks of sound must come more often."""
        return self.slow_hz / max(map(self.size, samples), default=1.0)


def _bytes_unless_zero(values: np.ndarray) -> bytes:
    return values.tobytes() if values.any() else b""


def _points_seen(frame: Landmarks) -> bytes:
    return _bytes_unless_zero(np.nan_to_num(np.append(frame.pose[:, :3], frame.hand)))


STREAMS: dict[Sensor, StreamKind] = {
    "imu": StreamKind(
        sample_type=ImuSample,
        codec=IMU_CODEC,
        rate_hz=IMU_RATE_HZ,
        slow_hz=33.0,
        queue_limit=10_000,  # a whole recording that is sent at once
        must_be_even=True,
        reading=lambda sample: (sample.accel_g, sample.gyro_dps),
        is_noisy=True,
        bytes_per_hour=60e6,
        title="IMU",
        device="armband",
        source="an IMU",
        example='driver = "osc", port = 8000, preset = "ngimu"',
    ),
    "depth": StreamKind(
        sample_type=DepthFrame,
        codec=DEPTH_CODEC,
        rate_hz=DEPTH_RATE_HZ,
        slow_hz=20.0,
        queue_limit=8,  # a quarter of a second, and 3.5 MB
        late_s=0.25,  # A Kinect's frames are always about 70 ms old.
        newest_is_enough=True,
        must_be_even=True,
        reading=lambda frame: _bytes_unless_zero(frame.depth_mm),
        is_noisy=True,
        bytes_per_hour=17e9,
        title="Depth",
        device="depth camera",
        source="depth",
        example='driver = "kinect"',
        driver_work="decoding the depth camera's frames",
    ),
    "camera": StreamKind(
        sample_type=Landmarks,
        codec=LANDMARKS_CODEC,
        rate_hz=30.0,
        slow_hz=10.0,  # It is meant to drop frames under load.
        queue_limit=8,
        newest_is_enough=True,
        reading=_points_seen,
        bytes_per_hour=90e6,
        title="Camera",
        device="camera",
        source="a camera",
        example='driver = "opencv"',
        driver_work="finding the player in the camera's frames",
    ),
    "audio": StreamKind(
        sample_type=AudioBlock,
        codec=AUDIO_CODEC,
        rate_hz=AUDIO_RATE_HZ / AUDIO_BLOCK,
        slow_hz=20.0,
        size=lambda block: max(len(block.pcm), 1) / AUDIO_BLOCK,
        queue_limit=64,  # all the sound that could still be in time, in blocks of 10 ms
        reading=lambda block: _bytes_unless_zero(block.pcm),
        bytes_per_hour=140e6,
        title="Sound",
        device="microphone",
        source="sound",
        example='driver = "sounddevice"',
    ),
}


def kind_of(sample: Sample) -> StreamKind:
    return STREAMS[sample.sensor]
