"""Trains one sensor's networks, by the live recipe or by the violin paper's."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...recognition.card import BranchName
from ...recognition.fusion import softmax
from ...streams.samples import Floats
from ..backend import keras
from ..networks import Net, descent, rate_share
from ..settings import Report, Settings
from ..tracks import IDLE, Ints, Track, batches, held_moments, spread
from ..trainer import Trainer
from .camera import PAPER_TURNS
from .depth import DepthNet
from .examples import Examples
from .imu import MotionNet
from .live import LiveNet
from .paper import depth_cnn, statistics_lstm


class LivePlan(NamedTuple):
    branches: tuple[BranchName, ...]
    net: Callable[[int, int], LiveNet]
    batch: int
    rows_per_step: int
    steps: tuple[int, int]
    """The fewest and the most."""
    peak_rate: float
    row_s: float
    """The time that each row of a batch takes."""
    described: int


class PaperPlan(NamedTuple):
    branches: tuple[BranchName, ...]
    net: Callable[[int], Net]
    epochs: int
    batch: int
    segment_s: float
    """The time that each segment takes, in each epoch."""
    described: int


LIVE_PLANS = {
    "imu": LivePlan(("accel", "gyro"), MotionNet, 64, 12, (600, 5000), 6e-3, 3e-6, 3000),
    "depth": LivePlan(("depth",), DepthNet, 16, 20, (200, 1800), 4e-3, 1.2e-4, 1500),
}
PAPER_PLANS = {
    "imu": PaperPlan(("accel", "gyro"), statistics_lstm, 500, 32, 4e-4, 3000),
    "depth": PaperPlan(("depth",), depth_cnn, 100, 8, 0.35, 250),
}
PATIENCE = 0.3  # the paper's training stops after this share of the epochs without a lower validation loss


class TrackTrainer(Trainer):
    """Its moments are the rows of a track."""

    cost_s: float
    """Roughly how long it takes on two cores, to share out the progress bar."""
    validate_every_s = 0.1

    def __init__(self, track: Track, classes: int, settings: Settings, most_described: int) -> None:
        super().__init__(track.label, classes, settings)
        self.track, self.length, self.most_described = track, track.feed.window_rows(settings.window_s), most_described
        self.rng = np.random.default_rng([settings.seed, track.rows.ndim])

    def held(self, name: BranchName) -> tuple[Ints, Ints]:
        return held_moments(self.track, self.validate_every_s)

    def described(self, name: BranchName) -> Ints:
        return spread(self.labels >= 0, self.most_described)

    def inputs(self, name: BranchName, moments: Ints) -> Floats:
        return self.track.feed.inputs(self.track.windows(moments, self.length))[name]

    def front(self, name: BranchName) -> bytes:
        return self.track.feed.front


class LiveTrainer(TrackTrainer):
    first_round = 0.4

    def __init__(self, track: Track, classes: int, settings: Settings) -> None:
        self._plan = plan = LIVE_PLANS[track.sensor]
        super().__init__(track, classes, settings, plan.described)
        self.nets = nets = {name: plan.net(self.length, classes) for name in plan.branches}
        first = nets[plan.branches[0]]
        self.length = first.input_shape[0]
        recorded = int(((track.take != IDLE) & (track.label >= 0) & ~track.turned).sum())
        self._steps = max(10, round(float(np.clip(recorded / plan.rows_per_step, *plan.steps)) * settings.effort))
        self.cost_s = self._steps * plan.batch * self.length * plan.row_s
        # Every step of the LSTM is scored against the label of its own moment, the later ones more.
        self._scored = self.length - 1 - first.step_rows * np.arange(first.steps)[::-1]
        emphasis = np.linspace(1.0, 0.2, first.steps)[::-1] ** 2
        self._emphasis = (emphasis / emphasis.sum() / plan.batch).astype(np.float32)
        self._optimizer = keras.optimizers.AdamW(plan.peak_rate, weight_decay=0.05)
        self._step = descent(self.nets, self._optimizer, smoothing=0.1)

    def fit(self, report: Report) -> None:
        self._round(~self.track.held, round(self._steps * self.first_round), report)

    def finish(self, report: Report) -> None:
        self._round(np.ones_like(self.track.held), round(self._steps * (1 - self.first_round)), report)

    def _round(self, usable: NDArray[np.bool_], steps: int, report: Report) -> None:
        examples = Examples(self.track, usable, self.length, self.classes, self.settings, self.rng)

        def batch() -> tuple[dict[BranchName, Floats], Ints, Floats]:
            windows, labels = examples.draw(self._plan.batch)
            labels = labels[:, self._scored]
            return self.track.feed.inputs(windows), np.maximum(labels, 0), self._emphasis * (labels >= 0)

        with ThreadPoolExecutor(1) as preparer:
            coming = preparer.submit(batch)
            for step in range(steps):
                ready, coming = coming.result(), preparer.submit(batch)
                self._optimizer.learning_rate.assign(self._plan.peak_rate * rate_share(step, steps, warming=0.05))
                self._step(*ready)
                report(f"Training on {self.track.sensor}", (step + 1) / steps)


class PaperTrainer(TrackTrainer):
    """Cut segments, three fixed rotations, Adam, and the weights of the epoch with the lowest validation loss."""

    def __init__(self, track: Track, classes: int, settings: Settings) -> None:
        plan = PAPER_PLANS[track.sensor]
        super().__init__(track, classes, settings, plan.described)
        # The paper has no rest class, so the networks have one only if the labels do.
        outputs = classes if (track.label == classes - 1).any() else classes - 1
        self.nets = {name: plan.net(outputs) for name in plan.branches}
        self._ends, self._spans = _segments(track, self.length)
        self._epochs, self._batch = math.ceil(plan.epochs * settings.effort), plan.batch
        self.cost_s = self._epochs * len(self._ends) * plan.segment_s

    def _cut(self, segments: Ints, turn: Floats | None = None) -> dict[BranchName, Floats]:
        back = np.linspace(self._spans[segments], 0, self.length, axis=1)
        windows = self.track.read(self._ends[segments], back)[0]
        if turn is not None:
            windows = (windows.reshape(-1, 3) @ turn.T).reshape(windows.shape)
        return self.track.feed.inputs(windows)

    def fit(self, report: Report) -> None:
        labels, held = self.track.label[self._ends], self.track.held[self._ends]
        training, validation = np.flatnonzero(~held), np.flatnonzero(held & ~self.track.turned[self._ends])
        ready: dict[BranchName, Floats] = {}
        if self.track.sensor == "imu":  # depth was turned as it was read, and is too large to prepare ahead
            copies = [self._cut(training, turn) for turn in (None, *PAPER_TURNS)]
            ready = {name: np.concatenate([copy[name] for copy in copies]) for name in self.nets}
            training = np.tile(training, len(copies))
        step = descent(self.nets, keras.optimizers.Adam(1e-3), smoothing=0.0)
        best: dict[BranchName, tuple[float, int, bytes]] = {
            name: (math.inf, 0, net.save()) for name, net in self.nets.items()
        }
        for epoch in range(self._epochs):
            order = batches(self.rng.permutation(len(training)), self._batch)
            for number, some in enumerate(order):
                inputs = {name: each[some] for name, each in ready.items()} or self._cut(training[some])
                step(inputs, labels[training[some], None], np.full((len(some), 1), 1 / len(some), np.float32))
                report(f"Training on {self.track.sensor}", (epoch + number / len(order)) / self._epochs)
            for name, loss in self._losses(validation if len(validation) else training, labels).items():
                if loss < best[name][0]:
                    best[name] = (loss, epoch, self.nets[name].save())
            if all(epoch - at > PATIENCE * self._epochs for _, at, _ in best.values()):
                break
        for name, (_, _, weights) in best.items():
            self.nets[name].load(weights)

    def _losses(self, segments: Ints, labels: Ints) -> dict[BranchName, float]:
        losses = {}
        for name, net in self.nets.items():
            embeddings = np.vstack([net.embeddings(self._cut(x)[name]) for x in batches(segments, 8 * self._batch)])
            weights, bias = net.classifier(embeddings.shape[1])
            right = softmax(embeddings @ weights + bias)[np.arange(len(segments)), labels[segments]]
            losses[name] = float(-np.log(right + 1e-9).mean())
        return losses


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
