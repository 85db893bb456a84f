"""The fast path's tiny networks: small enough to run in numpy, and fitted on the simulator."""

from functools import cache
from pathlib import Path

from ..perceptron import Layers, layers_of
from ..perceptron import run_layers as run_layers


def weights_path(name: str | Path) -> Path:
    return name if isinstance(name, Path) else Path(__file__).with_name(f"{name}.npz")


@cache
def load_layers(name: str | Path) -> Layers:
    return layers_of(weights_path(name).read_bytes())
