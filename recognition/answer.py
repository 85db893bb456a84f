"""Keeps the answer to one facet, and puts it into events."""

from collections.abc import Mapping
from typing import ClassVar

from ..streams.samples import Floats
from ..streams.signals import Event, Facet, announcement
from .card import HAND_BRANCH, BranchName, Card
from .decision import Decider
from .front_end import PartState
from .fusion import Ranking, fuse, only_rest
from .network import Opinion


class Answer:
    """By default it chooses among the card's classes, from every branch that knows them."""

    facet: ClassVar[Facet]
    sent_first: ClassVar[bool] = False

    def __init__(self, part: PartState, ranking: Ranking) -> None:
        self.part, self.classes = part, self.classes_in(part.card)
        self.ranking = [own for names in ranking if (own := [name for name in names if self.reads(name)])]
        self.decider = Decider(len(self.classes))
        self.shares = self.fused = only_rest(len(self.classes))
        """The probabilities to send, and those of the model's classes that they come from."""
        self._signal = self.facet.with_classes(self.classes)
        self._probabilities = [self._signal.probability(name) for name in self.classes]
        self._announced: str | None = None

    @classmethod
    def classes_in(cls, card: Card) -> list[str]:
        """None at all, if this model cannot answer."""
        return card.classes

    def reads(self, branch: BranchName) -> bool:
        return branch != HAND_BRANCH

    @property
    def label(self) -> str:
        return self.classes[self.decider.current]

    def decide(self, opinions: Mapping[BranchName, Opinion], earlier: Mapping[Facet, "Answer"]) -> None:
        """`earlier` has the answers that the instrument lists before this one, which have already decided."""
        self.fused = self.pool(opinions)
        self.shares, decisive = self.weigh(opinions)
        if any(map(self.reads, opinions)):
            self.decider.update(decisive)
        else:
            self.decider.stop()

    def pool(self, opinions: Mapping[BranchName, Opinion]) -> Floats:
        """The probabilities of the model's classes."""
        return fuse(self.part.card, opinions, self.ranking)

    def weigh(self, opinions: Mapping[BranchName, Opinion]) -> tuple[Floats, Floats]:
        """From `fused`: the probabilities to send, and those to decide by."""
        return self.fused, self.fused

    def change(self, part: str, now_s: float) -> list[Event]:
        """The class and its flags, unless they have been sent already."""
        before, self._announced = self._announced, self.label
        if self.label == before:
            return []
        event = Event(now_s, part, self._signal, (self.label, round(float(self.shares[self.decider.current]), 4)))
        return announcement(event, self.classes if before is None else [before])

    def probabilities(self, part: str, now_s: float) -> list[Event]:
        shares = zip(self._probabilities, self.shares.tolist(), strict=True)
        return [Event(now_s, part, signal, (round(share, 4),)) for signal, share in shares]
