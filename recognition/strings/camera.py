"""The camera's front end for strings. It needs no network of the part's model, and so works with any."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...streams.samples import Landmarks
from ..card import BranchName, Card
from ..front_end import FrontEnd, PartState, SignalValue
from ..network import Opinion
from .bow.motion import AT_REST, Motion
from .bow.weights import weights_path
from .camera_reader import LEAST_STEP_S, LONGEST_GAP_S, WEIGHTS, CameraReader, shows_shoulders
from .camera_strokes import NETWORK, CameraStrokes
from .motion import MotionFrontEnd, bow_follower

BOW_ARM = "bow_arm"
"""The name of its opinion. No card lists it as a branch."""
# All that a camera can tell of the articulation is how long a stroke lasts. Between these it is called détaché.
LEGATO_S, TREMOLO_S = 0.9, 0.115
DOUBT = 0.005
STILL_MPS = 0.04


@dataclass(frozen=True, slots=True)
class CameraOpinion(Opinion):
    """Given only while the bow arm is seen, so that an empty picture vetoes nothing.

    It is not `familiar` while the hand moves at the string in no readable way, as when the bow points at the camera.
    """

    bowing: bool = False
    ready: bool = False
    """Whether the instrument is held up. Without bowing, that is a short rest or pizzicato."""


class CameraFrontEnd(FrontEnd):
    sensor = "camera"
    signals = MotionFrontEnd.signals
    shipped = (WEIGHTS, weights_path(NETWORK))

    def __init__(self, part: PartState) -> None:
        super().__init__(part)
        self._bow = part.shared(bow_follower)
        self._reader, self._strokes = CameraReader(), CameraStrokes()
        self._read_s = self._hand_s = -math.inf
        self._seen = self._bowing = self._ready = self._stirs = False

    @classmethod
    def stands_alone(cls, card: Card) -> bool:
        return "detache" in card.classes

    def push(self, sample: Landmarks) -> list[SignalValue]:
        elapsed_s, shown = sample.time_s - self._read_s, shows_shoulders(sample)
        unbroken = 0 <= elapsed_s <= LONGEST_GAP_S
        if unbroken and (elapsed_s < LEAST_STEP_S or not shown):
            return []
        motion = self._follow(sample, elapsed_s if unbroken else None) if shown else AT_REST
        self._bowing, self._seen = motion.bowing, motion.bowing or sample.time_s - self._hand_s <= LONGEST_GAP_S
        return self._bow.camera(motion, sample.time_s, self.part.alive["imu"])

    def _follow(self, sample: Landmarks, elapsed_s: float | None) -> Motion:
        if elapsed_s is None:
            self._reader, self._strokes = CameraReader(), CameraStrokes()
        bow = self._reader.read(sample, elapsed_s or LEAST_STEP_S)
        self._read_s, self._ready = sample.time_s, bow.ready > 0.5
        self._stirs = bow.at_the_string > 0.5 and bow.hand_mps > STILL_MPS
        self._hand_s = sample.time_s if bow.hand_seen else self._hand_s
        return self._strokes.push(bow)

    def opinions(self, now_s: float) -> Mapping[BranchName, Opinion]:
        if not self._seen:
            return {}
        classes, stroke_s = self.part.card.classes, self._strokes.stroke_s
        name = "legato" if stroke_s > LEGATO_S else "tremolo" if stroke_s < TREMOLO_S else "detache"
        named = [each for each in (name, "detache") if each in classes and self._bowing]
        shares = np.equal(classes, [*named, classes[-1]][0]) + DOUBT
        familiar = self._bowing or not self._stirs
        return {BOW_ARM: CameraOpinion(np.log(shares), familiar=familiar, bowing=self._bowing, ready=self._ready)}

    def lose(self) -> list[SignalValue]:
        self._seen = False
        return self._bow.lost(self.sensor)
