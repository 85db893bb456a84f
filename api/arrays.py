"""One player's arrays, whole or in pieces, turned into the core's inputs as an import would."""

import heapq
import logging
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import numpy as np

from ..streams.errors import DownbowError
from ..streams.importers.take_list import with_ticks
from ..streams.importers.timing import check_times
from ..streams.liveness import LOST_AFTER_S
from ..streams.samples import (
    AUDIO_RATE_HZ,
    HAND_SHAPE,
    POSE_SHAPE,
    SENSORS,
    AudioBlock,
    DepthFrame,
    ImuSample,
    Input,
    Landmarks,
    Sample,
    Sensor,
    Tick,
)
from .arguments import Camera, as_numbers
from .audio_blocks import BLOCK, RATES_HZ, AudioBlocks, read_audio
from .imu_rows import FEWEST_ROWS, Array, ImuRows, as_times

MAX_SPAN_S = 24 * 3600.0
AT_ONCE = 1 << 15  # Long arrays are converted in pieces of this many rows, so that they are never copied whole.
log = logging.getLogger(__name__)
Streams = dict[Sensor, Any]


def streams_in(imu: Any, depth: Any, camera: Any, audio: Any) -> Streams:
    given = {"imu": imu, "depth": depth, "camera": camera, "audio": audio}
    return {sensor: given[sensor] for sensor in SENSORS if given.get(sensor) is not None}


