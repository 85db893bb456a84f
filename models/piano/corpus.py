"""Takes as training sees them: the rows that the live feeds would give, and the labelled moments among them."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...recognition.piano.branches import RATE_HZ
from ...recognition.piano.picture import ARM, BLANK, FINGERS, PictureFeed, in_view, points_of
from ...recognition.piano.sound import GAP_S, SoundFeed
from ...streams.errors import DownbowError
from ...streams.samples import AUDIO_RATE_HZ, SENSORS_OF, AudioBlock, Floats, Landmarks, Sensor
from ...streams.takes import Label, Take
from ..settings import Report, silent
from ..tracks import Ints

ABSENT = -1
STRETCH = 1.3  # the most that augmentation speeds a window up, and so how much further back it reads
BLOCKS_AT_ONCE = 25


@dataclass(frozen=True)
class Corpus:
    """Every field but the first two has one entry per moment, which is the end of a labelled window."""

    window_s: float
    rows: dict[Sensor, NDArray]
    ends: dict[Sensor, Ints]
    """The newest row at the moment, or `ABSENT` if the sensor had nobody in view or no sound."""
    label: Ints
    take: Ints
    time_s: Floats
    held: NDArray[np.bool_]

    def has(self, *sensors: Sensor) -> NDArray[np.bool_]:
        return np.all([self.ends[sensor] != ABSENT for sensor in sensors], axis=0)

    @property
    def sensors(self) -> list[Sensor]:
        return [sensor for sensor in self.ends if self.has(sensor).any()]

    def windows(self, sensor: Sensor, moments: Ints, speeds: Floats | None = None) -> Floats:
        """(moments, rows, ...), played at these speeds. It is blank where the sensor is absent."""
        back = np.arange(round(self.window_s * RATE_HZ[sensor]))[::-1] * (1 if speeds is None else speeds[:, None])
        rows = np.maximum(self.ends[sensor][moments, None] - np.round(back).astype(np.intp), 0)
        return self.rows[sensor][rows].astype(np.float32)

    def clear_of_held(self) -> NDArray[np.bool_]:
        """The moments whose windows do not overlap a held-out one, for each class that has any such."""
        place = self.take * 1e7 + self.time_s  # one line of time, with the takes far apart on it
        edges = np.r_[-np.inf, np.sort(place[self.held]), np.inf]
        after = np.searchsorted(edges, place)
        clear = np.minimum(edges[after] - place, place - edges[after - 1]) >= self.window_s
        return np.where(np.isin(self.label, self.label[clear]), clear, ~self.held)

    def require(self, sensor: Sensor, names: Sequence[str], wanted: set[str]) -> None:
        if missing := sorted(wanted - {names[index] for index in np.unique(self.label[self.has(sensor)])}):
            what = "sound" if sensor == "audio" else "landmarks"
            raise DownbowError(
                f"There is no {what} to learn {', '.join(missing)} from. Record every class with the same sensors "
                "and the player in view, and check that its label lies within the take."
            )


def only_a_hand(take: Take) -> bool:
    """As a session imported from a `hand` file is."""
    frames = (item for item in take.inputs() if isinstance(item, Landmarks))
    return take.sensors == {"camera"} and all(np.isnan(frame.pose[:, 0]).all() for frame in frames)


@dataclass
class _Stream:
    """One sensor's rows so far, with blank ones before each unbroken stretch."""

    blank: NDArray
    padding: int
    pieces: list[NDArray] = field(default_factory=list)
    count: int = 0
    times_s: list[Floats] = field(default_factory=list)
    indices: list[Ints] = field(default_factory=list)

    def add(self, rows: Floats, begins: bool, newest_s: float, rate_hz: float) -> None:
        if begins or not self.pieces:
            self.pieces.append(np.broadcast_to(self.blank, (self.padding, *self.blank.shape)))
            self.count += self.padding
        self.pieces.append(rows.reshape(-1, *self.blank.shape).astype(self.blank.dtype))
        self.times_s.append(newest_s - np.arange(len(rows))[::-1] / rate_hz)
        self.indices.append(self.count + np.arange(len(rows)))
        self.count += len(rows)

    def ends_at(self, moments_s: Floats) -> Ints:
        """Finishes a take."""
        times_s, indices = np.concatenate([[-np.inf], *self.times_s]), np.concatenate([[ABSENT], *self.indices])
        self.times_s, self.indices = [], []
        newest = np.searchsorted(np.maximum.accumulate(times_s), moments_s + 1e-3) - 1
        return np.where(moments_s - times_s[newest] < GAP_S, indices[newest], ABSENT)


