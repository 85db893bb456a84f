"""The fast path's three tiny networks: small enough to run in numpy, and fitted on the simulator."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...streams.samples import Floats

Layers = tuple[tuple[Floats, Floats], ...]


def weights_path(name: str | Path) -> Path:
    return name if isinstance(name, Path) else Path(__file__).with_name(f"{name}.npz")


@cache
def load_layers(name: str | Path) -> Layers:
    with np.load(weights_path(name), allow_pickle=False) as stored:
        arrays = [stored[f"arr_{index}"].astype(np.float32) for index in range(len(stored.files))]
    return tuple(zip(arrays[::2], arrays[1::2], strict=True))


@cache
def _cells(picture: tuple[int, ...], kernel: tuple[int, ...]) -> np.ndarray:
    """Which of the picture's cells each placing of the kernel covers."""
    return sliding_window_view(np.arange(picture[0] * picture[1]).reshape(picture), kernel)[::2, ::2].copy()


def run_layers(layers: Layers, values: Floats) -> Floats:
    """A kernel of four dimensions is a convolution at a stride of 2 without padding; any other is a dense layer."""
    for index, (kernel, bias) in enumerate(layers):
        if index:
            values = np.maximum(values, 0.0)
        if kernel.ndim == 4:
            cells = _cells(values.shape[:2], kernel.shape[:2])
            windows = values.reshape(-1, values.shape[2]).take(cells, axis=0).reshape(-1, kernel[..., 0].size)
            values = (windows @ kernel.reshape(-1, len(bias)) + bias).reshape(*cells.shape[:2], -1)
        else:
            values = values.ravel() @ kernel + bias
    return values