class ArrayReader:
    """Its inputs count from `origin_s`, the first time that it is given, since the core's clock starts at 0."""

    def __init__(
        self,
        rate: float | None = None,
        imu_rate: float | None = None,
        start_s: float | None = None,
        accel_unit: str | None = None,
        gyro_unit: str | None = None,
    ) -> None:
        self._rate_hz, self._imu = rate, ImuRows(accel_unit, gyro_unit)
        self._imu_rate_hz = imu_rate or (rate if rate and rate < RATES_HZ[0] else None)
        self._start_s = None if start_s is None else float(as_times([start_s], "start_s")[0])
        self.origin_s: float | None = None
        self._audio: AudioBlocks | None = None
        self._imu_rows = 0
        self._warned: set[Sensor] = set()
        self._first_s: dict[Sensor, float] = {}
        """When each stream that has no times began, after the origin."""
        self._latest_s: dict[Sensor, Array] = {}
        """The last few times of each stream that has them."""
        self._now_s = self.sampled_s = 0.0
        """The newest input and the newest sample, after the origin."""

    def read(self, part: str, streams: Streams, whole: bool = False) -> Iterator[Input]:
        """All is checked before the first input is given, so a piece that is refused can be mended and given again."""
        times: dict[Sensor, Array] = {}
        imu_s, readings = self._imu.read(streams["imu"]) if "imu" in streams else (None, np.empty((0, 6)))
        if imu_s is not None:
            times["imu"] = imu_s
        depth = _depth(streams["depth"], times) if "depth" in streams else ()
        camera = _camera(streams["camera"], times) if "camera" in streams else None
        audio = read_audio(streams["audio"], whole) if "audio" in streams else None
        if audio and len(audio[0]):
            self._prepare_audio(audio[0].shape[1])
        times = {sensor: time_s for sensor, time_s in times.items() if len(time_s)}
        if not (times or len(readings) or (audio and len(audio[0]))):
            return iter(())
        origin_s = self._origin_for([float(time_s[0]) for time_s in times.values()])
        for sensor, time_s in times.items():
            self._check_times(sensor, time_s, origin_s)
        if whole and len(times) > 1 and max(x[0] for x in times.values()) > min(x[-1] for x in times.values()):
            raise DownbowError(f"The times of {' and '.join(times)} never meet. Put them on one clock.")
        after = {sensor: time_s - origin_s for sensor, time_s in times.items()}
        if len(readings):
            imu_s = after["imu"] if "imu" in after else self._imu_times(len(readings), origin_s)
            self._imu.judge(imu_s, readings, whole)

        self.origin_s, self._imu_rows = origin_s, self._imu_rows + len(readings)
        for sensor, time_s in times.items():
            self._latest_s[sensor] = np.append(self._latest_s.get(sensor, []), time_s)[-FEWEST_ROWS:]
            self._warn_if_behind(sensor, after[sensor][0], "Samples that late are not used.")
        # Sound goes first where times are equal: its block ends at the time at which the next piece begins.
        sources: list[Iterator[Sample]] = [self._audio_blocks(part, origin_s, *audio)] if audio and self._audio else []
        if imu_s is not None:
            sources.append(_imu_samples(part, imu_s, readings))
        if "depth" in after:
            frames = zip(after["depth"].tolist(), depth, strict=True)
            sources.append(DepthFrame(part, t, t, _millimetres(frame)) for t, frame in frames)
        if camera and "camera" in after:
            rows = zip(after["camera"].tolist(), camera.pose, camera.hand, strict=True)
            sources.append(Landmarks(part, t, t, pose, hand, camera.side, camera.aspect) for t, pose, hand in rows)
        return self._noted(heapq.merge(*sources, key=attrgetter("time_s")) if len(sources) > 1 else sources[0])

    def advance(self, time_s: float) -> list[Input]:
        """Ticks up to this time. Those in the first seconds of a silence let each answer come to rest in turn."""
        times_s = as_times([time_s], "advance")
        if self.origin_s is None:  # No sensor has begun, so none can be lost.
            return []
        _check_span("advance", to_s := float(times_s[0]) - self.origin_s - self._now_s)
        ticks = [Tick(self._now_s + tenth / 10) for tenth in range(1, min(int(to_s * 10), 21))]
        self._now_s = max(self._now_s, float(times_s[0]) - self.origin_s)
        return [*ticks, Tick(self._now_s)]

    def _noted(self, samples: Iterator[Sample]) -> Iterator[Input]:
        for item in with_ticks(samples, self._now_s):
            self._now_s, self.sampled_s = max(self._now_s, item.time_s), max(self.sampled_s, item.time_s)
            yield item

    def _origin_for(self, firsts_s: list[float]) -> float:
        if self.origin_s is not None:
            return self.origin_s
        return min(firsts_s + ([] if self._start_s is None else [self._start_s]), default=0.0)

    def _check_times(self, sensor: Sensor, time_s: Array, origin_s: float) -> None:
        before_s = self._latest_s.get(sensor, time_s[:1])
        if len(back := np.flatnonzero(time_s < np.concatenate([before_s[-1:], time_s[:-1]]))):
            raise DownbowError(
                f"{sensor}, row {back[0]}: time runs backwards, to {time_s[back[0]]:.13g} s. Check that time comes "
                "first, and sort by it. If another take begins there, recognise that one apart."
            )
        if sensor != "imu" and len(before_s) < FEWEST_ROWS <= len(before_s) + len(time_s):
            check_times(np.append(before_s, time_s), lambda index: sensor)
        _check_span(sensor, float(time_s[0]) - origin_s - self._now_s)

    def _warn_if_behind(self, sensor: Sensor, first_s: float, outcome: str) -> None:
        if (late_s := self.sampled_s - first_s) > LOST_AFTER_S and sensor not in self._warned:
            self._warned.add(sensor)
            log.warning("%s is %.1f s behind another sensor. %s Push their blocks together.", sensor, late_s, outcome)

    def _counted_from(self, sensor: Sensor, length_s: float, origin_s: float) -> float:
        """When a stream with no times began, given how much of it has come. After a loss it goes on from now."""
        first_s = self._first_s.get(sensor, 0.0 if self._start_s is None else self._start_s - origin_s)
        self._warn_if_behind(sensor, first_s + length_s, "It is taken to go on from now.")
        self._first_s[sensor] = self._now_s - length_s if self._now_s - first_s - length_s > LOST_AFTER_S else first_s
        return self._first_s[sensor]

    def _imu_times(self, count: int, origin_s: float) -> Array:
        if not (rate_hz := self._imu_rate_hz) or not 4 <= rate_hz <= 10_000:
            raise DownbowError(
                "imu has 6 columns, so it needs a rate from 4 to 10000 Hz. Pass rate=50, or imu_rate=50 beside audio, "
                "or put a column of times first."
            )
        first_s = self._counted_from("imu", self._imu_rows / rate_hz, origin_s)
        return first_s + np.arange(self._imu_rows, self._imu_rows + count) / rate_hz

    def _prepare_audio(self, channels: int) -> None:
        self._audio = self._audio or AudioBlocks(self._rate_hz, channels)
        if channels != self._audio.channels:
            raise DownbowError(f"audio had {self._audio.channels} channels and now has {channels}. Keep to one shape.")

    def _audio_blocks(
        self, part: str, origin_s: float, frames: np.ndarray, silence: float, full_scale: float
    ) -> Iterator[Sample]:
        audio = self._audio
        assert audio
        first_s = self._counted_from("audio", audio.frames / audio.rate_hz, origin_s)
        for first in range(0, len(frames), AT_ONCE):
            number, piece = audio.blocks + 1, frames[first : first + AT_ONCE].astype(np.float32)
            for count, pcm in enumerate(audio.push((piece - silence) / full_scale), number):
                end_s = first_s + count * BLOCK / AUDIO_RATE_HZ
                yield AudioBlock(part, end_s, end_s, pcm)


