"""What a session holds, and the bytes of each kind of message. docs/sessions.md describes the same layout."""

import json
import math
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal, TypeVar, cast, get_args

import numpy as np
import zstandard

from ..axes import Axis
from ..orders import Order
from ..samples import (
    AUDIO_BLOCK,
    HAND_SHAPE,
    POSE_SHAPE,
    AudioBlock,
    DepthFrame,
    ImuSample,
    Input,
    Landmarks,
    Sample,
    Tick,
)
from ..signals import Event, Message
from .records import Layout, inflate

FORMAT = 2
MAX_DEPTH_SIDE = 4096
_BAND_ROWS = 24
_IMU = struct.Struct("<8d")
_DEPTH = struct.Struct("<2d2H")
_LANDMARKS = struct.Struct("<3d?")
_POSE_VALUES = math.prod(POSE_SHAPE)
_AUDIO = struct.Struct("<2d")
_TICK = struct.Struct("<2d")
_ANNOUNCEMENT = re.compile(rb'"args": \["')
_to_json = json.JSONEncoder(check_circular=False, default=np.generic.item).encode

Entry = Input | Event | Message
AnyEntry = TypeVar("AnyEntry", bound=Entry)


@dataclass(frozen=True)
class PartInfo:
    performer: str = ""
    calibration: dict[str, Any] | None = None
    model: str | None = None
    model_digest: str | None = None
    instrument: str = "violin"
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
    version: str | None = field(default=None, compare=False)
    """The version of Downbow that recorded or imported it. A writer fills in its own for None."""


@dataclass(frozen=True, slots=True)
class Marker:
    time_s: float
    text: str


@dataclass(frozen=True)
class Kind:
    """How one type of entry is stored. A new one needs only a line in `KINDS`."""

    type: type
    encode: Callable[[Any], bytes]
    decode: Callable[..., Entry]
    """Takes the part and the data."""
    layout: Layout
    per_part: bool = False
    """Whether the topic is `/<part>/<kind>`, and not `/<kind>`."""
    is_input: bool = True
    in_outline: Callable[[bytes | memoryview], object] | None = None
    """For JSON that all parts share: whether a message changes a state that a seek must know."""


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


def event_json(event: Event | Message) -> str:
    """One line of an events file."""
    return _to_json({"t": event.time_s, "address": event.address, "args": event.args})


def encode(entry: Entry) -> tuple[str, bytes]:
    """The topic and the data."""
    name, kind = _KIND_OF_TYPE[type(entry)]
    return f"/{cast(Sample, entry).part}/{name}" if kind.per_part else f"/{name}", kind.encode(entry)


def data_counted_from(origin_s: float, layout: Layout, data: memoryview) -> bytes | memoryview:
    """As `counted_from`, for a message that need not be of a known kind."""
    if not origin_s:
        return data
    if layout.encoding == "json":
        values = json.loads(bytes(data))
        return _to_json(values | {"t": values["t"] - origin_s}).encode() if "t" in values else data
    times = struct.Struct(f"<{layout.times}d")
    return times.pack(*(time_s - origin_s for time_s in times.unpack_from(data))) + data[times.size :]


def guess_kind(data: memoryview) -> str | None:
    """For a file from Downbow 0.1.0 that has lost the names of its channels."""
    if data[:6] == b'{"t": ':
        return "events" if b'"address"' in bytes(data) else "controls"
    if data[_DEPTH.size : _DEPTH.size + 4] == zstandard.FRAME_HEADER:
        return "depth"
    camera_bytes = _LANDMARKS.size + 4 * (_POSE_VALUES + math.prod(HAND_SHAPE))
    sizes = {8: "ticks", _IMU.size: "imu", camera_bytes: "camera", _AUDIO.size + 2 * AUDIO_BLOCK: "audio"}
    return sizes.get(len(data))


def split_topic(topic: str) -> tuple[str, str]:
    """The part, which is empty for what all parts share, and the kind of message."""
    part, _, kind = topic.rpartition("/")
    return part[1:], kind


