"""Networks that are small enough to run in numpy."""

import io

import numpy as np

from ..streams.samples import Floats

Layers = tuple[tuple[Floats, Floats], ...]


def layers_of(stored: bytes) -> Layers:
    """From an `.npz` that holds each layer's kernel and then its bias."""
    with np.load(io.BytesIO(stored), allow_pickle=False) as content:
        arrays = [array.astype(np.float32) for array in content.values()]
    return tuple(zip(arrays[::2], arrays[1::2], strict=True))


def run_layers(layers: Layers, values: Floats) -> Floats:
    """Dense layers over the last axis, with a rectifier between each and the next."""
    for index, (kernel, bias) in enumerate(layers):
        values = (np.maximum(values, 0.0) if index else values).dot(kernel) + bias
    return values
