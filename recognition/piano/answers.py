"""A pianist's facets."""

from collections.abc import Mapping

import numpy as np

from ...streams.samples import Floats
from ...streams.signals import REST, Facet
from ..answer import Answer
from ..card import HAND_BRANCH, BranchName, Card
from ..decision import DECISION_RATE_HZ
from ..front_end import PartState
from ..fusion import Ranking
from ..network import Opinion
from .classes import UNKNOWN, groupings, only_visible
from .front_ends import PianoBranches
from .signals import HAND, POSTURE, TECHNIQUE

# A posture or a hand's shape lasts for seconds, so its probabilities are smoothed over about this long.
POSTURE_SETTLING_S, HAND_SETTLING_S = 0.4, 1.0


class _ClassHalf(Answer):
    """A class is a posture and a technique. This answers with one of them."""

    def __init__(self, part: PartState, ranking: Ranking) -> None:
        super().__init__(part, ranking)
        self._members = groupings(part.card.classes)[self.facet.name].members

    @classmethod
    def classes_in(cls, card: Card) -> list[str]:
        return groupings(card.classes)[cls.facet.name].names if card.playing_branches else []


class TechniqueAnswer(_ClassHalf):
    facet = TECHNIQUE

    def weigh(self, opinions: Mapping[BranchName, Opinion]) -> tuple[Floats, Floats]:
        shares = self.fused @ self._members
        return shares, shares


class PostureAnswer(_ClassHalf):
    """There is a posture only while there is a technique, so it starts and stops with that."""

    facet = POSTURE
    sent_first = True  # A receiver that acts on a new technique already has its posture.

    def __init__(self, part: PartState, ranking: Ranking) -> None:
        super().__init__(part, ranking)
        self._audible = not only_visible(part.card.classes)

    def decide(self, opinions: Mapping[BranchName, Opinion], earlier: Mapping[Facet, Answer]) -> None:
        shares = earlier[TECHNIQUE].fused @ self._members
        playing = 1 - shares[-1]
        if not (self._audible or self._seen(opinions)) or shares[:-2].sum() < 0.01 * playing:
            shares[:-2], shares[-2] = 0.0, playing
        elif playing > 0:  # A class that names no posture, such as a taught `scale`, leaves it to those that do.
            shares[:-2], shares[-2] = shares[:-2] * playing / shares[:-2].sum(), 0.0
        if not earlier[TECHNIQUE].decider.playing:
            self.shares = shares
            self.decider.stop()
        elif self.decider.playing:
            self.shares = _settled(self, shares, POSTURE_SETTLING_S)
            self.decider.update(np.append(self.shares[:-1], 0.0))
        else:
            self.shares, self.decider.current = shares, int(shares[:-1].argmax())

    def _seen(self, opinions: Mapping[BranchName, Opinion]) -> bool:
        if self.part.card.recipe == "paper":
            return "camera" in self.part.shared(PianoBranches).sensing
        return "picture" in opinions and opinions["picture"].usable


class HandAnswer(Answer):
    facet = HAND

    @classmethod
    def classes_in(cls, card: Card) -> list[str]:
        return card.hand_shapes if HAND_BRANCH in card.branches else []

    def reads(self, branch: BranchName) -> bool:
        return branch == HAND_BRANCH

    def weigh(self, opinions: Mapping[BranchName, Opinion]) -> tuple[Floats, Floats]:
        shares = _settled(self, self.fused, HAND_SETTLING_S)
        return shares, shares


def label_for(said: Mapping[str, str]) -> str:
    """A pianist's class is a posture and a technique."""
    technique, posture = said.get(TECHNIQUE.name) or said.get(HAND.name, REST), said.get(POSTURE.name, UNKNOWN)
    return technique if posture in (UNKNOWN, REST) else f"{posture}_{technique}"


def _settled(answer: Answer, shares: Floats, settling_s: float) -> Floats:
    if shares[-1] == 1 or not answer.decider.playing:
        return shares
    return answer.shares + (shares - answer.shares) / (settling_s * DECISION_RATE_HZ)
