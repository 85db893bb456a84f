"""What a session holds, and the bytes of each kind of message. docs/sessions.md describes the same layout."""

import json
import math
import struct
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, TypeVar, get_args

import numpy as np
import zstandard

from .axes import Axis
from .samples import (
    HAND_SHAPE,
    POSE_SHAPE,
    AudioBlock,
    Control,
    DepthFrame,
    Event,
    ImuSample,
    Input,
    Instrument,
    Landmarks,
    Sample,
    Tick,
)
from .session_container import inflate

FORMAT = 1
MAX_DEPTH_SIDE = 4096
_BAND_ROWS = 24
_IMU = struct.Struct("<8d")
_DEPTH = struct.Struct("<2d2H")
_LANDMARKS = struct.Struct("<3d?")
_POSE_VALUES = math.prod(POSE_SHAPE)
_AUDIO = struct.Struct("<2d")
_TICK = struct.Struct("<d")
_to_json = json.JSONEncoder(check_circular=False, default=np.generic.item).encode

Entry = Input | Event
AnyEntry = TypeVar("AnyEntry", bound=Entry)


@dataclass(frozen=True)
class PartInfo:
    performer: str = ""
    calibration: dict[str, Any] | None = None
    model: str | None = None
    model_digest: str | None = None
    instrument: Instrument = "violin"
    forearm: Axis = "x"
    """Which axis of the stored IMU samples lies along the forearm. `Session.inputs` turns it into x."""
    source: str | None = None
    """The first file that it was imported from, relative to the folder that it was imported into."""
    track: int | None = None
    """The track of sound that was picked from that file."""

    def __post_init__(self) -> None:
        if self.forearm not in get_args(Axis):
            raise ValueError(f"{self.forearm!r} is not an axis")


@dataclass(frozen=True)
class Header:
    parts: dict[str, PartInfo]
    origin: Literal["imported", "recorded", "edited"] = "imported"
    """Only a recording is written in place, so only a recording can rightly lack its end."""
    started: str | None = None
    """The date and time of second 0, in ISO 8601."""
    settings: dict[str, Any] = field(default_factory=dict)
    simulated: bool = False


@dataclass(frozen=True, slots=True)
class Marker:
    time_s: float
    text: str


def time_of(entry: Entry) -> float:
    """When the core consumed or emitted it."""
    return entry.arrival_s if isinstance(entry, Sample) else entry.time_s


def counted_from(origin_s: float, entry: AnyEntry) -> AnyEntry:
    """The same entry on a clock that starts at `origin_s`."""
    if not origin_s:
        return entry
    if isinstance(entry, Sample):
        return replace(entry, time_s=entry.time_s - origin_s, arrival_s=entry.arrival_s - origin_s)
    return replace(entry, time_s=entry.time_s - origin_s)


def event_json(event: Event) -> str:
    """One line of an events file."""
    return _to_json({"t": event.time_s, "address": event.address, "args": event.args})


def encode(entry: Entry) -> tuple[str, bytes]:
    """The topic and the data."""
    match entry:
        case Event():
            return "/events", event_json(entry).encode()
        case ImuSample():
            data = _IMU.pack(entry.time_s, entry.arrival_s, *entry.accel_g, *entry.gyro_dps)
            return f"/{entry.part}/imu", data
        case DepthFrame():
            return f"/{entry.part}/depth", _encode_depth(entry)
        case Landmarks():
            head = _LANDMARKS.pack(entry.time_s, entry.arrival_s, entry.aspect, entry.side == "left")
            return f"/{entry.part}/camera", head + np.append(entry.pose, entry.hand).astype("<f4").tobytes()
        case AudioBlock():
            head = _AUDIO.pack(entry.time_s, entry.arrival_s)
            return f"/{entry.part}/audio", head + entry.pcm.astype("<i2").tobytes()
        case Tick():
            return "/ticks", _TICK.pack(entry.time_s)
        case Control():
            return "/controls", json.dumps({"t": entry.time_s, "name": entry.name, "on": entry.on}).encode()


