"""A string player's one facet, from any of the movement and the sound."""

from collections.abc import Mapping

import numpy as np

from ...streams.samples import Floats, Sensor
from ..answer import Answer
from ..card import BranchName
from ..decision import Decider, StartThreshold
from ..front_end import PartState
from ..fusion import Ranking, fuse, pooled, softmax
from ..head import UNAWARE
from ..network import Opinion
from .camera import BOW_ARM, CameraOpinion
from .depth import DepthFrontEnd
from .imu import ImuFrontEnd, adaptation_for
from .presence import PIZZICATO, SOUND, Presence, SoundOpinion
from .signals import ARTICULATION

STROKE_MARGIN = 0.3  # between one stroke and the next, the networks often favour a third for a moment
LONG_STROKE_ODDS = 20.0  # In simulation, a camera sees a long stroke at least so much more often in legato.
_SENSORS: dict[BranchName, Sensor] = {name: x.sensor for x in (ImuFrontEnd, DepthFrontEnd) for name in x.branches}


class Articulation(Answer):
    facet = ARTICULATION

    def __init__(self, part: PartState, ranking: Ranking) -> None:
        super().__init__(part, ranking)
        self._start = StartThreshold()
        self.decider = Decider(len(self.classes), self._start, STROKE_MARGIN)
        self._adaptation, self._presence = part.shared(adaptation_for), part.shared(Presence)
        self._names = np.array(self.classes[:-1])
        self._silent = np.isin(self.classes, part.card.silent)

    def pool(self, opinions: Mapping[BranchName, Opinion]) -> Floats:
        heard, motion = opinions.get(SOUND), {name: each for name, each in opinions.items() if name != SOUND}
        listening = heard is not None and self._presence.listening
        # A twitch can look like a stroke, but it does not sound like one.
        self._start.needed = not listening or bool(self.part.card.silent)
        if not isinstance(heard, SoundOpinion) or (motion and not listening):
            return self._seen(motion)
        # A sensor that is frozen, or that shows a movement unlike any known, has not seen an idle arm.
        motion = {
            name: each
            for name, each in motion.items()
            if (each.familiar or each.still) and self.part.alive.get(_SENSORS.get(name, "camera"))
        }
        seen = self._seen(motion)
        gestures = seen * self._silent
        return gestures + (1 - gestures.sum()) * self._with_sound(heard, motion, seen)

    def weigh(self, opinions: Mapping[BranchName, Opinion]) -> tuple[Floats, Floats]:
        if not self._adaptation:
            return self.fused, self.fused
        self.fused, decisive = self._adaptation.sharpen(self.fused, opinions)
        return self.fused, decisive

    def _seen(self, motion: Mapping[BranchName, Opinion]) -> Floats:
        """The probabilities by movement alone. The armband and depth know more of a stroke than the camera does."""
        if motion.keys() == {BOW_ARM}:
            return softmax(motion[BOW_ARM].logits)
        return fuse(self.part.card, motion, self.ranking)

    def _with_sound(self, heard: SoundOpinion, motion: Mapping[BranchName, Opinion], seen: Floats) -> Floats:
        """The sound alone answers for what movement cannot show. The rest needs both."""
        card, named, unseen = self.part.card, SOUND in self.part.networks, self._unseen(motion)
        heard_odds = softmax(heard.logits[:-1] * card.fusion[SOUND][0]) if named else np.zeros(len(seen) - 1)
        free = heard_odds * unseen
        bowing = self._presence.weigh(
            heard, float(free.sum()) if named else heard.plucked, 1.0 - float(seen[-1]) if motion else None
        )
        odds = self._odds(heard if named else None, motion, seen) * ~(unseen & (heard_odds > 0))
        shares = heard.playing * free + bowing * odds / (odds.sum() + 1e-30)
        return np.append(shares, max(1.0 - shares.sum(), 0.0))

    def _unseen(self, motion: Mapping[BranchName, Opinion]) -> np.ndarray:
        """The classes that may be played while the first motion sensor sees an idle arm."""
        judge, unseen = next(iter(motion.values()), None), self._names == PIZZICATO
        if isinstance(judge, CameraOpinion):
            return unseen | (judge.ready & (self._names == "tremolo"))  # It is often too small for a camera.
        return unseen | (judge.logits[:-1] == UNAWARE) if judge else unseen

    def _odds(self, heard: SoundOpinion | None, motion: Mapping[BranchName, Opinion], seen: Floats) -> Floats:
        """Each branch that finds playing helps to name it."""
        card = self.part.card
        usable = {name: each for name, each in motion.items() if each.usable and name in card.branches}
        voters = {name: each for name, each in usable.items() if softmax(each.logits)[-1] < 0.5}
        if heard and (heard.playing > 0.5 or not voters):
            voters[SOUND] = heard
        odds = (pooled(card, voters or usable) if voters or usable else seen)[:-1]
        if motion.keys() == {BOW_ARM}:
            return odds * (1 + LONG_STROKE_ODDS * seen[:-1] * (self._names == "legato"))
        return odds
