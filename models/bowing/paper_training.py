"""Trains as the violin paper does: cut segments, three fixed rotations, Adam, and the lowest validation loss."""

import math

import numpy as np

from ...recognition.card import BranchName
from ...recognition.fusion import softmax
from ...streams.samples import Floats
from ..backend import keras
from ..camera import rotation
from ..moments import in_batches
from ..settings import Report, Settings
from ..tracks import Ints, Track
from .paper import depth_cnn, statistics_lstm
from .trainer import Trainer, descent

TURNS = [rotation((degrees, degrees, degrees)) for degrees in (5, 10, 15)]
# The paper's epochs; then our batch size and seconds per segment.
PLAN = {"imu": (500, 32, 1e-4), "depth": (100, 8, 0.35)}
PATIENCE = 0.3  # stop after this share of the epochs without a lower validation loss


class PaperTrainer(Trainer):
    def __init__(self, track: Track, classes: int, settings: Settings) -> None:
        super().__init__(track, settings)
        # The paper has no rest class, so the networks have one only if the labels do.
        outputs = classes if (track.label == classes - 1).any() else classes - 1
        if track.sensor == "imu":
            self.nets = {"accel": statistics_lstm(outputs), "gyro": statistics_lstm(outputs)}
        else:
            self.nets = {"depth": depth_cnn(outputs)}
            self.described = 250
        self._ends, self._spans = _segments(track, self.length)
        epochs, self._batch, segment_s = PLAN[track.sensor]
        self._epochs = math.ceil(epochs * settings.effort)
        self.cost_s = self._epochs * len(self._ends) * segment_s * (4 if track.sensor == "imu" else 1)

    def _cut(self, segments: Ints, turn: Floats | None = None) -> dict[BranchName, Floats]:
        back = np.linspace(self._spans[segments], 0, self.length, axis=1)
        windows = self.track.read(self._ends[segments], back)[0]
        if turn is not None:
            windows = (windows.reshape(-1, 3) @ turn.T).reshape(windows.shape)
        return self.inputs(windows)

    def fit(self, report: Report) -> None:
        labels, held = self.track.label[self._ends], self.track.held[self._ends]
        training, validation = np.flatnonzero(~held), np.flatnonzero(held & ~self.track.turned[self._ends])
        ready: dict[BranchName, Floats] = {}
        if self.track.sensor == "imu":  # depth was turned as it was read, and is too large to prepare ahead
            copies = [self._cut(training, turn) for turn in (None, *TURNS)]
            ready = {name: np.concatenate([copy[name] for copy in copies]) for name in self.nets}
            training = np.tile(training, len(copies))
        step = descent(self.nets, keras.optimizers.Adam(1e-3), smoothing=0.0)
        best: dict[BranchName, tuple[float, int, bytes]] = {
            name: (math.inf, 0, net.save()) for name, net in self.nets.items()
        }
        for epoch in range(self._epochs):
            order = self.rng.permutation(len(training))
            for start in range(0, len(order), self._batch):
                some = order[start : start + self._batch]
                inputs = {name: each[some] for name, each in ready.items()} or self._cut(training[some])
                step(inputs, labels[training[some], None], np.full((len(some), 1), 1 / len(some), np.float32))
                report(f"Training on {self.track.sensor}", (epoch + start / len(order)) / self._epochs)
            for name, loss in self._losses(validation if len(validation) else training, labels).items():
                if loss < best[name][0]:
                    best[name] = (loss, epoch, self.nets[name].save())
            if all(epoch - at > PATIENCE * self._epochs for _, at, _ in best.values()):
                break
        for name, (_, _, weights) in best.items():
            self.nets[name].load(weights)

    def _losses(self, segments: Ints, labels: Ints) -> dict[BranchName, float]:
        def embed(some: Ints) -> dict[BranchName, Floats]:
            return {name: self.nets[name].embeddings(each) for name, each in self._cut(some).items()}

        losses = {}
        for name, embeddings in in_batches(segments, embed, 8 * self._batch).items():
            weights, bias = self.nets[name].classifier(embeddings.shape[1])
            right = softmax(embeddings @ weights + bias)[np.arange(len(segments)), labels[segments]]
            losses[name] = float(-np.log(right + 1e-9).mean())
        return losses

    def finish(self, report: Report) -> None:
        """The paper never trains on its validation performer."""


def _segments(track: Track, length: int) -> tuple[Ints, Ints]:
    """The last row of each segment and how many rows it spans. A labelled run longer than the window is cut up."""
    edges = np.flatnonzero((np.diff(track.label) != 0) | (np.diff(track.first) != 0) | np.diff(track.held)) + 1
    ends, spans = [], []
    for start, stop in zip([0, *edges], [*edges, len(track.label)], strict=True):
        if track.label[start] >= 0:
            span = min(length, stop - start) - 1
            cuts = np.linspace(stop - 1, start + span, max(1, round((stop - start) / length))).astype(int)
            ends += cuts.tolist()
            spans += [span] * len(cuts)
    return np.array(ends), np.array(spans)
