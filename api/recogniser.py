"""Arrays, live streams and sessions go through the same core as a show."""

import logging
from collections.abc import Iterable, Sequence
from functools import cache
from os import PathLike
from typing import Any

from numpy.typing import ArrayLike

from ..recognition.calibration import Calibration, load_calibration, parse_calibration
from ..recognition.core import Core
from ..recognition.instruments import INSTRUMENTS, instrument_named
from ..recognition.model import load_model
from ..recognition.part import Part
from ..streams import signals
from ..streams.errors import DownbowError
from ..streams.samples import Input, Sensor
from ..streams.undeclared import instrument_of
from .arguments import Camera, Depth, PathName, as_path
from .arrays import ArrayReader, Streams, streams_in
from .imu_rows import STRETCH_S
from .sessions import load

Event = signals.Message
log = logging.getLogger(__name__)

CalibrationGiven = PathName | dict[str, Any] | None


class Recogniser:
    """Recognises one player from samples as they come. However they are cut, the events are those of `recognise`.

    `rate` is that of `audio`, or of `imu` rows that have no times; with both, the IMU's is `imu_rate`. A stream with
    no times begins at `start_s`, or else with the first time given, or else at 0. Events are on the same clock.
    With no `instrument` and no `model`, the sensors of the first push say which instrument it is.
    """

    def __init__(
        self,
        *,
        instrument: str | None = None,
        model: PathName | None = None,
        rate: float | None = None,
        imu_rate: float | None = None,
        start_s: float | None = None,
        calibration: CalibrationGiven = None,
        accel_unit: str | None = None,
        gyro_unit: str | None = None,
    ) -> None:
        self._reader = ArrayReader(rate, imu_rate, start_s, accel_unit, gyro_unit)
        self._calibration = read_calibration(calibration)
        self._core: Core | None = None
        self._seen: set[Sensor] = set()
        if instrument is not None or model is not None:
            self._begin(None if instrument is None else instrument_for(instrument, {}), model)

    def push(
        self,
        imu: ArrayLike | None = None,
        *,
        audio: ArrayLike | None = None,
        depth: Depth | None = None,
        camera: Camera | None = None,
    ) -> list[Event]:
        """Take one sample or a block, from any of the sensors, and return the events that follow from it."""
        return self._push(streams_in(imu, depth, camera, audio), whole=False)

    def advance(self, time_s: float) -> list[Event]:
        """Let time pass with no samples, up to `time_s` on their clock. A sensor that has stopped ends in rest."""
        return self._run(self._reader.advance(time_s))

    def _begin(self, instrument: str | None, folder: PathName | None) -> None:
        self._model = model = load_model(None if folder is None else as_path(folder), instrument)
        self._core = Core({model.instrument.name: Part(model, self._calibration)})

    def _push(self, streams: Streams, whole: bool) -> list[Event]:
        if not streams:
            raise DownbowError("There is nothing to recognise. Pass imu=, audio=, depth= or camera=.")
        if not self._core:
            self._begin(instrument_for(None, streams), None)
        instrument = self._model.instrument
        used = usable(instrument.name, streams, warn=not self._seen.issuperset(streams))
        self._seen.update(streams)
        if whole or self._reader.sampled_s > STRETCH_S:  # By then, each sensor of a stream has begun.
            self._model.require(self._seen, "The arrays")
        return self._run(self._reader.read(instrument.name, used, whole))

    def _run(self, inputs: Iterable[Input]) -> list[Event]:
        if not (core := self._core):
            return []
        return _as_events((event for item in inputs for event in core.push(item)), self._reader.origin_s or 0.0)


def recognise(
    session: PathName | None = None,
    *,
    imu: ArrayLike | None = None,
    audio: ArrayLike | None = None,
    depth: Depth | None = None,
    camera: Camera | None = None,
    rate: float | None = None,
    instrument: str | None = None,
    model: PathName | Sequence[PathName] | None = None,
    **options: Any,
) -> list[Event]:
    """Every event for one player's arrays, or for a whole session as `downbow replay` gives them.

    `imu` is (n, 7): t, ax, ay, az, gx, gy, gz, in seconds, g and °/s. `audio` is (n,) or (n, channels), at `rate`.
    `model` is a folder, or for a session one for each instrument. The other options are those of `Recogniser`.
    """
    streams = streams_in(imu, depth, camera, audio)
    models = [as_path(x) for x in ([model] if isinstance(model, str | PathLike) else model or [])]
    if session is None:
        if len(models) > 1:
            raise DownbowError("Arrays are one player's, and take one model. Recognise each player's apart.")
        recogniser = Recogniser(instrument=instrument, model=next(iter(models), None), rate=rate, **options)
        return recogniser._push(streams, whole=True)
    from ..rehearsal import model_choice  # It brings in the show file, which arrays do not need.

    opened = load(session).file
    if given := [*streams, *options, *(["rate"] if rate else []), *(["instrument"] if instrument else [])]:
        raise DownbowError(
            f"A session says all about its own streams. Leave out {' and '.join(given)}, or the session."
        )
    parts = model_choice.parts_for(opened, model_choice.ModelChoice(models, None))
    return _as_events(model_choice.recognise(opened, parts), 0.0)


def instrument_for(name: str | None, streams: Streams) -> str:
    """Unless it is named, the first sensor says: an armband or depth is a violin's, even beside sound."""
    return instrument_of(list(streams)[:1]) if name is None else instrument_named(str(name)).name


def usable(instrument: str, streams: Streams, warn: bool = True) -> Streams:
    """Those that the instrument takes."""
    sensors = INSTRUMENTS[instrument].sensors
    used: Streams = {sensor: values for sensor, values in streams.items() if sensor in sensors}
    if len(used) < len(streams):
        fault = f"A {instrument} takes {' or '.join(sensors)}, and not {' or '.join(streams.keys() - used.keys())}."
        if not used:
            raise DownbowError(f"{fault} Name the player's instrument with instrument=.")
        if warn:
            log.warning("%s That is left out.", fault)
    return used


def read_calibration(given: CalibrationGiven) -> Calibration:
    if given is None or isinstance(given, dict):
        return parse_calibration(given, "calibration")
    return load_calibration(as_path(given))


def _as_events(events: Iterable[signals.Event], origin_s: float) -> list[Event]:
    return [Event(x.time_s + origin_s, _address_of(x.part, x.signal), x.args) for x in events]


_address_of = cache(signals.address_of)  # An hour has a million events, and a few dozen addresses.
