"""A session's contents as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..streams import session as files
from ..streams.errors import DownbowError
from ..streams.liveness import LOST_AFTER_S
from ..streams.names import suggest
from ..streams.samples import AUDIO_RATE_HZ, Sensor
from ..streams.signals import Message
from ..streams.sound import FULL_SCALE
from ..streams.takes import Label
from .arguments import Camera, Depth, PathName, as_path

# Five minutes of a Kinect's frames.
MAX_DEPTH_BYTES = 4e9
# A block that comes later than this follows sound that was dropped. Less is the jitter of its clock.
AUDIO_GAP_S = 0.05


@dataclass(frozen=True, repr=False)
class Session:
    """Streams are read when they are asked for, from `start_s` up to `end_s`.

    `part` is needed only where more than one part has what is asked for.
    """

    file: files.Session
    audio_rate = AUDIO_RATE_HZ

    def __repr__(self) -> str:
        parts = "; ".join(f"{part}: {', '.join(self.sensors(part))}" for part in self.parts)
        return f"<Session {self.path}, {self.duration_s:.1f} s, {parts}>"

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def path(self) -> Path:
        return self.file.path

    @property
    def duration_s(self) -> float:
        return self.file.duration_s

    @property
    def parts(self) -> dict[str, files.PartInfo]:
        """Each has its `instrument`, `performer` and `calibration`."""
        return dict(self.file.header.parts)

    def sensors(self, part: str | None = None) -> list[Sensor]:
        return sorted({sensor for name in self._named(part) for sensor in self.file.sensors(name)})

    def labels(self, part: str | None = None) -> list[Label]:
        labelled = [name for name in self._named(part) if self.file.labels[name]]
        return list(self.file.labels[self._only(labelled, "labels")]) if labelled else []

    def markers(self) -> list[files.Marker]:
        return list(self.file.markers)

    def events(self) -> list[Message]:
        """What was sent while this was recorded. An import has none."""
        return list(self.file.events())

    def imu(self, part: str | None = None, start_s: float = 0.0, end_s: float = np.inf) -> NDArray[np.float64]:
        """(n, 7): t, ax, ay, az, gx, gy, gz, in seconds, g and °/s. x lies along the forearm, however it was logged."""
        rows = ((x.time_s, *x.accel_g, *x.gyro_dps) for x in self._samples("imu", part, start_s, end_s))
        return np.fromiter(chain.from_iterable(rows), np.float64).reshape(-1, 7)

    def audio(self, part: str | None = None, start_s: float = 0.0, end_s: float = np.inf) -> NDArray[np.float32]:
        """(n,) from -1 to 1, at `audio_rate`. It begins at `start_s`, and is silent wherever sound is missing."""
        pcm, start_s = bytearray(), max(start_s, 0.0)
        for block in self._samples("audio", part, start_s, end_s + LOST_AFTER_S):
            missing = round((block.time_s - start_s) * AUDIO_RATE_HZ) - len(block.pcm) - len(pcm) // 2
            if missing > AUDIO_GAP_S * AUDIO_RATE_HZ or not pcm:
                pcm += bytes(2 * max(missing, 0)) + block.pcm[max(-missing, 0) :].tobytes()
            else:
                pcm += block.pcm.tobytes()
        length = round(min(max(end_s - start_s, 0) * AUDIO_RATE_HZ, len(pcm)))
        return np.divide(np.frombuffer(pcm, np.int16)[:length], FULL_SCALE, dtype=np.float32)

    def depth(self, part: str | None = None, start_s: float = 0.0, end_s: float = np.inf) -> Depth:
        times_s, pixels, shape = [], bytearray(), (0, 0)
        for frame in self._samples("depth", part, start_s, end_s):
            if times_s and frame.depth_mm.shape != shape:
                raise DownbowError(f"{self.path}: depth changes size at {frame.time_s:.2f} s. Make that the end_s.")
            if len(times_s) == 30:
                rate = len(pixels) / max(frame.time_s - times_s[0], 1e-3)
                if (size := rate * (min(end_s, self.duration_s) - times_s[0])) > MAX_DEPTH_BYTES:
                    raise DownbowError(
                        f"{self.path}: this much depth would take {size / 1e9:.1f} GB. Read up to "
                        f"{MAX_DEPTH_BYTES / rate:.0f} s with start_s and end_s, or give api.recognise the session."
                    )
            times_s.append(frame.time_s)
            pixels += frame.depth_mm.tobytes()
            shape = frame.depth_mm.shape
        return Depth(np.array(times_s), np.frombuffer(pixels, np.uint16).reshape(len(times_s), *shape))

    def camera(self, part: str | None = None, start_s: float = 0.0, end_s: float = np.inf) -> Camera:
        found = list(self._samples("camera", part, start_s, end_s))
        time_s, pose, hand = (np.array([getattr(x, name) for x in found]) for name in ("time_s", "pose", "hand"))
        return Camera(time_s, pose, hand, found[0].side, found[0].aspect) if found else Camera(time_s, pose, hand)

    def _samples(self, sensor: Sensor, part: str | None, start_s: float, end_s: float) -> Iterator[Any]:
        owners = [name for name in self._named(part) if sensor in self.file.sensors(name)]
        if not owners:
            where = f"{self.path}, part {part}," if part else self.path
            raise DownbowError(f"{where} has no {sensor}. It has: {', '.join(self.sensors(part)) or 'no samples'}.")
        samples = self.file.inputs(self._only(owners, sensor), [sensor], start_s)
        return (x for x in takewhile(lambda x: x.time_s < end_s, samples) if x.time_s >= start_s or start_s <= 0)

    def _named(self, part: str | None) -> list[str]:
        if part is not None and part not in self.parts:
            raise DownbowError(f"{self.path} has no part {part!r}. {suggest(str(part), self.parts)}")
        return [part] if part else list(self.parts)

    def _only(self, parts: list[str], what: str) -> str:
        if len(parts) > 1:
            raise DownbowError(f"{self.path} has {what} for {' and '.join(parts)}. Choose, as in part={parts[0]!r}.")
        return parts[0]


def load(path: PathName) -> Session:
    """Open a session that `downbow import`, `record` or `run` has written."""
    return Session(files.open_session(as_path(path)))
