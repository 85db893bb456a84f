"""A string player's one facet."""

from collections.abc import Mapping

from ...streams.samples import Floats
from ..answer import Answer
from ..card import BranchName
from ..decision import Decider, StartThreshold
from ..front_end import PartState
from ..fusion import Ranking
from ..network import Opinion
from .imu import adaptation_for
from .signals import ARTICULATION

STROKE_MARGIN = 0.3  # between one stroke and the next, the networks often favour a third for a moment


class Articulation(Answer):
    facet = ARTICULATION

    def __init__(self, part: PartState, ranking: Ranking) -> None:
        super().__init__(part, ranking)
        self.decider = Decider(len(self.classes), StartThreshold(), STROKE_MARGIN)
        self._adaptation = part.shared(adaptation_for)

    def weigh(self, opinions: Mapping[BranchName, Opinion]) -> tuple[Floats, Floats]:
        if not self._adaptation:
            return self.fused, self.fused
        self.fused, decisive = self._adaptation.sharpen(self.fused, opinions)
        return self.fused, decisive