def _check_span(name: str, ahead_s: float) -> None:
    if abs(ahead_s) > MAX_SPAN_S:
        raise DownbowError(f"{name}: the time is {ahead_s:.3g} s from the other samples. Use one clock, in seconds.")


def _imu_samples(part: str, time_s: Array, readings: Array) -> Iterator[Sample]:
    for first in range(0, len(readings), AT_ONCE):
        piece = slice(first, first + AT_ONCE)
        for t, (ax, ay, az, gx, gy, gz) in zip(time_s[piece].tolist(), readings[piece].tolist(), strict=True):
            yield ImuSample(part, t, t, (ax, ay, az), (gx, gy, gz))


def _depth(given: Any, times: dict[Sensor, Array]) -> np.ndarray:
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise DownbowError("depth needs its times. Pass depth=(time_s, depth_mm).")
    times["depth"], frames = as_times(given[0], "depth"), as_numbers(given[1], "depth")
    frames = frames[None] if frames.ndim == 2 else frames
    if frames.ndim != 3 or len(frames) != len(times["depth"]) or (len(frames) and min(frames.shape[1:]) < 16):
        raise DownbowError(
            f"depth has the shape {frames.shape}, but needs ({len(times['depth'])}, height, width): "
            "a picture for each time. Put time on its first axis."
        )
    if len(frames) and 0 < (furthest := np.nan_to_num(frames[0], posinf=0).max()) < 256:
        raise DownbowError(f"depth reaches only {furthest:g}, but must be in millimetres. Multiply metres by 1000.")
    return frames


def _millimetres(frame: np.ndarray) -> np.ndarray:
    """A copy, since the core keeps a frame and the caller may use its array again."""
    if frame.dtype != np.uint16:
        frame = np.rint(np.where((frame > 0) & (frame < 2**16 - 1), frame, 0))
    return frame.astype(np.uint16, order="C")


def _camera(given: Any, times: dict[Sensor, Array]) -> Camera:
    if not isinstance(given, tuple | list) or not 3 <= len(given) <= len(Camera._fields):
        raise DownbowError("camera takes landmarks with their times. Pass camera=api.Camera(time_s, pose, hand).")
    camera = Camera(*given)
    times["camera"], points = as_times(camera.time_s, "camera"), {}
    for name, shape in (("pose", POSE_SHAPE), ("hand", HAND_SHAPE)):
        array, wanted = as_numbers(getattr(camera, name), f"camera's {name}"), (len(times["camera"]), *shape)
        if array.size != np.prod(wanted) or (array.size and array.shape[-2:] != shape):
            raise DownbowError(f"camera's {name} has the shape {array.shape}, but needs {wanted}, with NaN if unseen.")
        points[name] = array.astype(np.float32).reshape(wanted)
    if camera.side not in ("left", "right") or not 0.1 < camera.aspect < 10:
        raise DownbowError(
            "camera's side must be 'left' or 'right', and its aspect the picture's width over its height."
        )
    return camera._replace(**points)
