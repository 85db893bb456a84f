"""Holds each sensor's recent rows and asks its networks for an opinion."""

import numpy as np

from ..streams.errors import DownbowError
from ..streams.ring import Ring
from ..streams.samples import Floats, Sensor
from .card import SENSOR_OF, BranchName, window_rows
from .depth_rows import DEPTH_ROW
from .features import PAPER_PIXELS, coarse, is_noise, movement, network_inputs
from .fusion import Opinion
from .graphs import Graph, StreamedGraph
from .model import Model, Network

# The paper's 3D-CNN takes longer than a frame lasts, so it is asked only this often, in frames.
PAPER_DEPTH_EVERY = 7
# A window changes slowly, so while it moves and is familiar that is checked again only after this many opinions.
TRUSTED_FOR = 4


class Branches:
    """The networks that one sensor feeds. Before its first row, the player is taken to have been still."""

    def __init__(self, model: Model, sensor: Sensor, row_shape: tuple[int, ...]) -> None:
        self._card = model.card
        self._sensor: Sensor = sensor
        self._networks: dict[BranchName, Network] = {
            name: each for name, each in model.networks.items() if SENSOR_OF[name] == sensor
        }
        self._length = window_rows(model.card.window_s, sensor)
        self._coarse = Ring(self._length, coarse(np.zeros(row_shape), sensor).shape)
        self._opinions: dict[BranchName, Opinion] = {}
        self._unseen_rows = self._trusted = 0
        self._ask_every = 1

    def push(self, rows: list[Floats], begins: bool) -> None:
        if begins:
            before = before_start(rows[0], self._sensor)
            self._coarse.fill(coarse(before, self._sensor))
            self._begin(before)
            self._unseen_rows, self._trusted = self._ask_every, 0
        for row in rows:
            self._coarse.push(coarse(row, self._sensor))
            self._add(row)
        self._unseen_rows += len(rows)

    def opinions(self) -> dict[BranchName, Opinion]:
        if self._unseen_rows >= self._ask_every:
            self._unseen_rows, self._trusted = 0, self._trusted - 1
            trusted = self._trusted > 0
            still = not trusted and self._is_still()
            noise = not trusted and self._sensor == "imu" and is_noise(self._coarse.window())
            self._opinions = {}
            for name, embedding in self.embeddings().items():
                head = self._networks[name].head
                familiar = trusted or (not noise and bool(head.strangeness(embedding) <= 1))
                self._opinions[name] = Opinion(head.logits(embedding), still, familiar, embedding)
            if not trusted and not still and all(each.familiar for each in self._opinions.values()):
                self._trusted = TRUSTED_FOR
        return self._opinions

    def _is_still(self) -> bool:
        return bool(movement(self._coarse.window(), self._sensor) < self._card.still_below[self._sensor])

    def embeddings(self) -> dict[BranchName, Floats]:
        raise NotImplementedError

    def _begin(self, row: Floats) -> None:
        raise NotImplementedError

    def _add(self, row: Floats) -> None:
        raise NotImplementedError


class WindowBranches(Branches):
    """Networks that read their whole window each time."""

    def __init__(self, model: Model, sensor: Sensor, row_shape: tuple[int, ...]) -> None:
        super().__init__(model, sensor, row_shape)
        self._ring = Ring(self._length, row_shape)
        self._graphs: dict[BranchName, Graph] = {name: Graph(network.graph) for name, network in self._networks.items()}
        self._ask_every = PAPER_DEPTH_EVERY if sensor == "depth" else 1
        inputs = self._inputs()
        if any(graph.input_shape != inputs[name].shape for name, graph in self._graphs.items()):
            raise DownbowError(
                "The model's networks do not fit the window_s or recipe in its card.json. "
                "Undo any edit there; `downbow train --window` chooses the window."
            )

    def _begin(self, row: Floats) -> None:
        self._ring.fill(row)

    def _add(self, row: Floats) -> None:
        self._ring.push(row)

    def _inputs(self) -> dict[BranchName, Floats]:
        return network_inputs(self._ring.window(), self._sensor, self._card.recipe, self._card.fixed_mount)

    def embeddings(self) -> dict[BranchName, Floats]:
        inputs = self._inputs()
        return {name: graph.run(inputs[name])[0] for name, graph in self._graphs.items()}


class StreamedDepth(Branches):
    """The live 3D-CNN, at one step a frame."""

    def __init__(self, model: Model) -> None:
        super().__init__(model, "depth", DEPTH_ROW)
        self._graph = StreamedGraph(self._networks["depth"].graph)
        self._embedding: Floats = np.empty(0)

    def _begin(self, row: Floats) -> None:
        self._graph.begin(row)

    def _add(self, row: Floats) -> None:
        self._embedding = self._graph.step(row)

    def embeddings(self) -> dict[BranchName, Floats]:
        return {"depth": self._embedding}


def branches_for(model: Model, sensor: Sensor) -> Branches:
    if sensor == "imu":
        return WindowBranches(model, sensor, (6,))
    if model.card.recipe == "paper":
        return WindowBranches(model, sensor, (PAPER_PIXELS, PAPER_PIXELS))
    return StreamedDepth(model)


def before_start(first: Floats, sensor: Sensor) -> Floats:
    """The row of a player who keeps still in the pose of the first one."""
    return first * np.array([1, 1, 1, 0, 0, 0], np.float32) if sensor == "imu" else first
