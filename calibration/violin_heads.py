"""Cuts a string player's takes into examples, and refits the heads of each sensor that they have."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d

from ..models.embedding import embed
from ..models.fitted import Fitted
from ..models.fusion_weights import accuracies, best_logits, fitted_weights
from ..models.joining import with_classes
from ..models.labels import split
from ..models.refit import Fit, with_gestures
from ..models.settings import Settings
from ..models.strings.examples import Examples
from ..models.strings.material import STILL_BOUNDS, gather, gestures_apart, movements, still_below
from ..models.strings.sound_head import fit_sound
from ..models.tracks import Ints, Track, held_moments, spread
from ..recognition.card import FORMAT, BranchName, Scores
from ..recognition.graphs import StreamedGraph
from ..recognition.model import Model
from ..recognition.strings.presence import PIZZICATO, SOUND
from ..streams.kinds import STREAMS
from ..streams.samples import Floats, Sensor
from ..streams.takes import Take

VARIETY = 0.3  # one player varies less than many
IMU_WINDOWS_PER_CLASS, MOST_IMU_WINDOWS = 450, 12_000
IMU_PLAIN_PER_GESTURE = 400
DEPTH_CLIPS_PER_CLASS, MOST_DEPTH_CLIPS = 7, 150
DEPTH_PLAIN_PER_CLASS = 300
DEPTH_CLIP_STEPS = 24  # streaming gives a new window with each further frame, at no more cost than that frame
SETTLED = 10  # rows since a change of stroke before a window is an example of the new one

Embedded = tuple[dict[BranchName, Floats], Ints]


def fit_strokes(takes: list[Take], base: Model) -> Fit:
    card, notes = base.card, []
    material = split(takes, card.seed, card.classes)
    classes, held_out = material.classes, material.held_out
    tracks, silent = gestures_apart(gather(material, Settings.like(base), teaching=True), classes)
    heard, base = tracks.pop("audio", None), with_classes(base, classes)
    if heard:
        tracks = _of_moving_arms(tracks, base, heard)
    every_s = max(0.2, max(track.held.sum() for track in (*tracks.values(), *filter(None, [heard]))) / 5000)
    fitted = {SOUND: fit_sound(heard, classes, base, every_s)} if heard else {}
    for track in tracks.values():
        fitted |= _Pupil(base, track, len(classes)).taught(every_s)

    taught: list[BranchName] = [name for name in card.branches if name in fitted]
    validation = {name: (each.moments, each.logits, each.labels) for name, each in fitted.items()}
    model = Model(base.card, {**base.networks, **{name: each.network for name, each in fitted.items()}})
    for sensor in sorted(card.sensors):
        unknown = [x for x in classes if x not in (*card.classes, *silent, *model.classes_for([sensor]))]
        if unknown:
            notes.append(f"The {STREAMS[sensor].device} has not learnt {', '.join(unknown)}, so that needs the others.")
    fusion, still = dict(card.fusion), dict(card.still_below)
    # How far to trust each branch cannot be told from a lesson in a few of the classes.
    if 2 * len(material.labels) > len(model.classes_for({sensor for take in takes for sensor in take.sensors})):
        fusion |= fitted_weights(taught, validation)
    for sensor, track in tracks.items():
        still[sensor] = min(still[sensor], still_below(track, len(classes), card.window_s))
    changes = {
        "format": FORMAT,
        "instrument": takes[0].instrument,
        "fusion": fusion,
        "still_below": still,
        "silent": sorted({*silent, *({*card.silent} - material.labels if heard else card.silent)}),
        "scores": Scores(held_out=held_out, accuracy=accuracies(taught, validation, fusion)),
    }
    model = replace(model, card=model.card.model_copy(update=changes))
    return Fit(model, classes, *best_logits(taught, validation, fusion), notes)


def _of_moving_arms(tracks: dict[Sensor, Track], model: Model, heard: Track) -> dict[Sensor, Track]:
    """Leaves to the microphone what is played with the bow arm at rest. To the others, it would look like rest."""
    card, found = model.card, {}
    for sensor, track in tracks.items():
        known, left = model.classes_for([sensor]), []
        for index, name in enumerate(card.classes):
            if name not in known and index in heard.label and index in track.label:
                moved = np.median(movements(track, track.label == index, card.window_s))
                left += [index] if name == PIZZICATO or moved < STILL_BOUNDS[sensor][1] else []
        found[sensor] = track.without(left)
    return {sensor: track for sensor, track in found.items() if (track.label >= 0).any()}


class _Pupil:
    """One sensor's exported networks, embedding windows of its track."""

    def __init__(self, model: Model, track: Track, classes: int) -> None:
        self._model, self._track, self._classes = model, track, classes
        self._length = track.feed.window_rows(model.card.window_s)
        self._rng = np.random.default_rng(model.card.seed)

    def taught(self, every_s: float) -> dict[BranchName, Fitted]:
        """Each head is fitted twice: without the held-out windows, to be scored on them, and then on everything."""
        track, classes, fitted = self._track, self._model.card.classes, {}
        first, labels = self.examples(self.clear_of_held(), 0.5)
        moments, ends = held_moments(track, every_s)
        tests = self.at(ends)
        final, final_labels = self.examples(np.ones_like(track.held), 1.0)
        for name in final:
            network = self._model.networks[name]
            trial = with_gestures(network.head, classes, first[name], labels)
            logits = trial.logits(tests[name].reshape(-1, len(trial.weights)))
            head = with_gestures(network.head, classes, final[name], final_labels)
            fitted[name] = Fitted(replace(network, head=head), moments, logits, track.label[ends])
        return fitted

    def clear_of_held(self) -> NDArray[np.bool_]:
        """The rows that no held-out window reaches back to, for each class that has enough of them."""
        track, usable = self._track, ~self._track.held
        clear = np.logical_not(maximum_filter1d(track.held, self._length, origin=-(self._length // 2)))
        for label in np.unique(track.label):
            own = track.label == label
            if (clear & own).sum() >= self._length:
                usable[own] = clear[own]
        return usable

    def examples(self, usable: NDArray[np.bool_], amount: float) -> Embedded:
        track, taught = self._track, len(np.unique(self._track.label[self._track.label >= 0]))
        if track.sensor == "imu":
            count, further = min(IMU_WINDOWS_PER_CLASS * taught, MOST_IMU_WINDOWS), 0
        else:
            count, further = min(DEPTH_CLIPS_PER_CLASS * taught, MOST_DEPTH_CLIPS), DEPTH_CLIP_STEPS
        settings = replace(Settings.like(self._model), rest_share=1 / self._classes)
        drawer = Examples(track, usable, self._length + further, self._classes, settings, self._rng, VARIETY)
        windows, labels = drawer.draw(max(2, round(count * amount)))
        now = labels[:, self._length - 1 :]
        before = labels[:, self._length - 1 - SETTLED : labels.shape[1] - SETTLED]
        keep = ((now >= 0) & ((before == now) | (before < 0))).ravel()
        found, labels = {name: each[keep] for name, each in self._embed(windows).items()}, now.ravel()[keep]
        if track.sensor == "imu":
            return self._with_plain(found, labels, usable)
        # Varied clips are slow to make, and so few of them can miss most of a class. What was played covers all of it.
        settled = usable & (np.arange(len(usable)) - track.first >= SETTLED)
        ends = np.concatenate(
            [spread(settled & (track.label == x), DEPTH_PLAIN_PER_CLASS) for x in range(self._classes)]
        )
        return {"depth": np.vstack([found["depth"], self._as_played[ends]])}, np.append(labels, track.label[ends])

    def _with_plain(self, found: dict[BranchName, Floats], labels: Ints, usable: NDArray[np.bool_]) -> Embedded:
        """A new class is also taught just as it was played. Varied windows alone blur it into everyday movement."""
        track, known = self._track, self._model.networks[next(iter(found))].head.aware
        chosen = [spread(usable & (track.label == x), IMU_PLAIN_PER_GESTURE) for x in np.flatnonzero(~known)]
        ends: Ints = np.concatenate([np.empty(0, np.intp), *chosen])
        if not len(ends):
            return found, labels
        plain = self.at(ends)
        return {name: np.vstack([found[name], plain[name]]) for name in found}, np.append(labels, track.label[ends])

    def at(self, ends: Ints) -> dict[BranchName, Floats]:
        if self._track.sensor == "depth":
            return {"depth": self._as_played[ends]}
        return self._embed(self._track.windows(ends, self._length))

    @cached_property
    def _as_played(self) -> Floats:
        """The depth embedding at every row of the track, as in a concert."""
        track, streamed, embeddings = self._track, StreamedGraph(self._model.networks["depth"].graph), []
        for end in range(len(track.rows)):
            row = track.windows(np.array([end]), 1)[0, 0]
            if end == track.first[end]:
                streamed.begin(row)
            embeddings.append(streamed.step(row))
        return np.array(embeddings)

    def _embed(self, windows: Floats) -> dict[BranchName, Floats]:
        """For every full window within each of these."""
        if self._track.sensor == "imu":
            return embed(self._model, self._track.feed.inputs(windows))
        streamed, rows = StreamedGraph(self._model.networks["depth"].graph), []
        for clip in windows:
            streamed.begin(clip[0])
            rows += [streamed.step(frame) for frame in clip][self._length - 1 :]
        return {"depth": np.array(rows)}
