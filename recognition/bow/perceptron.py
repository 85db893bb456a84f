"""The fast path's tiny networks: small enough to run in numpy, and fitted on the simulator."""

from functools import cache
from pathlib import Path

import numpy as np

from ...streams.samples import Floats

Layers = tuple[tuple[Floats, Floats], ...]


def weights_path(name: str | Path) -> Path:
    return name if isinstance(name, Path) else Path(__file__).with_name(f"{name}.npz")


@cache
def load_layers(name: str | Path) -> Layers:
    with np.load(weights_path(name), allow_pickle=False) as stored:
        arrays = [stored[f"arr_{index}"].astype(np.float32) for index in range(len(stored.files))]
    return tuple(zip(arrays[::2], arrays[1::2], strict=True))


def run_layers(layers: Layers, values: Floats) -> Floats:
    """Dense layers over the last axis, with a rectifier between each and the next."""
    for index, (kernel, bias) in enumerate(layers):
        values = (np.maximum(values, 0.0) if index else values).dot(kernel) + bias
    return values
