"""Converts a trained network to a LiteRT graph, and checks that the graph gives Keras's answers."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..recognition.graphs import Graph, StreamedGraph, cached_input
from ..streams.errors import DownbowError
from ..streams.quiet import quiet
from ..streams.samples import Floats
from .backend import keras, tf
from .networks import Net

TOLERANCE = 2e-3
# Rounding to bytes moves an embedding by 1 to 3% of its length, and a faulty conversion by about all of it.
QUANTISED_TOLERANCE = 0.15

Shapes = Mapping[str, tuple[int, ...]]


def export(net: Net, examples: Floats) -> bytes:
    """`examples` are network inputs on which to compare."""
    if net.streamed:
        content = convert(*_streamed_form(net), net.layers, net.quantised)
    else:
        content = convert(lambda x: [net.embed(x["in0"])], {"in0": net.input_shape}, net.layers, net.quantised)
    exported = np.array([run_exported(content, net.streamed, example) for example in examples])
    wanted = net.embeddings(examples)
    if net.quantised:
        agrees = np.linalg.norm(exported - wanted) <= QUANTISED_TOLERANCE * np.linalg.norm(wanted)
    else:
        agrees = np.allclose(exported, wanted, rtol=TOLERANCE, atol=TOLERANCE)
    if not agrees:
        raise DownbowError(
            "The exported network does not give the trained one's answers, so no model was written. "
            'Install the tested versions: pip install -c constraints.txt ".[train]"'
        )
    return content


def convert(
    function: Callable[[dict[str, Any]], Sequence[Any]], shapes: Shapes, layers: Sequence[Any], quantised: bool
) -> bytes:
    """`function` takes the tensors that `shapes` names, each a batch of one, and uses the weights of `layers`."""
    with quiet(), contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        constants = [(each, each.numpy()) for layer in layers for each in layer.weights]

        def frozen(*inputs: object) -> dict[str, object]:
            with keras.StatelessScope(state_mapping=constants):
                outputs = function(dict(zip(shapes, inputs, strict=True)))
            return {f"out{number}": output for number, output in enumerate(outputs)}

        holder = tf.Module()
        holder.run = tf.function(frozen, autograph=False)
        specs = [tf.TensorSpec((1, *shape), name=name) for name, shape in shapes.items()]
        converter = tf.lite.TFLiteConverter.from_concrete_functions([holder.run.get_concrete_function(*specs)], holder)
        if quantised:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        return converter.convert()


def _streamed_form(net: Net) -> tuple[Callable[[dict[str, Any]], list[Any]], Shapes]:
    """One step of the network. A first run, on zeros, finds out what it asks to have cached."""
    shapes = {"in0": net.input_shape[1:]}

    def step(inputs: dict[str, Any]) -> list[Any]:
        presents = []

        def earlier(present: Any, count: int, spacing: int) -> Iterator[Any]:
            presents.append(present)
            for ago in range(count * spacing, 0, -spacing):
                name = cached_input(len(presents), ago)
                shapes[name] = tuple(present.shape[1:])
                yield inputs.get(name, present)

        return [net.step(inputs["in0"], earlier), *presents]

    step({"in0": tf.zeros((1, *shapes["in0"]))})
    return step, shapes


def run_exported(content: bytes, streamed: bool, window: Floats) -> Floats:
    """The embedding of one window; a streamed graph is given it frame by frame."""
    if not streamed:
        return Graph(content).run(window)[0]
    graph = StreamedGraph(content)
    graph.begin(window[0])
    return [graph.step(frame) for frame in window][-1]
