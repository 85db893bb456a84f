"""Any inertial sensor that sends OSC over UDP. Timetags are ignored, and readings are taken as evenly spaced."""

import math
import re
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, model_validator

from ..streams.axes import PHONE_FOREARM, ImuAxis
from ..streams.liveness import LOST_AFTER_S
from ..streams.samples import Sensor
from .channels import Channels
from .driver import POLL_S, DriverReading, Imu, Notice, Readings, Rejected
from .osc_layout import Half, OscLayout
from .osc_packets import MAX_PACKET_BYTES, MalformedOscError, arguments, listen, messages
from .senders import Joiner, Origin, Senders
from .throttle import Allowance

PRESETS: dict[str, dict[str, Any]] = {
    "ngimu": {"port": 8000, "address": "/sensors", "gyro": (0, 1, 2), "accel": (3, 4, 5)},
    "riot": {"port": 8888, "address": "/*/raw", "accel": (0, 1, 2), "gyro": (3, 4, 5), "gyro_unit": "kdeg/s"},
    "riot3": {
        "port": 8000,
        "accel_address": "/riot/v3/*/accelerometer",
        "gyro_address": "/riot/v3/*/gyroscope",
        "accel_unit": "m/s2",
        "gyro_unit": "rad/s",
    },
    "mugic": {"port": 4000, "address": "/mugicdata", "accel": (0, 1, 2), "gyro": (6, 7, 8), "accel_unit": "m/s2"},
    "zigsim": {"accel_address": "/*/accel", "gyro_address": "/*/gyro", "gyro_unit": "rad/s"},
}
PHONES = ("zigsim",)
_OTHER_SPELLINGS = {"riot2": "riot", "riotv2": "riot", "riotv3": "riot3"}
# The fastest of these sensors sends 400 samples a second. The burst lets three minutes of 50 Hz through at once.
MAX_SAMPLES_PER_S = 2000
MAX_BURST = 10_000

OscAddress = Annotated[str, Field(pattern=r"^/\S*$", max_length=200)]
OscAddresses = tuple[OscAddress, ...]
ArgumentName = Annotated[str, Field(min_length=1, max_length=200)]


class Osc(Channels):
    sensors = ("imu",)

    driver: Literal["osc"] = "osc"
    port: StrictInt = Field(ge=1, le=65535)
    bind: str = Field(default="127.0.0.1", min_length=1)
    preset: Literal["ngimu", "riot", "riot3", "mugic", "zigsim"] | None = None
    address: OscAddress | None = None
    accel_address: OscAddress | OscAddresses | None = None
    gyro_address: OscAddress | OscAddresses | None = None
    accel_name: ArgumentName | None = None
    gyro_name: ArgumentName | None = None

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        # The numbers follow the name.
        defaults: dict[str, Any] = {key: (1, 2, 3) for key in ("accel", "gyro") if table.get(f"{key}_name")}
        if isinstance(table.get("preset"), str):
            # "R-IoT" and "ZIG SIM" are how the makers write them.
            name = re.sub(r"[-_ ]", "", table["preset"].lower())
            table = {**table, "preset": _OTHER_SPELLINGS.get(name, name)}
            defaults |= PRESETS.get(table["preset"], {})
        return {**defaults, **table}

    @model_validator(mode="after")
    def _say_where_the_numbers_are(self) -> Self:
        if not all(self._addresses()):
            raise ValueError(
                f"name a `preset` ({', '.join(PRESETS)}), or give `address`, or `accel_address` and `gyro_address`"
            )
        self.layout()
        return self

    def _addresses(self) -> list[tuple[str, ...]]:
        """The accelerometer's, then the gyro's."""
        given = self.accel_address or self.address or (), self.gyro_address or self.address or ()
        return [(each,) if isinstance(each, str) else each for each in given]

    def layout(self) -> OscLayout:
        addresses, names = self._addresses(), (self.accel_name, self.gyro_name)
        if any(len(each) not in (1, 3) or len({*each}) < len(each) for each in addresses):
            raise ValueError("`accel_address` and `gyro_address` each take one address, or three: for x, y and z")
        if addresses[0] == addresses[1] and names.count(None) == 1:
            raise ValueError("one address carries both sensors, so give both `accel_name` and `gyro_name`")
        axes = self.axes(one_row=addresses[0] == addresses[1] and names[0] == names[1])
        return OscLayout(*map(Half, addresses, names, axes))

    def along_forearm(self) -> ImuAxis:
        # A show that names the axes or their signs has arranged them itself.
        arranged = self.model_fields_set & {"accel", "gyro", "signs"}
        return self.forearm or (PHONE_FOREARM if self.preset in PHONES and not arranged else "x")

    def layout_remedy(self) -> str:
        preset = _preset_that_reads(self._addresses()[1][0])
        if preset and preset != self.preset:
            return f'For this address, try preset = "{preset}" in place of `accel` and `gyro`.'
        return super().layout_remedy()

    def claims(self) -> set[str]:
        return {f"UDP port {self.port}"}

    def silence_remedy(self) -> str:
        wanted = " and ".join(dict.fromkeys(address for addresses in self._addresses() for address in addresses))
        if self.accel_name and self.gyro_name:
            wanted += f", with {self.accel_name!r} or {self.gyro_name!r} as an argument,"
        remedy = f"Have the sensor send {wanted} to {self.bind} UDP port {self.port}."
        if self.bind.startswith("127."):
            remedy += " For a sensor on the network, set `bind` to this computer's address there."
        return remedy

    def readings(self, sensor: Sensor) -> Readings:
        decoder = Decoder(self.layout())
        with listen(self.bind, self.port) as listener:
            listener.settimeout(POLL_S)
            yield Notice(f"listening on {self.bind} UDP port {self.port}")
            while True:
                try:
                    packet, sender = listener.recvfrom(MAX_PACKET_BYTES)
                except TimeoutError:
                    yield None
                    continue
                yield from decoder.decode(packet, sender[:2], time.monotonic())


