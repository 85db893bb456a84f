"""The live recipe's network for the IMU."""

from typing import Any

from .live import STEP_ROWS, LiveNet, over_time

MOTION_LAYERS = ((32, 5, 2), (48, 4, 2), (48, 3, 1))  # filters, taps, stride
MOTION_REACH = 19  # the samples that one step sees


class MotionNet(LiveNet):
    """For the accelerometer or the gyro."""

    def __init__(self, length: int, classes: int) -> None:
        steps = (length - MOTION_REACH) // STEP_ROWS + 1
        self.input_shape, self._used = (length, 8), MOTION_REACH + STEP_ROWS * (steps - 1)
        self._front = over_time(MOTION_LAYERS)
        super().__init__([self._front], 48, classes, steps)

    def front(self, inputs: Any, training: bool) -> Any:
        return self._front(inputs[:, -self._used :], training=training)