def _near_labels(take: Take, before_s: float) -> Iterator[Landmarks | AudioBlock]:
    labels = sorted(take.labels, key=lambda label: label.start_s)
    starts_s, ends_s = [x.start_s - before_s for x in labels], np.maximum.accumulate([x.end_s for x in labels]).tolist()
    for item in take.inputs():
        index = bisect(starts_s, item.time_s) - 1
        if isinstance(item, Landmarks | AudioBlock) and index >= 0 and item.time_s <= ends_s[index] + GAP_S:
            yield item


def _read(take: Take, streams: dict[Sensor, _Stream], finder: bytes, before_s: float) -> None:
    sound, picture, blocks = SoundFeed(finder), PictureFeed(), list[AudioBlock]()

    def hear() -> None:
        if blocks:  # many at once give the same rows, sooner
            rows, begins = sound.rows(np.concatenate([block.pcm for block in blocks]), blocks[-1].time_s)
            streams["audio"].add(rows, begins, sound.time_s, RATE_HZ["audio"])
            blocks.clear()

    for item in _near_labels(take, before_s):
        if isinstance(item, Landmarks) and "camera" in take.sensors:
            rows, begins = picture.rows(points_of(item), item.time_s)
            streams["camera"].add(np.array(rows), begins, picture.grid.time_s, RATE_HZ["camera"])
        elif isinstance(item, AudioBlock) and "audio" in take.sensors:
            gap_s = item.time_s - len(item.pcm) / AUDIO_RATE_HZ - blocks[-1].time_s if blocks else 0.0
            if len(blocks) >= BLOCKS_AT_ONCE or abs(gap_s) > 0.005:
                hear()
            blocks.append(item)
    hear()


def _moments_s(first_s: float, end_s: float, every_s: float) -> Floats:
    """Counted back from the end, which is always one of them."""
    return np.arange(end_s, min(first_s, end_s) - 1e-3, -every_s)[::-1]


def read_corpus(
    takes: Sequence[Take],
    classes: Sequence[str],
    window_s: float,
    finder: bytes = b"",
    held: Sequence[Sequence[Label]] = (),
    every_s: float = 0.1,
    settled: float = 0.6,
    hand: bool = False,
    report: Report = silent,
) -> Corpus:
    """A moment counts once `settled` of its window lies within the label, or at the end of a shorter label.

    The rows of sound are notes if there is a note `finder`, and otherwise the samples.
    """
    sound = SoundFeed(finder)
    blanks: dict[Sensor, NDArray] = {"camera": BLANK, "audio": sound.blank.astype(np.float16)}
    streams: dict[Sensor, _Stream] = {x: _Stream(blanks[x], round(STRETCH * window_s * RATE_HZ[x]) + 1) for x in blanks}
    ends: dict[Sensor, list[Ints]] = {sensor: [] for sensor in streams}
    columns = []
    for number, take in enumerate(takes):
        report("Reading sessions", number / len(takes))
        _read(take, streams, finder, STRETCH * window_s)
        last_s = max((times_s[-1] for each in streams.values() for times_s in each.times_s if len(times_s)), default=0)
        spans = [label for label in take.labels if label.start_s < last_s]
        times = [_moments_s(x.start_s + settled * window_s, min(x.end_s, last_s + 0.05), every_s) for x in spans]
        time_s = np.concatenate([[], *times])
        kept = np.zeros(len(time_s), bool)
        for span in held[number] if number < len(held) else ():
            kept |= (time_s > span.start_s) & (time_s <= span.end_s)
        labels = np.repeat([classes.index(x.name) for x in spans], [len(each) for each in times]).astype(np.intp)
        columns.append((labels, np.full(len(time_s), number), time_s, kept))
        for sensor, stream in streams.items():
            ends[sensor].append(stream.ends_at(time_s))
    rows: dict[Sensor, NDArray] = {
        x: np.concatenate([blanks[x][None], *streams[x].pieces]) for x in SENSORS_OF["piano"]
    }
    joined: dict[Sensor, Ints] = {x: np.concatenate(ends[x]) for x in ends}
    corpus = Corpus(
        window_s,
        rows,
        {x: each + (each != ABSENT) for x, each in joined.items()},  # row 0 is the blank that an absent sensor reads
        *map(np.concatenate, zip(*columns, strict=True)),
    )
    for sensor, each in corpus.ends.items():
        for some in batches(np.flatnonzero(each != ABSENT)):
            windows = corpus.windows(sensor, some)
            present = sound.heard(windows) if sensor == "audio" else in_view(windows, FINGERS if hand else ARM)
            each[some[~present]] = ABSENT
    return corpus


def batches(moments: Ints, size: int = 128) -> list[Ints]:
    return [moments[start : start + size] for start in range(0, len(moments), size)]
