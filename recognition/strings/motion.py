"""What the armband's and the depth camera's front ends have in common. Both see the bow move."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from ...streams.errors import DownbowError
from ...streams.grid import Grid
from ...streams.liveness import LOST_AFTER_S
from ...streams.ring import Ring
from ...streams.samples import Floats
from ..card import BranchName
from ..front_end import FrontEnd, PartState, SensorFeed, SignalValue
from ..graphs import Graph, StreamedGraph
from ..network import Opinion
from .bow.follower import BowFollower
from .signals import DOWN, ENERGY, RATE, SPEED, UP

# A window changes slowly, so while it moves and is familiar that is checked again only after this many opinions.
TRUSTED_FOR = 4


class MotionFeed(SensorFeed):
    row_shape: tuple[int, ...]
    streamed = False
    """Whether its networks take one row at a time, and not the whole window."""
    ask_every = 1
    """The fewest rows between two runs of the networks."""

    def __post_init__(self) -> None:
        self.grid = Grid(self.rate_hz)

    @property
    def time_s(self) -> float:
        return self.grid.time_s

    @abstractmethod
    def coarse(self, rows: Floats) -> Floats:
        """The little of each row that `movement` and `is_noise` need."""

    @abstractmethod
    def movement(self, coarse: Floats) -> Floats:
        """How much a window moves."""

    def is_noise(self, coarse: Floats) -> bool:
        """Whether each row of a window is unrelated to the last, as from a faulty sensor."""
        return False


class MotionFrontEnd(FrontEnd):
    signals = (DOWN, UP, ENERGY, SPEED, RATE)

    def __init__(self, part: PartState) -> None:
        super().__init__(part)
        self._feed = feed = self.new_feed()
        self._bow = part.shared(bow_follower)
        length = feed.window_rows(part.card.window_s)
        self._window = Ring(1 if feed.streamed else length, feed.row_shape)
        self._coarse = Ring(length, feed.coarse(np.zeros(feed.row_shape)).shape)
        graphs = {name: network.graph for name, network in self.networks.items()}
        self._streams = {name: StreamedGraph(graph) for name, graph in graphs.items() if feed.streamed}
        self._graphs = {name: Graph(graph) for name, graph in graphs.items() if not feed.streamed}
        self._opinions: dict[BranchName, Opinion] = {}
        self._fed_s, self._unseen_rows, self._trusted = -math.inf, 0, 0
        inputs = feed.inputs(self._window.window())
        if any(graph.input_shape != inputs[name].shape for name, graph in self._graphs.items()):
            raise DownbowError(
                "The model's networks do not fit the window_s or recipe in its card.json. "
                "Undo any edit there; `downbow train --window` chooses the window."
            )

    def opinions(self, now_s: float) -> Mapping[BranchName, Opinion]:
        if now_s - self._fed_s > LOST_AFTER_S:
            return {}
        if self._unseen_rows >= self._feed.ask_every:
            self._unseen_rows, self._trusted = 0, self._trusted - 1
            trusted, coarse = self._trusted > 0, self._coarse.window()
            still = not trusted and bool(self._feed.movement(coarse) < self.part.card.still_below.get(self.sensor, 0))
            noise = not trusted and self._feed.is_noise(coarse)
            for name, embedding in self._embeddings().items():
                head = self.networks[name].head
                familiar = trusted or (not noise and bool(head.novelty(embedding) <= 1))
                self._opinions[name] = Opinion(head.logits(embedding), still, familiar, embedding)
            if not trusted and all(opinion.usable for opinion in self._opinions.values()):
                self._trusted = TRUSTED_FOR
        return self._opinions

    def lose(self) -> list[SignalValue]:
        return self._bow.lost(self.sensor)

    def _add(self, rows: Sequence[Floats], begins: bool, arrival_s: float) -> None:
        if not rows or not self.networks:
            return
        if begins:
            before = self._feed.before_start(rows[0])
            self._window.fill(before)
            self._coarse.fill(self._feed.coarse(before))
            for stream in self._streams.values():
                stream.begin(before)
            self._unseen_rows, self._trusted = self._feed.ask_every, 0
        for row in rows:
            self._window.push(row)
            self._coarse.push(self._feed.coarse(row))
            for stream in self._streams.values():
                stream.step(row)
        self._fed_s, self._unseen_rows = arrival_s, self._unseen_rows + len(rows)

    def _embeddings(self) -> dict[BranchName, Floats]:
        if self._streams:
            return {name: stream.embedding for name, stream in self._streams.items()}
        inputs = self._feed.inputs(self._window.window())
        return {name: graph.run(inputs[name])[0] for name, graph in self._graphs.items()}


def bow_follower(part: PartState) -> BowFollower:
    return BowFollower(part.calibration, part.profile)


@cache
def averager(length: int, size: int) -> Floats:
    """The matrix that takes the mean of every `size` entries."""
    return np.kron(np.eye(length // size), np.full(size, 1 / size)).astype(np.float32)


@cache
def resampler(length: int, new_length: int) -> Floats:
    """The matrix of linear interpolation."""
    positions = np.linspace(0, length - 1, new_length)
    return np.maximum(1 - np.abs(positions[:, None] - np.arange(length)), 0).astype(np.float32)
