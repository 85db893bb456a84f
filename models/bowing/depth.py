"""The live recipe's network for depth."""

from typing import Any

import numpy as np

from ...recognition.branches import DEPTH_SPACINGS, DEPTH_STRIDES
from ...recognition.features import BOW, DEPTH_ROW, PICTURE
from ..backend import keras, tf
from .live import STEP_ROWS, LiveNet, over_time
from .networks import normalised

DEPTH_FILTERS = (16, 32, 48, 64)
BOW_LAYERS = ((32, 6, 2), (48, 4, 2), (64, 4, 1))
DEPTH_REACH = 24  # the frames that one step sees, of the picture and of the bow alike


class DepthNet(LiveNet):
    """A causal 3D-CNN. Each 3×3×3 convolution is written as a 2D one over three frames stacked as channels.

    A stage is a function of a few frames of the stage before. Training and streaming differ only in where those frames
    come from: slices of the window, or the caches. The quick strokes move less than a pixel, so the bow's speed, as the
    fast path reads it, joins the picture's features through a small front end of its own.
    """

    spacings = DEPTH_SPACINGS

    def __init__(self, length: int, classes: int) -> None:
        steps = max(2, (length - DEPTH_REACH) // STEP_ROWS + 1)
        self.input_shape = (DEPTH_REACH + STEP_ROWS * (steps - 1), *DEPTH_ROW)
        blocks = [normalised(keras.layers.Conv2D(size, 3, 2, "same", use_bias=False)) for size in DEPTH_FILTERS]
        blocks[-1] += [keras.layers.Flatten(), keras.layers.Dropout(0.2), *normalised(keras.layers.Dense(96))]
        convolutions = [keras.Sequential(block) for block in blocks]

        def stacked(block: Any) -> Any:
            return lambda frames, training: block(tf.concat(frames, axis=-1), training=training)

        self._stages = [(2, _with_change), *((3, stacked(block)) for block in convolutions)]
        self._bow = over_time(BOW_LAYERS)
        super().__init__([*convolutions, self._bow], 64, classes, steps)

    def front(self, inputs: Any, training: bool) -> Any:
        # A list, since strided slices of a tensor cost more than the convolutions.
        frames = tf.unstack(inputs[PICTURE], axis=1)
        for (taps, stage), stride in zip(self._stages, DEPTH_STRIDES, strict=True):
            count = (len(frames) - taps) // stride + 1
            outputs = stage([tf.concat(frames[tap::stride][:count], axis=0) for tap in range(taps)], training)
            frames = tf.split(outputs, count)
        return tf.concat([tf.stack(frames, axis=1), self._bow_steps(inputs[BOW], training)], axis=-1)

    def _bow_steps(self, readings: Any, training: bool) -> Any:
        return self._bow((readings - 0.5) * (8.0, 1.0), training=training)

    def runtime_form(self) -> tuple[Any, list[tuple[int, ...]]]:
        def step(inputs: list[Any]) -> list[Any]:
            row, *pictures, readings, steps = inputs
            presents = [row[PICTURE]]
            for (_, stage), past in zip(self._stages, pictures, strict=True):
                presents.append(stage([*tf.unstack(past, axis=1), presents[-1]], False))
            bow = self._bow_steps(tf.concat([readings, row[BOW][:, None]], axis=1), False)
            newest = tf.concat([presents.pop(), bow[:, 0]], axis=-1)
            return [self._summary(tf.concat([steps, newest[:, None]], axis=1)), *presents, row[BOW], newest]

        present, shapes = np.zeros((1, *DEPTH_ROW), np.float32)[PICTURE], [DEPTH_ROW]
        for taps, stage in self._stages:
            shapes.append((taps - 1, *present.shape[1:]))
            present = stage([present] * taps, False)
        return step, [*shapes, (DEPTH_REACH - 1, 2), (self.steps - 1, present.shape[-1] + BOW_LAYERS[-1][0])]


def _with_change(frames: list[Any], training: bool) -> Any:
    """The picture beside its change, amplified so that a tremolo's few millimetres show."""
    before, now = frames
    return tf.stack([now, tf.tanh(6.0 * (now - before))], axis=-1)
