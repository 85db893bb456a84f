"""Runs a finished model's graphs over a corpus, without TensorFlow."""

import numpy as np

from ...recognition.card import BranchName
from ...recognition.graphs import Graph
from ...recognition.model import Model
from ...recognition.piano.branches import fused_embedding
from ...streams.samples import Floats, Sensor
from .fitted import NEEDS


def embed(model: Model, features: dict[Sensor, Floats]) -> dict[BranchName, Floats]:
    """For each branch of a live model whose sensors have features here."""
    found: dict[BranchName, Floats] = {}
    for name in ("sound", "picture"):
        if name in model.networks and NEEDS[name][0] in features:
            graph = Graph(model.networks[name].graph)
            found[name] = np.array([graph.run(each)[0] for each in features[NEEDS[name][0]]])
    if len(found) == 2:
        found["tensor"] = fused_embedding(found["sound"], found["picture"])
    return found
