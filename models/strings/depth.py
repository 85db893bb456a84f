"""The live recipe's network for depth."""

from typing import Any

from ...recognition.strings.depth import BOW, DEPTH_ROW, PICTURE
from ..backend import keras, tf
from ..networks import Earlier, normalised
from .live import STEP_ROWS, LiveNet, over_time

DEPTH_FILTERS = (16, 32, 48, 64)
# Strides in time, of the change between frames and then of the four convolutions.
DEPTH_STRIDES = (1, 2, 2, 1, 1)
BOW_LAYERS = ((32, 6, 2), (48, 4, 2), (64, 4, 1))  # filters, taps, stride
DEPTH_REACH = 24  # the frames that one step sees, of the picture and of the bow alike


class DepthNet(LiveNet):
    """A causal 3D-CNN. Each 3×3×3 convolution is written as a 2D one over three frames stacked as channels.

    A stage is a function of a few frames of the stage before. Training and streaming differ only in where those frames
    come from: slices of the window, or the caches. The quick strokes move less than a pixel, so the bow's speed, as the
    fast path reads it, joins the picture's features through a small front end of its own.
    """

    streamed = quantised = True

    def __init__(self, length: int, classes: int) -> None:
        steps = max(2, (length - DEPTH_REACH) // STEP_ROWS + 1)
        self.input_shape = (DEPTH_REACH + STEP_ROWS * (steps - 1), *DEPTH_ROW)
        blocks = [normalised(keras.layers.Conv2D(size, 3, 2, "same", use_bias=False)) for size in DEPTH_FILTERS]
        blocks[-1] += [keras.layers.Flatten(), keras.layers.Dropout(0.2), *normalised(keras.layers.Dense(96))]
        first, *others = (keras.Sequential(block) for block in blocks)

        def planes(frames: list[Any], training: bool) -> Any:
            # Interleaving pairs of channels pixel by pixel would take as long as the convolution.
            return first(tf.transpose(tf.concat(frames, axis=1), (0, 2, 3, 1)), training=training)

        def stacked(block: Any) -> Any:
            return lambda frames, training: block(tf.concat(frames, axis=-1), training=training)

        self._stages = [(2, _with_change), (3, planes), *((3, stacked(block)) for block in others)]
        self._bow = over_time(BOW_LAYERS)
        super().__init__([first, *others, self._bow], 64, classes, steps)

    def front(self, inputs: Any, training: bool) -> Any:
        # A list, since strided slices of a tensor cost more than the convolutions.
        frames = tf.unstack(inputs[PICTURE], axis=1)
        for (taps, stage), stride in zip(self._stages, DEPTH_STRIDES, strict=True):
            count = (len(frames) - taps) // stride + 1
            outputs = stage([tf.concat(frames[tap::stride][:count], axis=0) for tap in range(taps)], training)
            frames = tf.split(outputs, count)
        return tf.concat([tf.stack(frames, axis=1), self._bow_steps(inputs[BOW], training)], axis=-1)

    def step(self, row: Any, earlier: Earlier) -> Any:
        # Training skips the frames that a stride passes over. Streaming computes them all, so each stage's inputs lie
        # the product of the earlier strides apart.
        picture, spacing = row[PICTURE], 1
        for (taps, stage), stride in zip(self._stages, DEPTH_STRIDES, strict=True):
            picture = stage([*earlier(picture, taps - 1, spacing), picture], False)
            spacing *= stride

        def window(rows: Any, count: int, spacing: int) -> Any:
            return tf.concat([*earlier(rows, count - 1, spacing), rows], axis=1)

        # Gathered four at a time, since every cached tensor costs a call, however small it is.
        readings = window(window(row[:, None][BOW], STEP_ROWS, 1), DEPTH_REACH // STEP_ROWS, STEP_ROWS)
        newest = tf.concat([picture[:, None], self._bow_steps(readings, False)], axis=-1)
        return self._summary(window(newest, self.steps, STEP_ROWS))

    def _bow_steps(self, readings: Any, training: bool) -> Any:
        return self._bow((readings - 0.5) * (8.0, 1.0), training=training)


def _with_change(frames: list[Any], training: bool) -> Any:
    """(batch, 2, height, width): the picture and its change, amplified so that a tremolo's few millimetres show."""
    before, now = frames
    return tf.concat([now[:, None], tf.tanh(6.0 * (now - before))[:, None]], axis=1)
