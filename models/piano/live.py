"""The live recipe's networks: one for the notes, one for the skeleton, and the tensor that fuses them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...recognition.card import BranchName
from ...recognition.piano.classes import groupings, only_visible
from ...recognition.piano.front_ends import CROSSED
from ...recognition.piano.picture import PICTURE_FEATURES, PICTURE_RATE_HZ
from ...recognition.piano.sound import NOTE_FEATURES, NOTES, WINDOW_FEATURES
from ...streams.samples import Floats
from ..backend import keras, tf
from ..networks import Net, normalised

EMBEDDING = 64


class TiedNet(Net):
    """A class's score adds one for its technique to one for its posture, so all five strained classes teach strain."""

    def __init__(self, body: list[Any], classes: Sequence[str], postures: bool = True) -> None:
        found = groupings(classes)
        shares = [found["technique"].members, *[found["posture"].members, np.eye(len(classes))] * postures]
        self._tying = np.hstack(shares).T.astype(np.float32)
        self._dropout = keras.layers.Dropout(0.1)
        self.layers = [*body, keras.layers.Dense(len(self._tying))]
        self.finish()

    def scores(self, embedding: Any, training: bool) -> Any:
        return (self.layers[-1](self._dropout(embedding, training=training)) @ self._tying)[:, None]

    def logits(self, inputs: Any, training: bool) -> Any:
        return self.scores(self.embed(inputs, training), training)

    def classifier(self, width: int) -> tuple[Floats, Floats]:
        weights, bias = super().classifier(width)
        return weights @ self._tying, bias @ self._tying


def _dense(*widths: int) -> Any:
    return keras.Sequential([layer for width in widths for layer in normalised(keras.layers.Dense(width))])


class SoundNet(TiedNet):
    """Reads each note among its neighbours, then pools the notes, each counting as much as it is sure."""

    input_shape = (NOTES + 1, NOTE_FEATURES)

    def __init__(self, classes: Sequence[str]) -> None:
        each_note = keras.Sequential([keras.layers.Dense(width, "relu") for width in (96, 64)])
        body = [each_note, keras.layers.Dense(64, "sigmoid"), _dense(24), _dense(96, EMBEDDING)]
        super().__init__(body, classes, postures=not only_visible(classes))

    def embed(self, inputs: Any, training: bool = False) -> Any:
        each_note, attention, whole, summary = self.layers[:4]
        notes, sure = each_note(inputs[:, :NOTES]), inputs[:, :NOTES, :1]
        weights = sure * attention(notes)
        mean = tf.reduce_sum(weights * notes, axis=1) / (tf.reduce_sum(weights, axis=1) + 0.3)
        pooled = [
            mean,
            tf.reduce_max(sure * notes, axis=1),
            whole(inputs[:, NOTES, :WINDOW_FEATURES], training=training),
        ]
        return summary(tf.concat(pooled, axis=-1), training=training)


class PictureNet(TiedNet):
    """Convolutions over time, pooled over the whole window and over its later half."""

    def __init__(self, classes: Sequence[str], window_s: float) -> None:
        self.input_shape = (round(window_s * PICTURE_RATE_HZ), PICTURE_FEATURES)
        sizes = ((64, 4, 2), (64, 3, 1), (64, 3, 1))
        front = [layer for each in sizes for layer in normalised(keras.layers.Conv1D(*each, use_bias=False))]
        super().__init__([keras.Sequential(front), _dense(32), _dense(EMBEDDING)], classes)

    def embed(self, inputs: Any, training: bool = False) -> Any:
        front, bearing, summary = self.layers[:3]
        steps = front(inputs, training=training)
        later = [tf.reduce_mean(each[:, each.shape[1] // 2 :], axis=1) for each in (steps, inputs)]
        pooled = [tf.reduce_max(steps, axis=1), later[0], bearing(later[1], training=training)]
        return summary(tf.concat(pooled, axis=-1), training=training)


class TensorNet(TiedNet):
    """The head over `fused_embedding`, which the daemon computes for itself."""

    has_graph = False
    input_shape = (2 * EMBEDDING,)

    def embed(self, inputs: Any, training: bool = False) -> Any:
        crossed = inputs[:, :CROSSED, None] * inputs[:, None, EMBEDDING : EMBEDDING + CROSSED]
        return tf.concat([inputs, tf.reshape(crossed, (-1, CROSSED**2))], axis=-1)


class Ensemble(Net):
    """The branches as one network, so that they are trained together. Each is one of the steps that are scored."""

    def __init__(self, nets: dict[BranchName, TiedNet]) -> None:
        self._nets, self.layers = nets, [layer for net in nets.values() for layer in net.layers]

    def embed(self, inputs: Any, training: bool = False) -> Any:
        found = [self._nets[name].embed(inputs[name], training) for name in self._nets if name != "tensor"]
        return [*found, self._nets["tensor"].embed(tf.concat(found, axis=-1))] if "tensor" in self._nets else found

    def logits(self, inputs: Any, training: bool) -> Any:
        pairs = zip(self._nets.values(), self.embed(inputs, training), strict=True)
        return tf.concat([net.scores(embedding, training) for net, embedding in pairs], axis=1)
