"""The piano paper's CNN, and its training."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...recognition.card import JOINT_BRANCH, BranchName, Resolution
from ...recognition.piano.tensor import paper_input
from ...streams.samples import Floats
from ..backend import keras, tf
from ..networks import Net, descent
from ..settings import Report, Settings
from ..tracks import Ints, batches, spread
from ..trainer import Trainer
from .corpus import PianoCorpus

KERNEL_AND_STRIDE = {(20, 30): (1, 1), (40, 60): (2, 1), (80, 120): (6, 6), (120, 180): (6, 6)}
FILTERS, BATCH, EPOCHS = 32, 200, 1000
MOST_WINDOWS = 12_000  # as many as the paper had; they are held in memory


class ScoringNet(Net):
    """A network whose embedding is its logits."""

    def __init__(self, input_shape: tuple[int, ...], body: Any) -> None:
        self.input_shape, self.layers = input_shape, [body]
        self.finish()

    def embed(self, inputs: Any, training: bool = False) -> Any:
        return tf.cast(self.layers[0](tf.cast(inputs, self.layers[0].compute_dtype), training=training), tf.float32)

    def logits(self, inputs: Any, training: bool) -> Any:
        return self.embed(inputs, training)[:, None]

    def classifier(self, width: int) -> tuple[Floats, Floats]:
        return np.eye(width), np.zeros(width)

    def scores(self, inputs: Floats) -> Floats:
        return np.vstack([self.embeddings(inputs[x].astype(np.float32)) for x in batches(np.arange(len(inputs)))])


def av_tfn(resolution: Resolution, classes: int) -> ScoringNet:
    convolution = keras.layers.Conv2D(FILTERS, *KERNEL_AND_STRIDE[resolution], activation="relu")
    body = keras.Sequential([convolution, keras.layers.Flatten(), keras.layers.Dense(classes)])
    return ScoringNet((*resolution[::-1], 3), body)


def paper_sgd() -> Any:
    return keras.optimizers.SGD(keras.optimizers.schedules.InverseTimeDecay(1e-3, 1, 1e-6), momentum=0.9)


def epochs_of(net: Net, optimizer: Any, inputs: Floats, labels: Ints, seed: int) -> Iterator[None]:
    """Trains for one more epoch at each turn."""
    step, rng = descent({"tensor": net}, optimizer, smoothing=0.0), np.random.default_rng(seed)
    while True:
        for some in batches(rng.permutation(len(labels)), BATCH):
            step({"tensor": inputs[some]}, labels[some, None], np.full((len(some), 1), 1 / BATCH, np.float32))
        yield


def tensors(corpus: PianoCorpus, moments: Ints, resolution: Resolution, picture_share: float) -> Floats:
    present = {sensor: corpus.has(sensor) for sensor in ("audio", "camera")}
    found = np.empty((len(moments), *resolution[::-1], 3), np.float16)
    for number, moment in enumerate(moments):
        sound, points = (
            corpus.windows(x, moment[None])[0] if present[x][moment] else None for x in ("audio", "camera")
        )
        found[number] = paper_input(sound, points, resolution, picture_share)
    return found


class PaperPianoTrainer(Trainer):
    """Its moments are a selection of the corpus's. The held-out ones are only scored, as the paper's test set was."""

    def __init__(self, corpus: PianoCorpus, classes: list[str], settings: Settings) -> None:
        moments = spread(corpus.has_any, MOST_WINDOWS)
        super().__init__(labels := corpus.label[moments], len(classes), settings)
        self._tensors = tensors(corpus, moments, settings.resolution, settings.picture_share)
        self._held = corpus.held[moments] & np.isin(labels, labels[~corpus.held[moments]])
        outputs = len(classes) if labels.max() == len(classes) - 1 else len(classes) - 1
        self.nets = {JOINT_BRANCH: av_tfn(settings.resolution, outputs)}
        self.inherit(with_classifier=True)

    def fit(self, report: Report) -> None:
        net, used, epochs = self.nets[JOINT_BRANCH], ~self._held, max(1, round(EPOCHS * self.settings.effort))
        training = epochs_of(net, paper_sgd(), self._tensors[used], self.labels[used], self.settings.seed)
        for epoch in range(epochs):
            next(training)
            report("Training", (epoch + 1) / epochs)

    def held(self, name: BranchName) -> tuple[Ints, Ints]:
        return np.flatnonzero(self._held), np.flatnonzero(self._held)

    def described(self, name: BranchName) -> Ints:
        return np.arange(len(self.labels))

    def inputs(self, name: BranchName, moments: Ints) -> Floats:
        return self._tensors[moments].astype(np.float32)