def _encode_imu(sample: ImuSample) -> bytes:
    return _IMU.pack(sample.time_s, sample.arrival_s, *sample.accel_g, *sample.gyro_dps)


def _encode_landmarks(frame: Landmarks) -> bytes:
    head = _LANDMARKS.pack(frame.time_s, frame.arrival_s, frame.aspect, frame.side == "left")
    return head + np.append(frame.pose, frame.hand).astype("<f4").tobytes()


def _encode_audio(block: AudioBlock) -> bytes:
    return _AUDIO.pack(block.time_s, block.arrival_s) + block.pcm.astype("<i2").tobytes()


def _encode_order(order: Order) -> bytes:
    key = "on" if isinstance(order.value, bool) else "value"
    return json.dumps({"t": order.time_s, "name": order.verb, key: order.value}).encode()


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


def _decode_order(_: str, data: memoryview) -> Order:
    values = json.loads(bytes(data))
    return Order(values["name"], values["on"] if "on" in values else values["value"], values["t"])


def _decode_tick(_: str, data: memoryview) -> Tick:
    """Format 1 has only the time."""
    return Tick(*_TICK.unpack(data)) if len(data) == _TICK.size else Tick(*struct.unpack("<d", data))


def _decode_event(_: str, data: memoryview) -> Message:
    values = json.loads(bytes(data))
    return Message(values["t"], values["address"], tuple(values["args"]))


def _ros(name: str, times: int, *fields: str) -> Layout:
    """A ROS 1 message is its fields packed little-endian, so Foxglove can plot these bytes as they are."""
    time_fields = ["float64 time_s", "float64 arrival_s"][:times]
    return Layout("ros1", times, f"downbow/{name}", "ros1msg", "\n".join([*time_fields, *fields]))


_IMU_LAYOUT = _ros("Imu", 2, *(f"float64 {x}" for x in ("ax_g", "ay_g", "az_g", "gx_dps", "gy_dps", "gz_dps")))
_LANDMARKS_LAYOUT = _ros(
    "Landmarks",
    2,
    "float64 aspect",
    "bool left",
    f"float32[{_POSE_VALUES}] pose",
    f"float32[{math.prod(HAND_SHAPE)}] hand",
)
_CONTROL_FIELDS = {
    "t": {"type": "number"},
    "name": {"type": "string"},
    "on": {"type": "boolean"},
    "value": {"type": "string"},
}
_CONTROL_LAYOUT = Layout(
    "json", 0, "downbow.Control", "jsonschema", json.dumps({"type": "object", "properties": _CONTROL_FIELDS})
)

KINDS = {
    "imu": Kind(ImuSample, _encode_imu, _decode_imu, _IMU_LAYOUT, per_part=True),
    "depth": Kind(DepthFrame, _encode_depth, _decode_depth, Layout("downbow.depth", 2), per_part=True),
    "camera": Kind(Landmarks, _encode_landmarks, _decode_landmarks, _LANDMARKS_LAYOUT, per_part=True),
    "audio": Kind(AudioBlock, _encode_audio, _decode_audio, Layout("downbow.audio", 2), per_part=True),
    "ticks": Kind(Tick, lambda x: _TICK.pack(x.time_s, x.waited_s), _decode_tick, Layout("downbow.ticks", 1)),
    "controls": Kind(Order, _encode_order, _decode_order, _CONTROL_LAYOUT, in_outline=lambda _: True),
    "events": Kind(
        Message,
        lambda event: event_json(event).encode(),
        _decode_event,
        Layout("json"),
        is_input=False,
        in_outline=_ANNOUNCEMENT.search,
    ),
}
DECODERS = {name: kind.decode for name, kind in KINDS.items()}
INPUT_KINDS = tuple(name for name, kind in KINDS.items() if kind.is_input)
_KIND_OF_TYPE = {kind.type: (name, kind) for name, kind in KINDS.items()} | {Event: ("events", KINDS["events"])}
