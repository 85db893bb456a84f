"""The weights of the fast path's tiny networks, which are fitted on the simulator."""

from functools import cache
from pathlib import Path

from ...perceptron import Layers, layers_of


def weights_path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.npz")


@cache
def load_layers(name: str) -> Layers:
    return layers_of(weights_path(name).read_bytes())
