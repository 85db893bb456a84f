"""Sensors on other computers, through Lab Streaming Layer, whose clock correction puts them on this computer's time.

An IMU is an ordinary stream of six float channels. A depth frame is one string channel, packed as in a session file:
about a third of the bytes, and liblsl would otherwise reserve several seconds of frames at each end.
"""

import struct
import threading
import time
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from ..streams.errors import DownbowError, import_extra
from .channels import Channels
from .driver import POLL_S, Depth, Found, Imu, Notice, Patience, Readings, Rejected
from .inbox import Inbox

if TYPE_CHECKING:
    from ..streams.samples import Sample, Sensor

DEPTH_TYPE = "DownbowDepth1"
# liblsl asks every 0.5 s, and a search that ends just as it asks overruns by 5 s. So this falls between.
SEARCH_S = 0.75
CONNECT_S = 3.0
# The least that liblsl offers. Anything older is of no use on stage.
BUFFER_S = 1
# After a broken link, a new connection is quicker than waiting for TCP to try again.
GIVE_UP_S = 1.0

_CARRIES = {"imu": "channel_count>=6 and channel_format!='string'", "depth": f"type='{DEPTH_TYPE}'"}

# Quotes would end the name inside liblsl's query.
StreamName = Annotated[str, Field(pattern="^[^'\"\\x00-\\x1f]+$", max_length=100)]


class Lsl(Channels):
    sensors = ("imu", "depth")
    # liblsl takes its settings once in a process, and logs to the terminal without limit.
    isolated = True
    reopens = True
    # The driver reconnects by itself after silence, so a restart is for a stream that stays late or frozen.
    patience = Patience(grace_s=15.0, stall_s=3.0, hung_s=0.6)
    slow_remedy = "Look at the log of `downbow sensor` on the other computer, and use a cable in place of Wi-Fi."

    driver: Literal["lsl"] = "lsl"
    name: StreamName
    host: str | None = Field(default=None, pattern=r"^[A-Za-z0-9.:_-]+$")

    @model_validator(mode="after")
    def _channels_are_distinct(self) -> Self:
        self.axes()
        return self

    def silence_remedy(self) -> str:
        return f"Check the network, and the log of whatever publishes {self.name!r} on the other computer."

    def readings(self, sensor: "Sensor") -> Readings:
        pylsl = _import_pylsl()
        if self.host:
            pylsl.set_config_content(f"[multicast]\nResolveScope = machine\n[lab]\nKnownPeers = {{{self.host}}}\n")
        streams = _look_up(self.name, sensor)
        if not streams:
            raise DownbowError(
                f"No LSL {sensor} stream is named {self.name!r}. Start `downbow sensor` on the other computer and "
                "let it through the firewall; set `host` if the network blocks multicast."
            )
        inlet = pylsl.StreamInlet(streams[0], BUFFER_S, recover=False, as_numpy=True)
        accel, gyro = self.axes()
        if sensor == "imu" and max(accel.indices + gyro.indices) >= inlet.channel_count:
            raise DownbowError(f"{self.name!r} has {inlet.channel_count} channels. Check `accel` and `gyro`.")
        try:
            inlet.open_stream(CONNECT_S)
            yield Notice(f"connected to {self.name!r} on {streams[0].hostname()}")
            heard_s = time.monotonic()
            while time.monotonic() - heard_s < GIVE_UP_S:
                row, stamp_s = inlet.pull_sample(POLL_S)
                if row is None:
                    yield None
                    continue
                heard_s = time.monotonic()
                try:
                    age_s = pylsl.local_clock() - stamp_s - inlet.time_correction(0.0)
                except pylsl.util.TimeoutError:
                    # The first measurement of the clocks can take seconds. A new connection has no backlog to fear.
                    age_s = None
                if sensor == "imu":
                    values = row.tolist()
                    yield Imu(accel.pick(values), gyro.pick(values), age_s)
                else:
                    yield _unpack_depth(row[0], age_s)
        except (pylsl.util.LostError, pylsl.util.TimeoutError) as error:
            raise DownbowError(f"The LSL stream {self.name!r} was lost. {self.silence_remedy()}") from error
        raise DownbowError(f"The LSL stream {self.name!r} sends nothing. {self.silence_remedy()}")

    @classmethod
    def find(cls, search: bool) -> list[Found] | None:
        if not search:
            return None
        return [
            Found(
                f"The stream {stream.name()!r} is published by {stream.hostname()}",
                f'{sensor} = {{ driver = "lsl", name = "{stream.name()}" }}',
            )
            for sensor, carries in _CARRIES.items()
            for stream in _import_pylsl().resolve_bypred(carries, minimum=0, timeout=SEARCH_S)
        ]


class Outlet:
    """Publishes samples that are stamped on `clock`."""

    def __init__(self, name: str, sensor: "Sensor") -> None:
        from ..streams.kinds import STREAMS

        pylsl = _import_pylsl()
        if _look_up(name, sensor):
            raise DownbowError(f"An LSL {sensor} stream named {name!r} is already published. Choose another --name.")
        if sensor == "imu":
            info = pylsl.StreamInfo(name, "IMU", 6, STREAMS[sensor].rate_hz, "float32", f"downbow {name} imu")
            info.set_channel_labels(["ax", "ay", "az", "gx", "gy", "gz"])
            info.set_channel_units(3 * ["g"] + 3 * ["deg/s"])
        else:
            info = pylsl.StreamInfo(name, DEPTH_TYPE, 1, STREAMS[sensor].rate_hz, "string", f"downbow {name} depth")
        self._outlet = pylsl.StreamOutlet(info, max_buffered=BUFFER_S)
        self.clock = pylsl.local_clock

    @property
    def received(self) -> bool:
        return self._outlet.have_consumers()

    def push(self, sample: "Sample") -> None:
        from ..streams.encodings import DEPTH_CODEC
        from ..streams.samples import ImuSample

        if isinstance(sample, ImuSample):
            self._outlet.push_sample([*sample.accel_g, *sample.gyro_dps], sample.time_s)
        elif self.received:
            self._outlet.push_sample([DEPTH_CODEC.encode(sample)], sample.time_s)


def _look_up(name: str, sensor: "Sensor") -> list[Any]:
    """On a busy computer a search can overrun all the same, and is then left to end by itself."""
    resolve, query, answer = _import_pylsl().resolve_bypred, f"name='{name}' and {_CARRIES[sensor]}", Inbox()
    threading.Thread(target=lambda: answer.put(resolve(query, timeout=SEARCH_S)), daemon=True).start()
    return answer.get(SEARCH_S + POLL_S) or []


def _unpack_depth(packed: bytes, age_s: float | None) -> Depth | Rejected:
    import zstandard

    from ..streams.encodings import DEPTH_CODEC

    try:
        frame = DEPTH_CODEC.decode("", memoryview(packed))
    except (ValueError, IndexError, struct.error, zstandard.ZstdError) as error:
        return Rejected("malformed", f"a frame cannot be unpacked ({error}); use one version of Downbow at both ends")
    return Depth(frame.depth_mm, age_s)


def _import_pylsl() -> ModuleType:
    try:
        return import_extra("pylsl", "lsl")
    except RuntimeError as error:
        raise DownbowError(
            "pylsl is installed without its library, liblsl. Install liblsl, and set PYLSL_LIB to its path."
        ) from error
