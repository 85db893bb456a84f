"""Takes as training sees them: for each sensor, the rows that its live feed would give, end to end, with labels."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..recognition.calibration import parse_calibration
from ..recognition.front_end import Rows, SensorFeed
from ..recognition.instruments import INSTRUMENTS
from ..streams.errors import DownbowError
from ..streams.kinds import STREAMS
from ..streams.samples import Floats, Sample, Sensor
from ..streams.takes import Label, Take
from .settings import Settings

Ints = NDArray[np.intp]
UNLABELLED = -1
IDLE = -1  # the take number of the simulated rest that a string player's training adds
# What is read before a label, besides two windows: time to find the player. And after it: the last row's own delay.
BEFORE_S, AFTER_S = 2.0, 0.2


@dataclass(frozen=True)
class Track:
    """Every field but the first two has one entry per row."""

    sensor: Sensor
    feed: SensorFeed
    rows: NDArray
    """As the feed's `stored_as`. Bytes stand for 0 to 1."""
    label: Ints
    first: Ints
    """Where the row's unbroken stretch begins."""
    take: Ints
    time_s: Floats
    held: NDArray[np.bool_]
    """Kept back for validation."""
    turned: NDArray[np.bool_]
    """A copy, as seen by a camera at another angle."""

    def read(self, ends: Ints, back: NDArray) -> tuple[Floats, Ints]:
        """Rows and labels `back` (windows, length) rows before each of `ends`. Fractions are interpolated."""
        first = self.first[ends][:, None]
        wanted = ends[:, None] - back
        at = np.clip(wanted, first, ends[:, None])
        low = at.astype(np.intp)
        rows = self.rows[low].astype(np.float32)
        if back.dtype.kind == "f":
            share = (at - low).astype(np.float32).reshape(*at.shape, *[1] * (self.rows.ndim - 1))
            rows *= 1 - share
            rows += self.rows[np.minimum(low + 1, ends[:, None])] * share
        if self.rows.dtype == np.uint8:
            rows /= 255
        early = wanted < first
        rows[early] = self.feed.before_start(rows[early])
        return rows, np.where(early, UNLABELLED, self.label[low])

    def without(self, labels: Iterable[int]) -> "Track":
        """With the rows of these classes unlabelled."""
        return replace(self, label=np.where(np.isin(self.label, list(labels)), UNLABELLED, self.label))

    def windows(self, ends: Ints, length: int) -> Floats:
        """Just what the live ring buffer holds at each of `ends`."""
        return self.read(ends, np.arange(length)[None, ::-1])[0]


@dataclass
class TrackReader:
    """Gathers the rows of one feed."""

    sensor: Sensor
    feed: SensorFeed
    turned: bool = False
    rows: list[NDArray] = field(default_factory=list)
    first: list[int] = field(default_factory=list)
    times_s: list[float] = field(default_factory=list)

    def read(self, sample: Any) -> None:
        self.add(self.feed.read(sample))

    def add(self, found: Rows) -> None:
        (rows, begins), stored_as = found, self.feed.stored_as
        first = len(self.rows) if begins or not self.first else self.first[-1]
        for age, row in zip(range(len(rows) - 1, -1, -1), rows, strict=True):
            self.first.append(first)
            self.times_s.append(self.feed.time_s - age / self.feed.rate_hz)
            self.rows.append((np.rint(row * 255) if stored_as is np.uint8 else row).astype(stored_as))

    def tracks(
        self, number: int, labels: Iterable[Label], held: Iterable[Label], classes: Sequence[str]
    ) -> list[Track]:
        time_s, count = np.array(self.times_s), len(self.rows)
        label, kept = np.full(count, UNLABELLED, np.intp), np.zeros(count, bool)

        def within(span: Label) -> slice:
            return slice(*np.searchsorted(time_s, [span.start_s - 1e-6, span.end_s + 1e-6]))

        for span in labels:
            label[within(span)] = classes.index(span.name)
        for span in held:
            kept[within(span)] = True
        columns = np.array(self.rows), label, np.array(self.first), np.full(count, number), time_s, kept
        return [Track(self.sensor, self.feed, *columns, np.full(count, self.turned))] if count else []


def read_tracks(
    take: Take,
    number: int,
    classes: Sequence[str],
    settings: Settings,
    held: Sequence[Label] = (),
    reader: Callable[[Sensor, SensorFeed], TrackReader] = TrackReader,
) -> list[Track]:
    """A track for each of the take's sensors that gave any rows near its labels."""
    calibration = parse_calibration(take.calibration, take.name)
    front_ends, profile = INSTRUMENTS[take.instrument].branch_feeders, INSTRUMENTS[take.instrument].profile
    readers = {
        x: reader(x, settings.feed(front_ends[x], calibration, profile)) for x in front_ends if x in take.sensors
    }
    for sample in near_labels(take, 2 * settings.window_s + BEFORE_S, AFTER_S):
        if sample.sensor in readers:
            readers[sample.sensor].read(sample)
    return [track for each in readers.values() for track in each.tracks(number, take.labels, held, classes)]


def near_labels(take: Take, before_s: float, after_s: float) -> Iterator[Sample]:
    labels = sorted(take.labels, key=lambda label: label.start_s)
    starts_s, ends_s = [x.start_s - before_s for x in labels], np.maximum.accumulate([x.end_s for x in labels]).tolist()
    for item in take.inputs():
        index = bisect(starts_s, item.time_s) - 1
        if isinstance(item, Sample) and index >= 0 and item.time_s <= ends_s[index] + after_s:
            yield item


def join(tracks: Iterable[Track]) -> dict[Sensor, Track]:
    """Each sensor's tracks, end to end."""
    pieces: dict[Sensor, list[Track]] = defaultdict(list)
    counts: dict[Sensor, int] = defaultdict(int)
    for track in tracks:
        pieces[track.sensor].append(replace(track, first=track.first + counts[track.sensor]))
        counts[track.sensor] += len(track.rows)
    names = [each.name for each in fields(Track)[2:]]
    return {
        sensor: Track(sensor, own[0].feed, *(np.concatenate([getattr(x, name) for x in own]) for name in names))
        for sensor, own in sorted(pieces.items())
    }


def require_classes(sensor: Sensor, labels: Ints, classes: Sequence[str], wanted: Iterable[str]) -> None:
    """`labels` are those of the sensor's usable examples."""
    if missing := sorted(set(wanted) - {classes[index] for index in np.unique(labels) if index >= 0}):
        raise DownbowError(
            f"The sessions have nothing from {STREAMS[sensor].source} to learn {', '.join(missing)} from. Record every "
            "class with the same sensors and the player in view, and check that its label lies within the take."
        )


def spread(usable: NDArray[np.bool_], most: int) -> Ints:
    """Up to `most` of the usable rows, evenly spaced."""
    rows = np.flatnonzero(usable)
    return rows[:: -(-len(rows) // most) or 1]


def batches(moments: Ints, size: int = 128) -> list[Ints]:
    return [moments[start : start + size] for start in range(0, len(moments), size)]


def held_moments(track: Track, every_s: float) -> tuple[Ints, Ints]:
    """Identifiers that mean the same take and time in any sensor's track, and the held-out row at each."""
    rows = np.flatnonzero(track.held & ~track.turned & (track.label >= 0))
    moments, first = np.unique(
        track.take[rows] * 2**32 + (track.time_s[rows] // every_s).astype(int), return_index=True
    )
    return moments, rows[first]
