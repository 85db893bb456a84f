"""What all networks have in common, and how they learn."""

import io
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from ..recognition.card import BranchName
from ..streams.samples import Floats
from .backend import keras, tf
from .tracks import Ints

Earlier = Callable[[Any, int, int], Iterable[Any]]
"""Given a tensor, a count and a spacing in rows: that many of its earlier values, the oldest first."""


class Net(ABC):
    """One branch in Keras. `layers` lists everything that has weights, the classifier last."""

    input_shape: tuple[int, ...]
    layers: list[Any]
    has_graph = True
    """False if the core computes its embedding by itself."""
    streamed = False
    """Whether it is exported as `step`, to run one row at a time."""
    quantised = False
    """Whether its exported weights are rounded to bytes, which makes large layers several times faster."""

    @abstractmethod
    def embed(self, inputs: Any, training: bool = False) -> Any:
        """(batch, embedding). The classifier reads as many leading entries as it has rows."""

    def finish(self) -> None:
        """Create the weights, and the compiled form of `embed`."""
        self.logits(tf.zeros((1, *self.input_shape)), False)
        self._compiled = tf.function(self.embed, input_signature=[tf.TensorSpec((None, *self.input_shape))])

    def logits(self, inputs: Any, training: bool) -> Any:
        """(batch, steps, classes): the verdict at each of the moments that training scores, the window's end last."""
        return self.layers[-1](self.embed(inputs, training))[:, None]

    def embeddings(self, inputs: Floats) -> Floats:
        return self._compiled(inputs).numpy()

    def classifier(self, width: int) -> tuple[Floats, Floats]:
        weights, bias = self.layers[-1].get_weights()
        return np.pad(weights, ((0, width - len(weights)), (0, 0))), bias

    def step(self, row: Any, earlier: Earlier) -> Any:
        """The embedding of the window that ends with this row, if the network is streamed."""
        raise NotImplementedError

    @property
    def trainable(self) -> list[Any]:
        return [variable for layer in self.layers for variable in layer.trainable_variables]

    def save(self) -> bytes:
        content = io.BytesIO()
        np.savez(content, *(variable.numpy() for layer in self.layers for variable in layer.weights))
        return content.getvalue()

    def load(self, content: bytes, with_classifier: bool = True) -> None:
        variables = [each for layer in self.layers[: None if with_classifier else -1] for each in layer.weights]
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            for number, variable in enumerate(variables):
                variable.assign(arrays[f"arr_{number}"])


def normalised(convolution: Any) -> list[Any]:
    # Short trainings need running statistics that keep up.
    return [convolution, keras.layers.BatchNormalization(momentum=0.9), keras.layers.ReLU()]


def descent(nets: Mapping[BranchName, Net], optimizer: Any, smoothing: float) -> Callable[..., None]:
    """A compiled training step, taking each branch's inputs, and (batch, steps) labels and weights."""
    variables = [variable for net in nets.values() for variable in net.trainable]
    optimizer.build(variables)

    @tf.function(autograph=False, reduce_retracing=True)
    def step(inputs: dict[BranchName, Floats], labels: Ints, weights: Floats) -> None:
        with tf.GradientTape() as tape:
            losses = []
            for name, net in nets.items():
                logits = net.logits(inputs[name], True)
                wanted = tf.one_hot(labels, logits.shape[-1]) * (1 - smoothing) + smoothing / logits.shape[-1]
                losses.append(tf.reduce_sum(weights * tf.nn.softmax_cross_entropy_with_logits(wanted, logits)))
            loss = tf.add_n(losses)
        optimizer.apply(tape.gradient(loss, variables), variables)

    return step


def rate_share(step: int, steps: int, warming: float) -> float:
    """The share of the peak learning rate. It rises for the first `warming` of the steps, and falls as a cosine."""
    return min((step + 1) / (warming * steps), (1 + np.cos(np.pi * step / steps)) / 2)
