"""Runs exported networks in LiteRT."""

import re
from collections import deque
from contextlib import nullcontext

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from ..streams.quiet import without_lines
from ..streams.samples import Floats

CACHED_INPUT = re.compile(r"out(\d+)_ago(\d+)")


def cached_input(output: int, ago: int) -> str:
    """The name of an input that takes what this output gave `ago` steps before."""
    return f"out{output}_ago{ago}"


class Graph:
    """A network from one window to its embedding. Tensors are numbered: input `in0`, output `out0`."""

    _greeted = False
    """LiteRT prints a greeting with its first graph. It has no setting that turns this off."""

    def __init__(self, content: bytes) -> None:
        with nullcontext() if Graph._greeted else without_lines(b"XNNPACK delegate for CPU"):
            Graph._greeted = True
            self._interpreter = Interpreter(model_content=content, num_threads=1)
            runner = self._interpreter.get_signature_runner()
            inputs, outputs = runner.get_input_details(), runner.get_output_details()
            del runner  # it holds on to the tensors, which would forbid allocating them
            self._interpreter.allocate_tensors()
        self._named = {name: int(tensor["index"]) for name, tensor in inputs.items()}
        self._inputs = [self._named[f"in{number}"] for number in range(sum(name[:2] == "in" for name in inputs))]
        self._outputs = [int(outputs[f"out{number}"]["index"]) for number in range(len(outputs))]
        self.input_shape = tuple(inputs["in0"]["shape"][1:])

    def run(self, *inputs: Floats) -> list[Floats]:
        """Inputs and outputs have no batch axis."""
        return [output[0] for output in self.run_batch(*[value[None] for value in inputs])]

    def run_batch(self, *inputs: Floats) -> list[Floats]:
        """Inputs and outputs are batches of one, which spares a caller who feeds outputs back in."""
        interpreter = self._interpreter
        for index, value in zip(self._inputs, inputs, strict=True):
            interpreter.set_tensor(index, value)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in self._outputs]


class StreamedGraph(Graph):
    """A causal network run one frame at a time, with each layer's earlier inputs cached.

    Input 0 is the frame and output 0 the embedding. The other outputs are what to cache, in the order of the layers,
    and the other inputs say by their names which of them they want back, and when.
    """

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        names = ((index, CACHED_INPUT.fullmatch(name)) for name, index in self._named.items())
        wanted = [(index, int(name[1]), int(name[2])) for index, name in names if name]
        self._caches: list[deque[Floats]] = [
            deque(maxlen=max(ago for _, output, ago in wanted if output == number))
            for number in range(1, len(self._outputs))
        ]
        self.embedding: Floats = np.empty(0)
        """That of the latest step."""
        self._cached_inputs = [(index, self._caches[output - 1], -ago) for index, output, ago in wanted]

    def begin(self, frame: Floats) -> None:
        """Fill the caches as if this frame had always been in view. Each pass settles one more layer."""
        for index, _, _ in self._cached_inputs:
            self._interpreter.tensor(index)().fill(0.0)
        presents = self.run_batch(frame.astype(np.float32)[None])[1:]
        for _ in self._caches:
            for cache, present in zip(self._caches, presents, strict=True):
                cache.extend([present] * (cache.maxlen or 0))
            presents = self._run(frame)[1:]

    def step(self, frame: Floats) -> Floats:
        embedding, *presents = self._run(frame)
        for cache, present in zip(self._caches, presents, strict=True):
            cache.append(present)
        self.embedding = embedding[0]
        return self.embedding

    def _run(self, frame: Floats) -> list[Floats]:
        for index, cache, place in self._cached_inputs:
            self._interpreter.set_tensor(index, cache[place])
        return self.run_batch(frame.astype(np.float32, copy=False)[None])
