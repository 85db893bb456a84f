"""The live recipe's networks: a causal convolutional front end, then an LSTM over the window."""

from typing import Any

import numpy as np

from ...recognition.branches import DEPTH_SPACINGS, DEPTH_STRIDES
from ...recognition.player import PICTURE_PIXELS
from ..backend import keras, tf
from .networks import Net, normalised

STEP_ROWS = 4  # both front ends give one step for every four rows
MOTION_LAYERS = ((32, 5, 2), (48, 4, 2), (48, 3, 1))  # filters, taps, stride
MOTION_REACH = 19  # the samples that one step sees
DEPTH_FILTERS = (16, 32, 48, 64)
DEPTH_REACH = 24


class LiveNet(Net):
    def __init__(self, front: list[Any], units: int, classes: int, steps: int) -> None:
        self.steps = steps
        self._lstm = keras.layers.LSTM(units, return_sequences=True, unroll=True)
        self._dropout = keras.layers.Dropout(0.2)
        self.layers = [*front, self._lstm, keras.layers.Dense(classes)]
        self.finish()

    def front(self, inputs: Any, training: bool) -> Any:
        """(batch, steps, features)"""
        raise NotImplementedError

    def logits(self, inputs: Any, training: bool) -> Any:
        return self.layers[-1](self._dropout(self._lstm(self.front(inputs, training)), training=training))

    def embed(self, inputs: Any, training: bool = False) -> Any:
        return self._summary(self.front(inputs, training))

    def _summary(self, steps: Any) -> Any:
        # The front end's mean knows more than the trained classes, which helps to learn new ones and to notice junk.
        return tf.concat([self._lstm(steps)[:, -1], tf.reduce_mean(steps, axis=1)], axis=-1)


class MotionNet(LiveNet):
    """For the accelerometer or the gyro."""

    def __init__(self, length: int, classes: int) -> None:
        steps = (length - MOTION_REACH) // STEP_ROWS + 1
        self.input_shape, self._used = (length, 8), MOTION_REACH + STEP_ROWS * (steps - 1)
        convolutions = (keras.layers.Conv1D(*sizes, use_bias=False) for sizes in MOTION_LAYERS)
        self._front = keras.Sequential([layer for each in convolutions for layer in normalised(each)])
        super().__init__([self._front], 48, classes, steps)

    def front(self, inputs: Any, training: bool) -> Any:
        return self._front(inputs[:, -self._used :], training=training)


class DepthNet(LiveNet):
    """A causal 3D-CNN. Each 3×3×3 convolution is written as a 2D one over three frames stacked as channels.

    A stage is a function of a few frames of the stage before. Training and streaming differ only in where those frames
    come from: slices of the window, or the caches.
    """

    spacings = DEPTH_SPACINGS

    def __init__(self, length: int, classes: int) -> None:
        steps = max(2, (length - DEPTH_REACH) // STEP_ROWS + 1)
        self.input_shape = (DEPTH_REACH + STEP_ROWS * (steps - 1), PICTURE_PIXELS, PICTURE_PIXELS)
        blocks = [normalised(keras.layers.Conv2D(size, 3, 2, "same", use_bias=False)) for size in DEPTH_FILTERS]
        blocks[-1] += [keras.layers.Flatten(), keras.layers.Dropout(0.2), *normalised(keras.layers.Dense(96))]
        convolutions = [keras.Sequential(block) for block in blocks]

        def stacked(block: Any) -> Any:
            return lambda frames, training: block(tf.concat(frames, axis=-1), training=training)

        self._stages = [(2, _with_change), *((3, stacked(block)) for block in convolutions)]
        super().__init__(convolutions, 64, classes, steps)

    def front(self, inputs: Any, training: bool) -> Any:
        frames = tf.unstack(inputs, axis=1)  # a list, since strided slices of a tensor cost more than the convolutions
        for (taps, stage), stride in zip(self._stages, DEPTH_STRIDES, strict=True):
            count = (len(frames) - taps) // stride + 1
            outputs = stage([tf.concat(frames[tap::stride][:count], axis=0) for tap in range(taps)], training)
            frames = tf.split(outputs, count)
        return tf.stack(frames, axis=1)

    def runtime_form(self) -> tuple[Any, list[tuple[int, ...]]]:
        def step(inputs: list[Any]) -> list[Any]:
            presents = [inputs[0]]
            for (_, stage), past in zip(self._stages, inputs[1:], strict=False):
                presents.append(stage([*tf.unstack(past, axis=1), presents[-1]], False))
            return [self._summary(tf.concat([inputs[-1], presents[-1][:, None]], axis=1)), *presents]

        present, shapes = np.zeros((1, *self.input_shape[1:]), np.float32), [self.input_shape[1:]]
        for taps, stage in self._stages:
            shapes.append((taps - 1, *present.shape[1:]))
            present = stage([present] * taps, False)
        return step, [*shapes, (self.steps - 1, *present.shape[1:])]


def _with_change(frames: list[Any], training: bool) -> Any:
    """The picture beside its change, amplified so that a tremolo's few millimetres show."""
    before, now = frames
    return tf.stack([now, tf.tanh(6.0 * (now - before))], axis=-1)
