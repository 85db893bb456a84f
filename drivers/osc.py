"""Any inertial sensor that sends OSC over UDP. Timetags are ignored, and readings are taken as evenly spaced."""

import math
import re
import time
from collections.abc import Iterator
from fnmatch import translate
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, model_validator

from ..streams.liveness import LOST_AFTER_S
from ..streams.samples import Sensor, Vector
from .channels import Axes, Channels
from .driver import POLL_S, Imu, Notice, Reading, Readings, Rejected
from .osc_packets import MAX_PACKET_BYTES, MalformedOscError, arguments, listen, messages
from .throttle import Allowance

PRESETS: dict[str, dict[str, Any]] = {
    "ngimu": {"port": 8000, "address": "/sensors", "gyro": (0, 1, 2), "accel": (3, 4, 5)},
    "riot": {"port": 8888, "address": "/*/raw", "accel": (0, 1, 2), "gyro": (3, 4, 5), "gyro_unit": "kdeg/s"},
    "zigsim": {"accel_address": "/*/accel", "gyro_address": "/*/gyro", "gyro_unit": "rad/s"},
}
# The fastest of these sensors sends 400 samples a second. The burst lets three minutes of 50 Hz through at once.
MAX_SAMPLES_PER_S = 2000
MAX_BURST = 10_000

Address = Annotated[str, Field(pattern=r"^/\S*$", max_length=200)]


class Osc(Channels):
    sensors = ("imu",)

    driver: Literal["osc"] = "osc"
    port: StrictInt = Field(ge=1, le=65535)
    bind: str = Field(default="127.0.0.1", min_length=1)
    preset: Literal["ngimu", "riot", "zigsim"] | None = None
    address: Address | None = None
    accel_address: Address | None = None
    gyro_address: Address | None = None

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, table: Any) -> Any:
        if isinstance(table, dict) and isinstance(table.get("preset"), str):
            # "R-IoT" and "ZIG SIM" are how the makers write them.
            name = re.sub(r"[-_ ]", "", table["preset"].lower())
            return {**PRESETS.get(name, {}), **table, "preset": name}
        return table

    @model_validator(mode="after")
    def _say_where_the_numbers_are(self) -> Self:
        if not all(address for address, _ in self.fields()):
            raise ValueError(
                f"name a `preset` ({', '.join(PRESETS)}), or give `address`, or `accel_address` and `gyro_address`"
            )
        return self

    def fields(self) -> list[tuple[str, Axes]]:
        """The address and the axes of the accelerometer, then of the gyro."""
        addresses = self.accel_address or self.address or "", self.gyro_address or self.address or ""
        return list(zip(addresses, self.axes(one_row=addresses[0] == addresses[1]), strict=True))

    def claims(self) -> set[str]:
        return {f"UDP port {self.port}"}

    def silence_remedy(self) -> str:
        wanted = " and ".join(dict.fromkeys(address for address, _ in self.fields()))
        remedy = f"Have the sensor send {wanted} to {self.bind} UDP port {self.port}."
        if self.bind.startswith("127."):
            remedy += " For a sensor on the network, set `bind` to this computer's address there."
        return remedy

    def readings(self, sensor: Sensor) -> Readings:
        decoder = Decoder(self.fields())
        with listen(self.bind, self.port) as listener:
            listener.settimeout(POLL_S)
            yield Notice(f"listening on {self.bind} UDP port {self.port}")
            while True:
                try:
                    packet, sender = listener.recvfrom(MAX_PACKET_BYTES)
                except TimeoutError:
                    yield None
                    continue
                yield from decoder.decode(packet, sender[0], time.monotonic())


class Decoder:
    """Turns packets into readings. It follows one device at a time, so that two arms are never mixed."""

    def __init__(self, fields: list[tuple[str, Axes]]) -> None:
        self._fields = [(axes, re.compile(translate(address)).match) for address, axes in fields]
        self._allowance = Allowance(MAX_SAMPLES_PER_S, MAX_BURST)
        self._heard_s = self._sampled_s = -math.inf
        self._halves: list[Vector | None] = [None, None]
        self._addresses: list[str | None] = [None, None]
        self._host = ""

    def decode(self, packet: bytes, host: str, now_s: float) -> Iterator[Reading | None]:
        """Yields at least once, so that a flood of any kind leaves the supervisor its turn."""
        try:
            found = messages(packet)
            readings = [self._read(address, raw, host, now_s) for address, raw in found]
        except MalformedOscError as error:
            readings = [Rejected("malformed", f"a packet from {host} is not valid OSC: {error}")]
        return iter(readings or [None])

    def _read(self, address: str, raw: bytes, host: str, now_s: float) -> Reading | None:
        halves = [half for half, (_, matches) in enumerate(self._fields) if matches(address)]
        if not halves:
            # Sensors send much else besides, which is only worth a word while the wanted messages are missing.
            if now_s - self._sampled_s <= LOST_AFTER_S or now_s - self._heard_s <= POLL_S:
                return None
            return Rejected("address", f"{host} sends {address[:80]!r}; check `preset` or `address`")
        if now_s - self._heard_s > LOST_AFTER_S:
            self._host = host
            self._addresses = [None, None]
            self._halves = [None, None]
        if host != self._host or self._addresses[halves[0]] not in (None, address):
            return Rejected("second", f"a second sensor ({host}, {address[:80]!r}) sends here; give it its own port")
        values = arguments(raw)
        try:
            for half in halves:
                self._halves[half], self._addresses[half] = self._fields[half][0].pick(values), address
        except (IndexError, TypeError):
            wanted = sorted(index for half in halves for index in self._fields[half][0].indices)
            return Rejected(
                "arguments",
                f"{address[:80]!r} needs numbers as arguments {wanted} but has {len(values)} arguments, "
                "or some are not numbers; check `preset`, `accel` and `gyro`",
            )
        self._heard_s = now_s
        accel_g, gyro_dps = self._halves
        if accel_g is None or gyro_dps is None:
            return None
        self._halves = [None, None]
        self._sampled_s = now_s
        if not self._allowance.take(now_s):
            return Rejected("flood", f"{host} sends more than {MAX_SAMPLES_PER_S} samples a second; lower its rate")
        return Imu(accel_g, gyro_dps)
