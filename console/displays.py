"""From samples to what the page draws. This runs in the server's process, once for all the consoles."""

import time
from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ..recognition.card import BEST_RESOLUTION
from ..recognition.piano.picture import ARM, BLANK, PICTURE_RATE_HZ, PictureFeed, in_view, points_of
from ..recognition.piano.tensor import as_rgb, av_tensor, skeleton_matrix, sound_matrix
from ..recognition.strings.signals import ONSET, PITCH
from ..streams.input_watch import InputWatch
from ..streams.liveness import LOST_AFTER_S
from ..streams.ring import Ring
from ..streams.samples import AUDIO_RATE_HZ, AudioBlock, DepthFrame, ImuSample, Landmarks, Sample
from ..streams.skeleton import ARMS, BODY_LINES, HAND_LINES, VISIBLE
from ..streams.sound import nearest_note

TRACE_S = 5.0
_MOST_TRACE_ROWS = 1250  # 250 Hz
STEP_MM = 25  # One byte then reaches past 6 m, beyond which a Kinect sees no player.
_TENSOR_EVERY_S, _LATENCY_EVERY_S = 0.25, 1.0
_LATENCY_SAMPLES = 2000
_METER_S, _CLIPPED_S = 0.2, 2.0
_NAMED_FROM = 15  # pitches, which are about one cycle of vibrato


class _TensorWindow:
    """The last second of each stream, which is the paper's window."""

    def __init__(self) -> None:
        self.feed, self.points = PictureFeed(), Ring(round(PICTURE_RATE_HZ), BLANK.shape)
        self.points.fill(BLANK)
        self.sound = np.zeros(AUDIO_RATE_HZ, np.float32)
        self.seen_s = self.heard_s = self.drawn_s = -np.inf

    def take(self, sample: Landmarks | AudioBlock) -> None:
        if isinstance(sample, AudioBlock):
            self.sound, self.heard_s = np.append(self.sound, sample.pcm / 32768)[-AUDIO_RATE_HZ:], sample.time_s
            return
        rows, begins = self.feed.rows(points_of(sample), sample.time_s)
        self.seen_s = sample.time_s
        if begins:
            self.points.fill(BLANK)
        for row in rows:
            self.points.push(row)

    def tensor(self) -> np.ndarray:
        points, since_s = self.points.window(), max(self.seen_s, self.heard_s) - LOST_AFTER_S
        skeleton = skeleton_matrix(points) if self.seen_s > since_s and in_view(points, ARM) else None
        sound = sound_matrix(self.sound, BEST_RESOLUTION) if self.heard_s > since_s else None
        return (255 * as_rgb(av_tensor(skeleton, sound, BEST_RESOLUTION))).astype(np.uint8)


class _SoundWindow:
    """A microphone's own level, which shows even while the player rests, and the notes that were sent."""

    def __init__(self) -> None:
        self.meter, self.overload = InputWatch(_METER_S), InputWatch(_CLIPPED_S)
        self.events: dict[str, deque[tuple[float, float]]] = defaultdict(lambda: deque(maxlen=_MOST_TRACE_ROWS))

    def drawing(self, newest: AudioBlock) -> dict[str, Any]:
        """Each row is a time, counted back from the newest block, and a pitch or a strength."""
        pitches, onsets = (
            np.array([(at_s - newest.time_s, x) for at_s, x in self.events[name] if at_s > newest.time_s - TRACE_S])
            for name in (PITCH.name, ONSET.name)
        )
        sounding = [pitch for at_s, pitch in pitches[-_NAMED_FROM:] if at_s > -_METER_S]
        return {
            "level_db": self.meter.percentile_db(100),
            "clipped": self.overload.clipped,
            "note": nearest_note(float(np.median(sounding))) if sounding else None,
            "pitches": pitches.astype(np.float32),
            "onsets": onsets.astype(np.float32),
            "seconds": TRACE_S,
        }


