"""The labelled moments of a pianist's takes, and each sensor's window at them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...recognition.instruments import PIANO
from ...recognition.piano.picture import FINGERS, in_view
from ...recognition.piano.sound import GAP_S
from ...streams.samples import Floats, Landmarks, Sensor
from ...streams.takes import Label, Take
from ..settings import Report, Settings, silent
from ..tracks import Ints, Track, batches, join, read_tracks, require_classes

ABSENT = -1
TAKE_APART_S = 1e7  # Takes are laid on one line of time, this far apart.


@dataclass(frozen=True)
class PianoCorpus:
    """Every field but the first two has one entry per moment, which is the end of a labelled window."""

    window_s: float
    tracks: dict[Sensor, Track]
    ends: dict[Sensor, Ints]
    """The newest row at the moment, or `ABSENT` if the sensor had nobody in view or no sound."""
    label: Ints
    take: Ints
    time_s: Floats
    held: NDArray[np.bool_]

    def has(self, *sensors: Sensor) -> NDArray[np.bool_]:
        return np.all([self.ends[sensor] != ABSENT for sensor in sensors], axis=0)

    def has_branch(self, name: str) -> NDArray[np.bool_]:
        return self.has(*PIANO.sensors_of(name))

    @property
    def has_any(self) -> NDArray[np.bool_]:
        return np.any([self.has(sensor) for sensor in self.ends], axis=0)

    @property
    def sensors(self) -> list[Sensor]:
        return [sensor for sensor in self.ends if self.has(sensor).any()]

    def windows(self, sensor: Sensor, moments: Ints, speeds: Floats | None = None) -> Floats:
        """(moments, rows, ...), played at these speeds. It is blank where the sensor is absent."""
        track, ends = self.tracks[sensor], self.ends[sensor][moments]
        back = np.arange(track.feed.window_rows(self.window_s))[None, ::-1] * (1 if speeds is None else speeds[:, None])
        rows = track.read(np.maximum(ends, 0), np.round(back).astype(np.intp))[0]
        rows[ends == ABSENT] = track.feed.blank
        return rows

    def inputs(self, moments: Ints) -> dict[str, Floats]:
        """Each network's input, as it was recorded."""
        found = (self.tracks[sensor].feed.inputs(self.windows(sensor, moments)) for sensor in self.sensors)
        return {name: inputs for each in found for name, inputs in each.items()}

    def clear_of_held(self) -> NDArray[np.bool_]:
        """The moments whose windows do not overlap a held-out one, for each class that has any such."""
        place = self.take * TAKE_APART_S + self.time_s
        edges = np.r_[-np.inf, np.sort(place[self.held]), np.inf]
        after = np.searchsorted(edges, place)
        clear = np.minimum(edges[after] - place, place - edges[after - 1]) >= self.window_s
        return np.where(np.isin(self.label, self.label[clear]), clear, ~self.held)

    def require(self, sensor: Sensor, classes: Sequence[str], wanted: Iterable[str]) -> None:
        require_classes(sensor, self.label[self.has(sensor)], classes, wanted)


def only_a_hand(take: Take) -> bool:
    """As a session imported from a `hand` file is."""
    frames = (item for item in take.inputs() if isinstance(item, Landmarks))
    return take.sensors == {"camera"} and all(np.isnan(frame.pose[:, 0]).all() for frame in frames)


def read_corpus(
    takes: Sequence[Take],
    classes: Sequence[str],
    settings: Settings,
    held: Sequence[Sequence[Label]] = (),
    every_s: float = 0.1,
    settled: float = 0.6,
    hand: bool = False,
    report: Report = silent,
) -> PianoCorpus:
    """A moment counts once `settled` of its window lies within the label, or at the end of a shorter label."""
    found, columns, window_s = list[Track](), [], settings.window_s
    for number, take in enumerate(takes):
        report("Reading sessions", number / len(takes))
        own = read_tracks(take, number, classes, settings)
        found += own
        last_s = max((track.time_s.max() for track in own), default=0)
        spans = [label for label in take.labels if label.start_s < last_s]
        times = [_moments_s(x.start_s + settled * window_s, min(x.end_s, last_s + 0.05), every_s) for x in spans]
        time_s = np.concatenate([[], *times])
        kept = np.zeros(len(time_s), bool)
        for span in held[number] if number < len(held) else ():
            kept |= (time_s > span.start_s) & (time_s <= span.end_s)
        labels = np.repeat([classes.index(x.name) for x in spans], [len(each) for each in times]).astype(np.intp)
        columns.append((labels, np.full(len(time_s), number), time_s, kept))
    label, numbers, time_s, kept = map(np.concatenate, zip(*columns, strict=True))
    ends: dict[Sensor, Ints] = {sensor: np.full(len(label), ABSENT) for sensor in PIANO.sensors}
    corpus = PianoCorpus(window_s, join(found), ends, label, numbers, time_s, kept)
    place = numbers * TAKE_APART_S + time_s
    for sensor, track in corpus.tracks.items():
        row_places = track.take * TAKE_APART_S + track.time_s
        newest = np.searchsorted(np.maximum.accumulate(row_places), place + 1e-3) - 1
        ends[sensor][:] = np.where(place - row_places[newest] < GAP_S, newest, ABSENT)
        for some in batches(np.flatnonzero(corpus.has(sensor))):
            windows = corpus.windows(sensor, some)
            ends[sensor][some[~(in_view(windows, FINGERS) if hand else track.feed.present(windows))]] = ABSENT
    return corpus


def _moments_s(first_s: float, end_s: float, every_s: float) -> Floats:
    """Counted back from the end, which is always one of them."""
    return np.arange(end_s, min(first_s, end_s) - 1e-3, -every_s)[::-1]