def encoding_of(topic: str) -> str:
    kind = split_topic(topic)[1]
    return "json" if kind in ("events", "controls") else f"downbow.{kind}"


def split_topic(topic: str) -> tuple[str, str]:
    """The part, which is empty for what all parts share, and the kind of message."""
    part, _, kind = topic.rpartition("/")
    return part[1:], kind


def _encode_depth(frame: DepthFrame) -> bytes:
    # Neighbouring rows differ by little. Centred on 128, their differences leave the high bytes almost all zero, and
    # zstd packs the two byte planes to half of what it makes of the raw frame, in half the time.
    depth = frame.depth_mm
    steps = np.empty(depth.shape, "<u2")
    steps[0] = depth[0]
    np.subtract(depth[1:], depth[:-1], out=steps[1:])
    steps += 128
    planes = np.empty((2, *depth.shape), np.uint8)
    planes[0] = steps
    steps >>= 8
    planes[1] = steps
    return _DEPTH.pack(frame.time_s, frame.arrival_s, *depth.shape) + zstandard.compress(planes.data, 1)


def inflate_depth(data: memoryview) -> bytes:
    """Half of the work of decoding a frame, and one call that leaves the interpreter free."""
    return inflate(data[_DEPTH.size :])


def _decode_depth(part: str, data: memoryview, planes: bytes | None = None) -> DepthFrame:
    time_s, arrival_s, height, width = _DEPTH.unpack_from(data)
    low, high = np.frombuffer(planes or inflate_depth(data), np.uint8).reshape(2, height, width)
    # Summing down the rows of all bands at once takes a tenth of the calls of row by row, and cumsum is slower still.
    bands = np.empty((-(-height // _BAND_ROWS), _BAND_ROWS, width), np.uint16)
    depth = bands.reshape(-1, width)[:height]
    np.multiply(high, 256, out=depth, dtype=np.uint16)
    depth += low
    depth -= 128
    for above, row in pairwise(bands.swapaxes(0, 1)):
        row += above
    for above, band in pairwise(bands):
        band += above[-1].copy()
    return DepthFrame(part, time_s, arrival_s, depth)


def _decode_imu(part: str, data: memoryview) -> ImuSample:
    values = _IMU.unpack(data)
    return ImuSample(part, values[0], values[1], values[2:5], values[5:])


def _decode_landmarks(part: str, data: memoryview) -> Landmarks:
    time_s, arrival_s, aspect, left = _LANDMARKS.unpack_from(data)
    values = np.frombuffer(data[_LANDMARKS.size :], "<f4").astype(np.float32)
    pose, hand = values[:_POSE_VALUES].reshape(POSE_SHAPE), values[_POSE_VALUES:].reshape(HAND_SHAPE)
    return Landmarks(part, time_s, arrival_s, pose, hand, "left" if left else "right", aspect)


def _decode_audio(part: str, data: memoryview) -> AudioBlock:
    time_s, arrival_s = _AUDIO.unpack_from(data)
    return AudioBlock(part, time_s, arrival_s, np.frombuffer(data[_AUDIO.size :], "<i2").astype(np.int16))


def _decode_control(_: str, data: memoryview) -> Control:
    values = json.loads(bytes(data))
    return Control(values["t"], values["name"], values["on"])


def _decode_event(_: str, data: memoryview) -> Event:
    values = json.loads(bytes(data))
    return Event(values["t"], values["address"], tuple(values["args"]))


DECODERS = {
    "imu": _decode_imu,
    "depth": _decode_depth,
    "camera": _decode_landmarks,
    "audio": _decode_audio,
    "ticks": lambda _, data: Tick(*_TICK.unpack(data)),
    "controls": _decode_control,
    "events": _decode_event,
}