class Displays:
    def __init__(self) -> None:
        self._traces: dict[str, deque[tuple[float, ...]]] = defaultdict(lambda: deque(maxlen=_MOST_TRACE_ROWS))
        self._strokes: dict[str, deque[tuple[float, str]]] = defaultdict(lambda: deque(maxlen=100))
        self._tensors: dict[str, _TensorWindow] = defaultdict(_TensorWindow)
        self._sounds: dict[str, _SoundWindow] = defaultdict(_SoundWindow)
        self._latencies_s: deque[float] = deque(maxlen=_LATENCY_SAMPLES)
        self._timed_s = 0.0
        self.topics: set[str] = set()
        """All that have been drawn."""

    def draw(
        self,
        samples: Sequence[Sample],
        strokes: Sequence[Sequence[str]],
        notes: Sequence[tuple[str, str, float, float]],
        latencies_s: Sequence[float],
        tensor_parts: Collection[str],
    ) -> dict[str, Any]:
        """The topics that have changed."""
        topics, now_s = dict[str, Any](), time.monotonic()
        for sample in samples:
            if isinstance(sample, ImuSample):
                self._traces[sample.part].append((sample.time_s, *sample.accel_g, *sample.gyro_dps))
            elif sample.part in tensor_parts and isinstance(sample, Landmarks | AudioBlock):
                self._tensors[sample.part].take(sample)
            if isinstance(sample, AudioBlock):
                self._sounds[sample.part].meter.see(sample)
                self._sounds[sample.part].overload.see(sample)
        for part, name, time_s, value in notes:
            self._sounds[part].events[name].append((time_s, value))
        for part, way in strokes:
            if self._traces[part]:
                self._strokes[part].append((self._traces[part][-1][0], way))
        screens = {"imu": ("imu", self._trace), "depth": ("depth", _depth), "camera": ("skeleton", _skeleton)}
        screens["audio"] = "sound", lambda newest: self._sounds[newest.part].drawing(newest)
        for (part, sensor), newest in {(each.part, each.sensor): each for each in samples}.items():
            if sensor in screens:
                topic, draw = screens[sensor]
                topics[f"{topic}/{part}"] = draw(newest)
            if part in tensor_parts and now_s - (window := self._tensors[part]).drawn_s >= _TENSOR_EVERY_S:
                window.drawn_s, topics[f"tensor/{part}"] = now_s, {"rgb": window.tensor()}
        self._latencies_s.extend(latencies_s)
        if latencies_s and now_s - self._timed_s >= _LATENCY_EVERY_S:
            median_ms, p99_ms = 1000 * np.percentile(np.array(self._latencies_s), [50, 99])
            self._timed_s, topics["latency"] = now_s, {"median_ms": median_ms, "p99_ms": p99_ms}
        self.topics |= topics.keys()
        return topics

    def _trace(self, newest: ImuSample) -> dict[str, Any]:
        """Times count back from the newest sample. Each row is a time, the acceleration and the rotation."""
        part, newest_s = newest.part, newest.time_s
        rows = np.array(self._traces[part])
        rows[:, 0] -= newest_s
        strokes = [(at_s - newest_s, way) for at_s, way in self._strokes[part] if -TRACE_S <= at_s - newest_s <= 0]
        shown = rows[(rows[:, 0] >= -TRACE_S) & (rows[:, 0] <= 0)]
        return {"rows": shown.astype(np.float32), "strokes": strokes, "seconds": TRACE_S}


def _depth(frame: DepthFrame) -> dict[str, Any]:
    return {"steps": np.minimum(frame.depth_mm // STEP_MM, 255).astype(np.uint8), "step_mm": STEP_MM}


def _skeleton(frame: Landmarks) -> dict[str, Any]:
    """Each bone is x and y of both its ends, as fractions of the picture."""

    def bones(points: np.ndarray, lines: Sequence[Sequence[int]]) -> np.ndarray:
        ends = np.vstack([np.hstack([points[list(line[:-1]), :2], points[list(line[1:]), :2]]) for line in lines])
        return ends[np.isfinite(ends).all(axis=1)].astype(np.float32)

    arm = ARMS[frame.side]
    pose = np.where(frame.pose[:, 3:] >= VISIBLE, frame.pose, np.nan)
    ear, nose, shoulder = pose[[arm.ear, 0, arm.shoulder], :2] * (frame.aspect, 1)
    turn = np.linspace(0, 2 * np.pi, 17)
    head = (2 * ear + nose) / 3 + 0.55 * np.hypot(*(ear - shoulder)) * np.column_stack([np.cos(turn), np.sin(turn)])
    neck = (pose[ARMS["left"].shoulder] + pose[ARMS["right"].shoulder])[:2] / 2
    head /= (frame.aspect, 1)
    outline = bones(np.vstack([head, neck]), [range(17), (4, 17)])
    return {
        "body": np.vstack([bones(pose, BODY_LINES[1:]), outline]),
        "arm": bones(pose, [(arm.shoulder, arm.elbow, arm.wrist)]),
        "hand": bones(frame.hand, HAND_LINES),
        "aspect": frame.aspect,
    }
