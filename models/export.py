"""Converts a trained network to a LiteRT graph, and checks that the graph gives Keras's answers."""

import contextlib
import io
import warnings

import numpy as np

from ..recognition.graphs import Graph, StreamedGraph
from ..streams.errors import DownbowError
from ..streams.samples import Floats
from .backend import keras, quiet, tf
from .bowing.networks import Net

TOLERANCE = 2e-3


def export(net: Net, examples: Floats) -> bytes:
    """`examples` are network inputs on which to compare."""
    function, shapes = net.runtime_form()
    with quiet(), contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        constants = [(each, each.numpy()) for layer in net.layers for each in layer.weights]

        def frozen(*inputs: object) -> dict[str, object]:
            with keras.StatelessScope(state_mapping=constants):
                return {f"out{number}": output for number, output in enumerate(function(list(inputs)))}

        holder = tf.Module()
        holder.run = tf.function(frozen, autograph=False)
        specs = [tf.TensorSpec((1, *shape), name=f"in{number}") for number, shape in enumerate(shapes)]
        concrete = holder.run.get_concrete_function(*specs)
        content = tf.lite.TFLiteConverter.from_concrete_functions([concrete], holder).convert()
        exported = np.array([run_exported(content, net.spacings, example) for example in examples])
    if not np.allclose(exported, net.embeddings(examples), rtol=TOLERANCE, atol=TOLERANCE):
        raise DownbowError(
            "The exported network does not give the trained one's answers, so no model was written. "
            'Install the tested versions: pip install -c constraints.txt ".[train]"'
        )
    return content


def run_exported(content: bytes, spacings: tuple[int, ...] | None, window: Floats) -> Floats:
    """The embedding of one window; a streamed graph is given it frame by frame."""
    if spacings is None:
        return Graph(content).run(window)[0]
    graph = StreamedGraph(content, spacings)
    graph.begin(window[0])
    return [graph.step(frame) for frame in window][-1]
