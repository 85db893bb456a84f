"""What the live recipe's networks share: a causal convolutional front end, then an LSTM over the window."""

from typing import Any

from ..backend import keras, tf
from ..networks import Net, normalised

STEP_ROWS = 4


class LiveNet(Net):
    step_rows = STEP_ROWS
    """The rows between two steps of the LSTM."""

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


def over_time(layers: tuple[tuple[int, int, int], ...]) -> Any:
    convolutions = (keras.layers.Conv1D(*sizes, use_bias=False) for sizes in layers)
    return keras.Sequential([layer for each in convolutions for layer in normalised(each)])
