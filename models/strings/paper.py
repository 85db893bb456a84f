"""The violin paper's networks."""

from typing import Any

from ...recognition.strings.depth import PAPER_FRAMES, PAPER_PIXELS
from ...recognition.strings.imu import PAPER_INTERVALS
from ..backend import keras
from ..networks import Net, normalised


class PaperNet(Net):
    def __init__(self, input_shape: tuple[int, ...], body: list[Any], classes: int) -> None:
        self.input_shape = input_shape
        self.layers = [keras.Sequential(body), keras.layers.Dense(classes)]
        self.finish()

    def embed(self, inputs: Any, training: bool = False) -> Any:
        return self.layers[0](inputs, training=training)


def statistics_lstm(classes: int) -> Net:
    lstms = [keras.layers.LSTM(16, return_sequences=True, unroll=True), keras.layers.LSTM(8, unroll=True)]
    return PaperNet((PAPER_INTERVALS, 9), [lstms[0], keras.layers.Dropout(0.5), lstms[1]], classes)


def depth_cnn(classes: int) -> Net:
    shape = (PAPER_FRAMES, PAPER_PIXELS, PAPER_PIXELS)
    body = [keras.layers.Reshape((*shape, 1))]
    for filters in (16, 32, 64, 128):
        body += [*normalised(keras.layers.Conv3D(filters, 3, padding="same")), _Halve()]
    return PaperNet(shape, [*body, keras.layers.GlobalAveragePooling3D()], classes)


class _Halve(keras.layers.Layer):
    """2×2×2 max pooling, as pooling in space and then in time, because LiteRT has no 3D pooling."""

    def call(self, clip: Any) -> Any:
        _, frames, height, width, channels = clip.shape
        flat = keras.ops.max_pool(keras.ops.reshape(clip, (-1, height, width, channels)), 2)
        lines = keras.ops.max_pool(keras.ops.reshape(flat, (-1, frames, height * width // 4, channels)), (2, 1))
        return keras.ops.reshape(lines, (-1, frames // 2, height // 2, width // 2, channels))
