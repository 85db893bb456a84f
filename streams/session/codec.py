"""What a session holds, and the bytes of all but its samples. docs/sessions.md describes the same layout."""

import json
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar, get_args

import numpy as np

from ..axes import ImuAxis
from ..encodings import Codec, Layout, guess_sensor
from ..kinds import STREAMS
from ..orders import Order
from ..samples import Input, Sample, Tick
from ..signals import Event, Message

FORMAT = 2
_TICK = struct.Struct("<2d")
_ANNOUNCEMENT = re.compile(rb'"args": \["')
_to_json = json.JSONEncoder(check_circular=False, default=np.generic.item).encode

SessionEntry = Input | Event | Message
AnyEntry = TypeVar("AnyEntry", bound=SessionEntry)


@dataclass(frozen=True)
class PartInfo:
    performer: str = ""
    calibration: dict[str, Any] | None = None
    model: str | None = None
    model_digest: str | None = None
    instrument: str = "violin"
    forearm: ImuAxis = "x"
    """Which axis of the stored IMU samples lies along the forearm. `Session.inputs` turns it into x."""
    source: str | None = None
    """The first file that it was imported from, relative to the folder that it was imported into."""
    track: int | None = None
    """The track of sound that was picked from that file."""

    def __post_init__(self) -> None:
        if self.forearm not in get_args(ImuAxis):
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
class EntryKind:
    """How one type of entry is stored. Every stream has one, and anything else needs a line in `KINDS`."""

    type: type
    codec: Codec
    is_input: bool = True
    in_outline: Callable[[bytes | memoryview], object] | None = None
    """For JSON that all parts share: whether a message changes a state that a seek must know."""


def time_of(entry: SessionEntry) -> float:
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


def encode(entry: SessionEntry) -> tuple[str, bytes]:
    """The topic and the data."""
    name, kind = _KIND_OF_TYPE[type(entry)]
    return f"/{entry.part}/{name}" if isinstance(entry, Sample) else f"/{name}", kind.codec.encode(entry)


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
    return "ticks" if len(data) == 8 else guess_sensor(data)


def split_topic(topic: str) -> tuple[str, str]:
    """The part, which is empty for what all parts share, and the kind of message."""
    part, _, kind = topic.rpartition("/")
    return part[1:], kind


def _encode_order(order: Order) -> bytes:
    key = "on" if isinstance(order.value, bool) else "value"
    return json.dumps({"t": order.time_s, "name": order.verb, key: order.value}).encode()


def _decode_order(_: str, data: memoryview) -> Order:
    values = json.loads(bytes(data))
    return Order(values["name"], values["on"] if "on" in values else values["value"], values["t"])


def _decode_tick(_: str, data: memoryview) -> Tick:
    """Format 1 has only the time."""
    return Tick(*_TICK.unpack(data)) if len(data) == _TICK.size else Tick(*struct.unpack("<d", data))


def _decode_event(_: str, data: memoryview) -> Message:
    values = json.loads(bytes(data))
    return Message(values["t"], values["address"], tuple(values["args"]))


_CONTROL_FIELDS = {
    "t": {"type": "number"},
    "name": {"type": "string"},
    "on": {"type": "boolean"},
    "value": {"type": "string"},
}
_CONTROL_LAYOUT = Layout(
    "json", 0, "downbow.Control", "jsonschema", json.dumps({"type": "object", "properties": _CONTROL_FIELDS})
)

_TICK_CODEC = Codec(lambda tick: _TICK.pack(tick.time_s, tick.waited_s), _decode_tick, Layout("downbow.ticks", 1))
_EVENT_CODEC = Codec(lambda event: event_json(event).encode(), _decode_event, Layout("json"))

KINDS: dict[str, EntryKind] = {
    **{sensor: EntryKind(stream.sample_type, stream.codec) for sensor, stream in STREAMS.items()},
    "ticks": EntryKind(Tick, _TICK_CODEC),
    "controls": EntryKind(Order, Codec(_encode_order, _decode_order, _CONTROL_LAYOUT), in_outline=lambda _: True),
    "events": EntryKind(Message, _EVENT_CODEC, is_input=False, in_outline=_ANNOUNCEMENT.search),
}
DECODERS = {name: kind.codec.decode for name, kind in KINDS.items()}
INPUT_KINDS = tuple(name for name, kind in KINDS.items() if kind.is_input)
_KIND_OF_TYPE = {kind.type: (name, kind) for name, kind in KINDS.items()} | {Event: ("events", KINDS["events"])}