def _preset_that_reads(address: str) -> str | None:
    for name, keys in PRESETS.items():
        if any(fnmatchcase(address, pattern) for key, pattern in keys.items() if key.endswith("address")):
            return name
    return None


class Decoder:
    """Turns packets into the readings of one sensor."""

    def __init__(self, layout: OscLayout) -> None:
        self._layout, self._joiner, self._senders = layout, Joiner(), Senders()
        self._allowance = Allowance(MAX_SAMPLES_PER_S, MAX_BURST)
        self._heard_s = self._sampled_s = -math.inf

    def decode(self, packet: bytes, sender: tuple[str, int], now_s: float) -> Iterator[DriverReading | None]:
        """Yields at least once, so that a flood of any kind leaves the supervisor its turn."""
        try:
            readings = [self._read(Origin(*sender, address), raw, now_s) for address, raw in messages(packet)]
        except MalformedOscError as error:
            readings = [Rejected("malformed", f"a packet from {sender[0]} is not valid OSC: {error}")]
        return iter(readings or [None])

    def _read(self, origin: Origin, raw: bytes, now_s: float) -> DriverReading | None:
        if not self._layout.wants(origin.address):
            return self._unwanted(origin, now_s)
        values = arguments(raw)
        try:
            numbers = self._layout.read(origin.address, values)
        except (IndexError, TypeError):
            self._heard_s = now_s
            return Rejected("arguments", self._layout.misfit(origin.address, values))
        if not numbers:
            return self._unwanted(origin, now_s, [value[:40] for value in values if isinstance(value, str)][:3])
        self._heard_s = now_s
        if not (sample := self._joiner.add(origin, numbers, now_s)):
            return None
        identity, (ax, ay, az, gx, gy, gz) = sample
        self._sampled_s = now_s
        if not self._senders.admits(identity, math.hypot(gx, gy, gz), now_s):
            return self._second(identity[-1], now_s)
        if not self._allowance.take(now_s):
            reason = f"{origin.host} sends more than {MAX_SAMPLES_PER_S} samples a second; lower its rate"
            return Rejected("flood", reason)
        return Imu((ax, ay, az), (gx, gy, gz))

    def _unwanted(self, origin: Origin, now_s: float, names: list[str] | None = None) -> Rejected | None:
        # Sensors send much else besides, which is only worth a word while the wanted messages are missing.
        if now_s - self._sampled_s <= LOST_AFTER_S or (names is None and now_s - self._heard_s <= POLL_S):
            return None
        sends = f"{origin.host} sends {origin.address[:80]!r}"
        if names is not None:
            return Rejected("address", f"{sends} with the names {names}; check `accel_name` and `gyro_name`")
        preset = _preset_that_reads(origin.address)
        guess = f' (it looks like preset = "{preset}")' if preset else ""
        return Rejected("address", f"{sends}; {self._layout.address_remedy(origin.address)}{guess}")

    def _second(self, other: Origin, now_s: float) -> Rejected:
        first, second = (f"{x.host}:{x.port} {x.address[:80]!r}" for x in (self._senders.followed or other, other))
        if self._senders.is_silent(now_s):
            return Rejected("second", f"{first} is silent, and a second sensor ({second}) takes over only if it plays")
        remedy = "switch it off, or give it its own port"
        return Rejected("second", f"a second sensor ({second}) sends here beside {first}, and is left out; {remedy}")
