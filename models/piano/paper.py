"""The piano paper's CNN, and its training."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...recognition.card import BranchName
from ...recognition.head import fit_head
from ...recognition.model import Network
from ...recognition.piano.branches import paper_input
from ...recognition.piano.tensor import Resolution
from ...streams.samples import Floats
from ..backend import keras, tf
from ..bowing.networks import Net
from ..bowing.trainer import descent
from ..export import export
from ..moments import spread
from ..settings import Report
from ..tracks import Ints
from .corpus import Corpus, batches
from .fitted import NEVER, Fitted
from .settings import PianoSettings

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


def tensors(corpus: Corpus, moments: Ints, resolution: Resolution, picture_share: float) -> Floats:
    present = {sensor: corpus.has(sensor) for sensor in ("audio", "camera")}
    found = np.empty((len(moments), *resolution[::-1], 3), np.float16)
    for number, moment in enumerate(moments):
        sound, points = (
            corpus.windows(x, moment[None])[0] if present[x][moment] else None for x in ("audio", "camera")
        )
        found[number] = paper_input(sound, points, resolution, picture_share)
    return found


def train_paper(
    corpus: Corpus, classes: list[str], settings: PianoSettings, report: Report
) -> dict[BranchName, Fitted]:
    """The held-out windows are only scored, as the paper's test set was."""
    keras.utils.set_random_seed(settings.seed)
    report("Making tensors", 0.0)
    moments = spread(corpus.has("audio") | corpus.has("camera"), MOST_WINDOWS)
    inputs, labels = tensors(corpus, moments, settings.resolution, settings.picture_share), corpus.label[moments]
    held = corpus.held[moments] & np.isin(labels, labels[~corpus.held[moments]])
    net = av_tfn(settings.resolution, len(classes) - (labels.max() < len(classes) - 1))
    if settings.start_from and "tensor" in settings.start_from.networks:
        net.load(settings.start_from.networks["tensor"].weights)
    epochs = max(1, round(EPOCHS * settings.effort))
    training = epochs_of(net, paper_sgd(), inputs[~held], labels[~held], settings.seed)
    for epoch in range(epochs):
        next(training)
        report("Training", 0.97 * (epoch + 1) / epochs)
    scores = net.scores(inputs)
    bias = np.where(np.arange(len(classes)) < scores.shape[1], 0.0, NEVER)
    head = fit_head(np.eye(scores.shape[1], len(classes)), bias, scores, labels)
    network = Network(export(net, inputs[[0, -1]].astype(np.float32)), head, net.save())
    return {"tensor": Fitted(network, head.logits(scores[held]), labels[held])}
