"""One branch of a model, and what it makes of a window."""

from dataclasses import dataclass, field

import numpy as np

from ..streams.samples import Floats
from .head import Head


@dataclass(frozen=True)
class Network:
    graph: bytes
    """Empty if the head reads features that need no network."""
    head: Head
    weights: bytes
    """An `.npz` of the Keras variables in order. Only training reads it."""
    front: bytes = b""
    """A small network, fitted beforehand, whose output the graph was trained on."""


@dataclass(frozen=True, slots=True)
class Opinion:
    logits: Floats
    """One per class, `rest` last."""
    still: bool = False
    familiar: bool = True
    embedding: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def usable(self) -> bool:
        return self.familiar and not self.still
