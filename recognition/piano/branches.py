"""Holds a pianist's recent sound and landmarks, and asks the networks for their opinions."""

from collections.abc import Sequence

import numpy as np

from ...streams.ring import Ring
from ...streams.samples import AudioBlock, Floats, Sensor
from ..card import BranchName
from ..fusion import Opinion
from ..graphs import Graph
from ..model import Model
from .card import PianoCard
from .hand import hand_features
from .notes import SOUND_RATE_HZ
from .picture import ARM, BLANK, FINGERS, PICTURE_RATE_HZ, PictureFeed, in_view, picture_features
from .sound import SoundFeed, finder_of, sound_features, steady
from .tensor import Resolution, as_rgb, av_tensor, skeleton_matrix, sound_matrix

RATE_HZ: dict[Sensor, float] = {"audio": SOUND_RATE_HZ, "camera": PICTURE_RATE_HZ}
ASK_EVERY = {"live": 2, "paper": 8}  # rows. The paper's tensor takes a few milliseconds to make
CROSSED = 8  # how many entries of each embedding go into their outer product


def fused_embedding(sound: Floats, picture: Floats) -> Floats:
    """Tensor fusion: each embedding, and the outer product of their leading entries."""
    crossed = sound[..., :CROSSED, None] * picture[..., None, :CROSSED]
    return np.concatenate([sound, picture, crossed.reshape(*crossed.shape[:-2], -1)], axis=-1)


def paper_input(sound: Floats | None, points: Floats | None, resolution: Resolution, picture_share: float) -> Floats:
    """The picture that the paper's CNN reads, from a window of each sensor's rows."""
    colours = None if sound is None else sound_matrix(sound.ravel(), resolution)
    skeleton = None if points is None else skeleton_matrix(points)
    return as_rgb(av_tensor(skeleton, colours, resolution, picture_share))


class Branches:
    """The networks run when their own sensor's sample comes, so a violin's sample never pays for them."""

    def __init__(self, model: Model, card: PianoCard) -> None:
        self._card, self._heads = card, {name: network.head for name, network in model.networks.items()}
        self._graphs = {name: Graph(network.graph) for name, network in model.networks.items() if network.graph}
        self._sound, self._picture = SoundFeed(finder_of(model)), PictureFeed()
        self._blank: dict[Sensor, Floats] = {"audio": self._sound.blank, "camera": BLANK}
        self._rings = {x: Ring(round(card.window_s * RATE_HZ[x]), self._blank[x].shape) for x in card.sensors}
        self._unseen = dict.fromkeys(card.sensors, 0)
        self._embeddings: dict[BranchName, Floats] = {}
        self.opinions: dict[BranchName, Opinion] = {}
        self.sensing: set[Sensor] = set()
        """The sensors that have a player in view, or any sound at all."""

    def hear(self, block: AudioBlock) -> None:
        if "audio" in self._rings:
            rows, begins = self._sound.rows(block.pcm, block.time_s)
            self._push("audio", list(rows), begins)

    def see(self, points: Floats, time_s: float) -> None:
        if "camera" in self._rings:
            self._push("camera", *self._picture.rows(points, time_s))

    def lose(self, sensor: Sensor) -> None:
        if sensor in self._rings:
            self._rings[sensor].fill(self._blank[sensor])
            self._ask(sensor)

    def _push(self, sensor: Sensor, rows: Sequence[Floats], begins: bool) -> None:
        if begins:
            self._rings[sensor].fill(self._blank[sensor])
        for row in rows:
            self._rings[sensor].push(row)
        self._unseen[sensor] += len(rows)
        if self._unseen[sensor] >= ASK_EVERY[self._card.recipe]:
            self._unseen[sensor] = 0
            self._ask(sensor)

    def _ask(self, sensor: Sensor) -> None:
        window, live = self._rings[sensor].window()[None], self._card.recipe == "live"
        present = bool(self._sound.heard(window) if sensor == "audio" else in_view(window, ARM))
        (self.sensing.add if present else self.sensing.discard)(sensor)
        if sensor == "camera" and "hand" in self._heads:
            self._opine("hand", hand_features(window)[0] if in_view(window, FINGERS) else None)
        name, features = ("sound", sound_features) if sensor == "audio" else ("picture", picture_features)
        if name in self._graphs:
            self._opine(name, self._graphs[name].run(features(window)[0])[0] if present else None)
            if "tensor" in self._heads:
                sound, picture = self._embeddings.get("sound"), self._embeddings.get("picture")
                self._opine("tensor", None if sound is None or picture is None else fused_embedding(sound, picture))
        elif not live and "tensor" in self._graphs and (sensor == "audio" or "audio" not in self.sensing):
            self._ask_paper()

    def _ask_paper(self) -> None:
        sound, points = (self._rings[x].window() if x in self.sensing else None for x in ("audio", "camera"))
        tensor = paper_input(sound, points, self._card.resolution, self._card.picture_share)
        embedding = self._graphs["tensor"].run(tensor)[0] if self.sensing else None
        # The paper's method knows nothing of rest, so a steady sound is taken for none.
        self._opine("tensor", embedding, sound is not None and steady(sound.ravel()))

    def _opine(self, name: BranchName, embedding: Floats | None, still: bool = False) -> None:
        if embedding is None:
            self._embeddings.pop(name, None)
            self.opinions.pop(name, None)
        else:
            head, self._embeddings[name] = self._heads[name], embedding
            self.opinions[name] = Opinion(head.logits(embedding), bool(still), bool(head.strangeness(embedding) <= 1))
