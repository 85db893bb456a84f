"""Everything that is recognised about one pianist."""

import math
from collections.abc import Callable

import numpy as np

from ...streams.liveness import LOST_AFTER_S, Liveness
from ...streams.samples import SENSORS_OF, AudioBlock, Floats, Landmarks, Sample, Sensor, sensor_of
from ...streams.signals import Event
from ...streams.takes import REST
from ..announcer import Announcer, Now, Verdict
from ..decision import DECISION_RATE_HZ, Decider
from ..model import Model
from .angles import joint_angles
from .branches import Branches
from .card import PianoCard
from .classes import UNKNOWN, facets, only_visible
from .fusion import alone, fuse, usable
from .picture import points_of
from .signals import ANGLES, FACETS

# A posture or a hand's shape lasts for seconds, so the probabilities of those are smoothed over about this long.
SETTLING_S = {"posture": 0.4, "hand": 1.0}


class Pianist:
    def __init__(self, name: str, model: Model, card: PianoCard, observer: Callable[[Verdict], None] | None) -> None:
        self._name, self._card, self._observer = name, card, observer
        self._branches = Branches(model, card)
        self._liveness: dict[Sensor, Liveness] = {sensor: Liveness() for sensor in SENSORS_OF["piano"]}
        self.alive: dict[Sensor, bool] = dict.fromkeys(self._liveness, False)
        self._names = names = card.vocabularies
        self._facets = facets(card.classes) if card.playing_branches else {}
        self._announcers = {x: Announcer(name, FACETS[x].with_classes(names[x])) for x in names}
        self._deciders = {facet: Decider(len(names[facet])) for facet in names}
        self._shares: dict[str, Floats] = {facet: np.eye(len(names[facet]))[-1] for facet in names}
        self._audible = not only_visible(card.classes)
        self._decided = -1

    def sense(self, sample: Sample, now: Now) -> list[Event]:
        """Joint angles, and the sample's way into the networks' windows."""
        if not isinstance(sample, Landmarks | AudioBlock):
            return []
        sensor, now_s = sensor_of(sample), now.time_s
        self._liveness[sensor].see(sample)
        self.alive[sensor] = self._liveness[sensor].alive(now.heard_s)
        if now_s - sample.time_s > LOST_AFTER_S or not self.alive[sensor]:
            self._branches.lose(sensor)
            return []
        if isinstance(sample, AudioBlock):
            self._branches.hear(sample)
            return []
        points = points_of(sample)
        self._branches.see(points, sample.time_s)
        return [Event(now_s, self._name, ANGLES[joint], (deg,)) for joint, deg in joint_angles(points).items()]

    def advance(self, now: Now) -> list[Event]:
        """Notice lost sensors, and decide if a decision is due."""
        now_s, heard_s, muted = now
        for sensor, liveness in self._liveness.items():
            if self.alive[sensor] and not liveness.alive(heard_s):
                self.alive[sensor] = False
                self._branches.lose(sensor)
        # Half a period after a violinist's, so that the two do not delay each other.
        due = math.floor(now_s * DECISION_RATE_HZ + 0.5 + 1e-6)
        if due <= self._decided and not (muted and any(each.playing for each in self._deciders.values())):
            return []
        self._decided = due
        self._decide(now_s, muted)
        return self.opening(now_s) + [
            x for name, each in self._announcers.items() for x in each.probabilities(self._shares[name], now_s)
        ]

    def opening(self, now_s: float) -> list[Event]:
        """Whatever has not been announced yet, which at first is rest."""
        return [
            event
            for facet, announcer in self._announcers.items()
            for event in announcer.announce(self._deciders[facet].current, self._shares[facet], now_s)
        ]

    def _decide(self, now_s: float, muted: bool) -> None:
        card, opinions = self._card, {} if muted else dict(self._branches.opinions)
        probabilities, announced = np.empty(0), REST
        if "hand" in self._names:
            probabilities = alone(card, opinions, "hand")
            self._update("hand", self._settled("hand", probabilities), "hand" in opinions)
            announced = self._said("hand")
        if self._facets:
            probabilities = fuse(card, opinions)
            self._update(
                "technique", probabilities @ self._facets["technique"].members, bool(opinions.keys() - {"hand"})
            )
            pictured = usable(opinions, "picture") if card.recipe == "live" else "camera" in self._branches.sensing
            self._decide_posture(probabilities, pictured or self._audible)
            posture, technique = self._said("posture"), self._said("technique")
            announced = technique if posture in (UNKNOWN, REST) else f"{posture}_{technique}"
        if self._observer:
            self._observer(Verdict(self._name, now_s, opinions, probabilities, announced))

    def _decide_posture(self, probabilities: Floats, perceived: bool) -> None:
        """There is a posture just while there is a technique, so it starts and stops with that."""
        decider, shares = self._deciders["posture"], probabilities @ self._facets["posture"].members
        playing = 1 - shares[-1]
        if not perceived or shares[:-2].sum() < 0.01 * playing:
            shares[:-2], shares[-2] = 0.0, playing
        elif playing > 0:  # A class that names no posture, such as a taught `scale`, leaves it to those that do.
            shares[:-2], shares[-2] = shares[:-2] * playing / shares[:-2].sum(), 0.0
        if not self._deciders["technique"].playing:
            self._update("posture", shares, False)
        elif decider.playing:
            self._shares["posture"] = shares = self._settled("posture", shares)
            decider.update(np.append(shares[:-1], 0.0))
        else:
            self._shares["posture"], decider.current = shares, int(shares[:-1].argmax())

    def _update(self, facet: str, shares: Floats, sensed: bool) -> None:
        self._shares[facet] = shares
        if sensed:
            self._deciders[facet].update(shares)
        else:
            self._deciders[facet].stop()

    def _settled(self, facet: str, shares: Floats) -> Floats:
        if shares[-1] == 1 or not self._deciders[facet].playing:
            return shares
        return self._shares[facet] + (shares - self._shares[facet]) / (SETTLING_S[facet] * DECISION_RATE_HZ)

    def _said(self, facet: str) -> str:
        return self._names[facet][self._deciders[facet].current]
