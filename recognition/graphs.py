"""Runs exported networks in LiteRT."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from ..streams.ring import Ring
from ..streams.samples import Floats


class Graph:
    """A network from one window to its embedding. Tensors are numbered: input `in0`, output `out0`."""

    def __init__(self, content: bytes) -> None:
        self._interpreter = Interpreter(model_content=content, num_threads=1)
        runner = self._interpreter.get_signature_runner()
        inputs, outputs = runner.get_input_details(), runner.get_output_details()
        self._inputs = [inputs[f"in{number}"] for number in range(len(inputs))]
        self._outputs = [outputs[f"out{number}"] for number in range(len(outputs))]
        del runner  # it holds on to the tensors, which would forbid allocating them
        self._interpreter.allocate_tensors()
        self.input_shape = tuple(self._inputs[0]["shape"][1:])

    def run(self, *inputs: Floats) -> list[Floats]:
        """Inputs and outputs have no batch axis."""
        for tensor, value in zip(self._inputs, inputs, strict=True):
            self._interpreter.set_tensor(tensor["index"], value[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(tensor["index"])[0] for tensor in self._outputs]


class StreamedGraph(Graph):
    """A causal network run one frame at a time, with each layer's earlier inputs cached.

    Input 0 is the frame and output 0 the embedding. For each layer k, input k takes that layer's earlier inputs,
    `spacings[k - 1]` frames apart, and output k gives its present one.
    """

    def __init__(self, content: bytes, spacings: tuple[int, ...]) -> None:
        super().__init__(content)
        shapes = [tuple(tensor["shape"][1:]) for tensor in self._inputs[1:]]
        self._caches = [(Ring(shape[0] * step, shape[1:]), step) for shape, step in zip(shapes, spacings, strict=True)]

    def _run(self, frame: Floats) -> list[Floats]:
        return self.run(frame.astype(np.float32, copy=False), *(ring.window()[::step] for ring, step in self._caches))

    def begin(self, frame: Floats) -> None:
        """Fill the caches as if this frame had always been in view. Each pass settles one more layer."""
        for _ in self._caches:
            for (ring, _), present in zip(self._caches, self._run(frame)[1:], strict=True):
                ring.fill(present)

    def step(self, frame: Floats) -> Floats:
        embedding, *presents = self._run(frame)
        for (ring, _), present in zip(self._caches, presents, strict=True):
            ring.push(present)
        return embedding
