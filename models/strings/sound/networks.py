"""The three networks that listen to a string player: for pitch, for onsets and for articulation."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from ....recognition.strings.sound.pitch import CANDIDATES, LOWEST_PITCH, PITCH_CUES
from ....recognition.strings.sound.spectrum import BANDS, CUES, HOPS_PER_DECISION, LOWEST_MIDI, PARTIALS, PER_SEMITONE
from ...backend import keras, tf
from ...networks import Earlier, Net

# Where a pitch has partials, and where it has none unless the true pitch is another.
MULTIPLES = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 1 / 3, 1 / 2, 2 / 3, 3 / 2, 5 / 2, 7 / 2)


def dense(units: int) -> Any:
    return keras.layers.Dense(units, "relu")


class PitchNet(Net):
    """One small network, run on the multiples of every candidate, so that what is learnt at one pitch holds at all."""

    input_shape = (PARTIALS,)

    def __init__(self) -> None:
        places = np.arange(CANDIDATES)[:, None] + PER_SEMITONE * (LOWEST_PITCH - LOWEST_MIDI + 12 * np.log2(MULTIPLES))
        self._places = np.where((places >= 0) & (places < PARTIALS - 1), np.rint(places), PARTIALS).astype(np.int32)
        self.layers = [dense(24), dense(8), keras.layers.Dense(1)]
        self.finish()

    def logits(self, inputs: Any, training: bool) -> Any:
        return self.embed(inputs)

    def embed(self, inputs: Any, training: bool = False) -> Any:
        """From amplitudes to the logit of each candidate, against 0 for no pitch."""
        size = tf.sqrt(inputs / (tf.reduce_max(inputs, 1, keepdims=True) + 1e-9))
        around = tf.nn.avg_pool1d(size[..., None], 13, 1, "SAME")[..., 0]
        both = tf.pad(tf.stack([3 * size, size / (around + 0.03) - 1], -1), [(0, 0), (0, 1), (0, 0)])
        x = tf.reshape(tf.gather(both, self._places, axis=1), (-1, CANDIDATES, 2 * len(MULTIPLES)))
        x = self.layers[0](x)
        height = tf.zeros_like(x[..., :1]) + np.linspace(-1, 1, CANDIDATES, dtype=np.float32)[:, None]
        return 4 * self.layers[2](self.layers[1](tf.concat([x, height], -1)))[..., 0] - 4


class CausalNet(Net):
    """`step` is the only description of the network. Training runs it on whole scenes, with time as an axis."""

    streamed = True

    @abstractmethod
    def step(self, row: Any, earlier: Earlier) -> Any: ...

    def whole(self, rows: Any) -> Any:
        """(batch, steps, ...) to (batch, steps, outputs)"""

        def earlier(present: Any, count: int, spacing: int) -> Iterator[Any]:
            for ago in range(count * spacing, 0, -spacing):
                yield tf.pad(present[:, :-ago], [(0, 0), (ago, 0), *[(0, 0)] * (len(present.shape) - 2)])

        return self.step(rows, earlier)

    def embed(self, inputs: Any, training: bool = False) -> Any:
        return self.whole(inputs)[:, -1]


def reshaped(x: Any, axes: int, *shape: int) -> Any:
    """With another shape for its last `axes` axes."""
    return tf.reshape(x, (-1, *x.shape[1:-axes], *shape))


def over_bands(x: Any, first: Any, second: Any, earlier: Earlier) -> Any:
    """(..., BANDS, features) to (..., BANDS / 4, features). All bands share the weights, and so do all instruments."""
    x = first(reshaped(x, 2, BANDS // 2, 2 * x.shape[-1]))
    x = reshaped(x, 2, BANDS // 4, 2 * x.shape[-1])
    return second(tf.concat([*earlier(x, 1, 1), x], -1))


def over_time(x: Any, layers: list[Any], earlier: Earlier) -> Any:
    """Each layer looks twice as far back as the one before."""
    for number, layer in enumerate(layers):
        x += layer(tf.concat([*earlier(x, 2, 2**number), x], -1))
    return x


class OnsetNet(CausalNet):
    """A hop's cues and pitch, to the logits of an onset and of its strength."""

    input_shape = (80, BANDS * CUES + PITCH_CUES)

    def __init__(self) -> None:
        self.layers = [dense(16), dense(20), dense(48), *(dense(48) for _ in range(5)), keras.layers.Dense(2)]
        self.finish()

    def logits(self, inputs: Any, training: bool) -> Any:
        return self.whole(inputs)

    def step(self, row: Any, earlier: Earlier) -> Any:
        first, second, joining, *later, last = self.layers
        cues, pitch = reshaped(row[..., :-PITCH_CUES], 1, BANDS, CUES), row[..., -PITCH_CUES:]
        (before,) = earlier(cues, 1, 1)
        x = over_bands(tf.concat([cues, 4 * (cues - before)], -1), first, second, earlier)
        moves = [tf.tanh(tf.abs(pitch - each)[..., :1]) for each in earlier(pitch, 4, 2)]
        x = joining(tf.concat([tf.reduce_mean(x, -2), tf.reduce_max(x, -2), *moves, pitch[..., 1:]], -1))
        return last(over_time(x, later, earlier))


class ArticulationNet(CausalNet):
    """The cues of four hops, to an embedding of the last 2.5 s."""

    input_shape = (80, BANDS, HOPS_PER_DECISION * CUES)

    def __init__(self, outputs: int) -> None:
        self.layers = [dense(28), dense(40), dense(16), dense(80), *(dense(80) for _ in range(5))]
        self.layers.append(keras.layers.Dense(outputs))
        self.finish()

    def step(self, row: Any, earlier: Earlier) -> Any:
        first, second, placing, joining, *later, _ = self.layers
        x = over_bands(row, first, second, earlier)
        placed = placing(reshaped(x, 2, x.shape[-2] * x.shape[-1]))
        pooled = tf.reduce_mean(x, -2)
        x = over_time(joining(tf.concat([pooled, tf.reduce_max(x, -2), placed], -1)), later, earlier)
        # The mean tone of the last 0.6 s knows more than the trained classes, which helps to teach new ones.
        tone = tf.concat([pooled, placed, reshaped(tf.reduce_mean(reshaped(row[..., 1], 1, 8, 4), -1), 1, 8)], -1)
        for spacing in (1, 4):
            tone = tf.add_n([*earlier(tone, 3, spacing), tone]) / 4
        return tf.concat([x, tone], -1)
