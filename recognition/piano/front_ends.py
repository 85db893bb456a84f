"""A pianist's front ends. Their networks run when their own samples come, so they never delay a violin's sample."""

from collections.abc import Mapping

import numpy as np

from ...streams.ring import Ring
from ...streams.samples import AudioBlock, Floats, Landmarks, Sensor
from ..card import HAND_BRANCH, JOINT_BRANCH, BranchName
from ..front_end import FrontEnd, PartState, Rows, SignalValue
from ..graphs import Graph
from ..network import Opinion
from .angles import joint_angles
from .hand import hand_features
from .notes import NOTE_FINDER
from .picture import FINGERS, PictureFeed, in_view, points_of
from .signals import ANGLES
from .sound import SoundFeed, steady
from .tensor import paper_input

ASK_EVERY = {"live": 2, "paper": 8}  # rows. The paper's tensor takes a few milliseconds to make
CROSSED = 8  # how many entries of each embedding go into their outer product


def fused_embedding(sound: Floats, picture: Floats) -> Floats:
    """Tensor fusion: each embedding, and the outer product of their leading entries."""
    crossed = sound[..., :CROSSED, None] * picture[..., None, :CROSSED]
    return np.concatenate([sound, picture, crossed.reshape(*crossed.shape[:-2], -1)], axis=-1)


class PianoBranches:
    """The latest opinion of every branch. The front ends share it, since the joint branch needs them both."""

    def __init__(self, part: PartState) -> None:
        self._card, self._networks = part.card, part.networks
        self._graphs = {name: Graph(network.graph) for name, network in part.networks.items() if network.graph}
        self.opinions: dict[BranchName, Opinion] = {}
        self.sensing: dict[Sensor, Ring] = {}
        """The rows of each sensor that has a player in view, or any sound at all."""

    def ask(self, name: BranchName, inputs: Floats | None, still: bool = False) -> None:
        """With no inputs, the branch has no opinion."""
        if inputs is None:
            self.opinions.pop(name, None)
            return
        head = self._networks[name].head
        embedding = self._graphs[name].run(inputs)[0] if name in self._graphs else inputs
        self.opinions[name] = Opinion(head.logits(embedding), still, bool(head.novelty(embedding) <= 1), embedding)

    def ask_joint(self, changed: Sensor) -> None:
        if self._card.recipe == "live":
            sound, picture = self.opinions.get("sound"), self.opinions.get("picture")
            self.ask(JOINT_BRANCH, fused_embedding(sound.embedding, picture.embedding) if sound and picture else None)
        elif changed == "audio" or "audio" not in self.sensing:
            sound, points = (self.sensing[x].window() if x in self.sensing else None for x in ("audio", "camera"))
            tensor = paper_input(sound, points, self._card.resolution, self._card.picture_share)
            # The paper's method has no rest class, so a steady sound counts as rest.
            self.ask(JOINT_BRANCH, tensor if self.sensing else None, sound is not None and steady(sound.ravel()))


class PianoFrontEnd(FrontEnd):
    def __init__(self, part: PartState) -> None:
        super().__init__(part)
        self._feed, self._shared = self.new_feed(), part.shared(PianoBranches)
        self._ring = Ring(self._feed.window_rows(part.card.window_s), self._feed.blank.shape)
        self._used, self._unseen_rows = self.sensor in part.card.sensors, 0

    def opinions(self, now_s: float) -> Mapping[BranchName, Opinion]:
        return {name: self._shared.opinions[name] for name in self.branches if name in self._shared.opinions}

    def skip(self) -> None:
        self.lose()

    def lose(self) -> list[SignalValue]:
        if self._used:
            self._ring.fill(self._feed.blank)
            self._ask(self._ring.window()[None])
        return []

    def _add(self, found: Rows) -> None:
        rows, begins = found
        if begins:
            self._ring.fill(self._feed.blank)
        for row in rows:
            self._ring.push(row)
        self._unseen_rows += len(rows)
        if self._unseen_rows >= ASK_EVERY[self.part.card.recipe]:
            self._unseen_rows = 0
            self._ask(self._ring.window()[None])

    def _ask(self, window: Floats) -> None:
        name, present = self.branches[0], self._feed.present(window)[0]
        if present:
            self._shared.sensing[self.sensor] = self._ring
        else:
            self._shared.sensing.pop(self.sensor, None)
        if name in self.networks:
            self._shared.ask(name, self._feed.inputs(window)[name][0] if present else None)
        if JOINT_BRANCH in self.networks:
            self._shared.ask_joint(self.sensor)


class SoundFrontEnd(PianoFrontEnd):
    sensor = "audio"
    branches = ("sound", JOINT_BRANCH)
    feed = SoundFeed
    front_file = "sound.front.npz"
    new_front = NOTE_FINDER

    def push(self, sample: AudioBlock) -> list[SignalValue]:
        if self._used:
            self._add(self._feed.read(sample))
        return []


class PictureFrontEnd(PianoFrontEnd):
    sensor = "camera"
    signals = tuple(ANGLES.values())
    branches = ("picture", JOINT_BRANCH, HAND_BRANCH)
    feed = PictureFeed

    def push(self, sample: Landmarks) -> list[SignalValue]:
        points = points_of(sample)
        if self._used:
            self._add(self._feed.rows(points, sample.time_s))
        return [(ANGLES[joint], degrees) for joint, degrees in joint_angles(points).items()]

    def _ask(self, window: Floats) -> None:
        super()._ask(window)
        if HAND_BRANCH in self.networks:
            self._shared.ask(HAND_BRANCH, hand_features(window)[0] if in_view(window, FINGERS) else None)
