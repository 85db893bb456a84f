"""The live recipe's network for the IMU."""

from typing import Any

from ..backend import tf
from .live import LiveNet, over_time

MOTION_LAYERS = ((24, 5, 2), (32, 4, 2), (32, 3, 1))  # filters, taps, stride
MOTION_REACH, MOTION_STRIDE = 19, 4  # the samples that one of their outputs sees, and those between two
RECENT_STEPS = 3


class MotionNet(LiveNet):
    """For the accelerometer or the gyro. It is small, since a wider one learns the players and not the strokes."""

    step_rows = 2 * MOTION_STRIDE

    def __init__(self, length: int, classes: int) -> None:
        outputs = (length - MOTION_REACH) // MOTION_STRIDE + 1
        self.input_shape, self._used = (length, 8), MOTION_REACH + MOTION_STRIDE * (outputs - 1)
        self._front = over_time(MOTION_LAYERS)
        # Pooling three outputs at every second one halves the LSTM's work. The last pool must end with the window.
        self._pool = min(outputs, 3)
        self._skipped = (outputs - self._pool) % 2
        super().__init__([self._front], MOTION_LAYERS[-1][0], classes, (outputs - self._pool) // 2 + 1)

    def front(self, inputs: Any, training: bool) -> Any:
        outputs = self._front(inputs[:, -self._used :], training=training)
        return tf.nn.max_pool1d(outputs[:, self._skipped :], self._pool, 2, "VALID")

    def _summary(self, steps: Any) -> Any:
        """Three equal parts. `Adaptation` reads the first two, which describe the last moment."""
        recent = tf.reduce_mean(steps[:, -RECENT_STEPS:], axis=1)
        return tf.concat([self._lstm(steps)[:, -1], recent, tf.reduce_mean(steps, axis=1)], axis=-1)
