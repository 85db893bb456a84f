"""Runs a finished model's graphs on many inputs, without TensorFlow."""

from collections.abc import Mapping

import numpy as np

from ..recognition.card import JOINT_BRANCH, BranchName
from ..recognition.graphs import Graph
from ..recognition.model import Model
from ..recognition.piano.front_ends import fused_embedding
from ..streams.samples import Floats


def embed(model: Model, inputs: Mapping[BranchName, Floats]) -> dict[BranchName, Floats]:
    """For each branch of a live model that has inputs here and reads a whole window at once."""
    graphs = {name: Graph(network.graph) for name, network in model.networks.items() if name in inputs}
    found = {name: np.array([graph.run(each)[0] for each in inputs[name]]) for name, graph in graphs.items()}
    if JOINT_BRANCH in model.networks and len(found) == 2:
        found[JOINT_BRANCH] = fused_embedding(*found.values())
    return found
