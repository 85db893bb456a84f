"""Whether the sound and the movement are one player's playing. Each vouches for the other."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ...streams.samples import Floats
from ..front_end import PartState, SignalValue
from ..network import Opinion
from .signals import DOWN, ENERGY, RATE, SPEED, UP

SOUND, PIZZICATO = "sound", "pizzicato"
WEIGHTS = Path(__file__).with_name("presence.json")
SUREST = 6.0  # log odds. No network is right so often that more would mean anything
# The networks take up to this long to recognise a note. A stroke and an onset are believed for as long.
RECOGNISED_S = 0.5
# Sounds that are not the player's, for this share of about so many decisions, make an onset doubtful.
STRANGE_SHARE, STRANGE_DECISIONS = 0.15, 60


@dataclass(frozen=True, slots=True)
class SoundOpinion(Opinion):
    playing: float = 0.0
    """The probability that this microphone's own string instrument sounds."""
    plucked: float = 0.0
    """If it does, the probability that it is plucked."""
    pitched: bool = False
    """Whether anything with a pitch sounds, other than the next string player."""

    def bowed(self, unseen: float) -> float:
        """The probability of bowing against that of rest, if this share of the playing is neither."""
        return self.playing * (1 - unseen) / (1 - self.playing * unseen + 1e-9)


@cache
def _weights() -> Floats:
    return np.array(json.loads(WEIGHTS.read_bytes()))


def _log_odds(probability: float) -> float:
    return max(-SUREST, min(SUREST, math.log((probability + 1e-9) / (1 - min(probability, 1.0) + 1e-9))))


def features(moving: float, sounding: float, stroke_age_s: float) -> Floats:
    """From the probability of bowing as seen and as heard, and the time since the last bow change at rest."""
    seen, heard = _log_odds(moving), _log_odds(sounding)
    return np.array([1.0, seen, heard, min(seen, heard), math.exp(-stroke_age_s / (2 * RECOGNISED_S))])


class Presence:
    """Times are those of arrival, so that sensors with different delays can be compared."""

    def __init__(self, part: PartState) -> None:
        self._part, self._weights = part, _weights()
        self.listening = False
        """Whether a microphone is working."""
        self._heard = self._own = self._plucked = False
        self._strangeness = 0.0
        """How much of the time, of late, the microphone has heard something other than a string player on the stage."""
        self._held_stroke: list[SignalValue] = []
        self._held_onset: list[SignalValue] = []
        self._now_s = 0.0
        self._stroke_s = self._first_stroke_s = self._onset_s = self._note_s = -math.inf

    def weigh(self, heard: SoundOpinion, unseen: float, moving: float | None) -> float:
        """The probability that the player is bowing. Ask once for each decision.

        `unseen` is the share of the sound's classes that movement cannot show, such as pizzicato. `moving` is the
        probability of bowing by movement alone, if any sensor can tell.
        """
        bowing, free, playing = heard.playing * (1 - unseen), heard.playing * unseen, self._part.playing
        if moving is not None:
            cues = features(moving, heard.bowed(unseen), self._now_s - self._first_stroke_s)
            bowing = (1 - free) / (1 + math.exp(-float(cues @ self._weights)))
        self._heard, self._own = heard.playing > 0.5, bowing + free > 0.5
        self._plucked = playing and heard.playing * heard.plucked > 0.5 and (moving or 0.0) < 0.5
        audible = heard.pitched or self._now_s - self._onset_s < RECOGNISED_S
        self._strangeness += (float(audible and not (self._own or playing)) - self._strangeness) / STRANGE_DECISIONS
        return bowing

    def sounding(self, now_s: float) -> bool:
        """Whether what the microphone hears is the player."""
        self._now_s = now_s
        return not self._part.muted and (self._own or self._part.playing or now_s - self._note_s < RECOGNISED_S)

    def hear_onset(self, onset: SignalValue, now_s: float) -> None:
        self._held_onset, self._onset_s = [onset], now_s

    def vet(self, found: list[SignalValue], now_s: float) -> list[SignalValue]:
        """While the bow makes no sound, holds back its latest change and sets its meters to 0."""
        if strokes := [each for each in found if each[0] is DOWN or each[0] is UP]:
            self._stroke_s, self._held_stroke = now_s, []
            # Within a phrase, the slightest movement is taken for a stroke, and so proves nothing.
            self._first_stroke_s = self._first_stroke_s if self._part.playing else now_s
        if not self.listening or self._bow_sounds(now_s):
            return found
        self._held_stroke = strokes or self._held_stroke
        return [(x, 0.0 if x in (ENERGY, SPEED, RATE) else value) for x, value in found if x not in (DOWN, UP)]

    def released(self, now_s: float) -> list[SignalValue]:
        """The bow change and the onset that can now be believed. What has waited too long is dropped.

        An onset comes long before the networks can say whose it is. So it waits for them only among strange sounds.
        """
        found = []
        if self._held_onset:
            in_time, stroking = now_s - self._onset_s < RECOGNISED_S / 2, now_s - self._stroke_s < RECOGNISED_S
            quiet = self._strangeness < STRANGE_SHARE and now_s == self._onset_s
            if in_time and (quiet or self._own or self._part.playing or (self._heard and stroking)):
                found, self._held_onset, self._note_s = self._held_onset, [], now_s
        if self._held_stroke and now_s - self._stroke_s < RECOGNISED_S and self._bow_sounds(now_s):
            found, self._held_stroke = self._held_stroke + found, []
        return found

    def _bow_sounds(self, now_s: float) -> bool:
        return (self._heard or self.sounding(now_s)) and not self._plucked
