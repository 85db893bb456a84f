"""Recognises one part, of any instrument: front ends, then fusion, then a decision for each facet."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..streams.kinds import STREAMS
from ..streams.liveness import LOST_AFTER_S, Liveness
from ..streams.samples import SENSORS, Floats, Sample, Sensor
from ..streams.signals import Event, Signal, Trigger
from .calibration import Calibration
from .card import BranchName
from .decision import DECISION_RATE_HZ
from .front_end import PartState, SignalValue
from .model import Model
from .network import Opinion

# An armband that is silent for this long is held up, as on busy Wi-Fi. Chosen on p1 and p2 of benchmarks/wifi.py.
HELD_UP_S = 0.06


@dataclass(frozen=True)
class Part:
    model: Model
    calibration: Calibration = field(default_factory=Calibration)
    sensors: frozenset[Sensor] = frozenset(SENSORS)

    @property
    def signals(self) -> list[Signal]:
        """Those that its sensors can give, with the model's classes. A facet that the model lacks is left out."""
        own = (x for each in self.model.instrument.front_ends if each.sensor in self.sensors for x in each.signals)
        return [*self.model.facets, *dict.fromkeys(own)]


@dataclass(frozen=True, slots=True)
class Verdict:
    """One decision and its grounds."""

    part: str
    time_s: float
    opinions: Mapping[BranchName, Opinion]
    probabilities: Floats
    announced: str


class Now(NamedTuple):
    """The moment at which a part is asked."""

    time_s: float
    heard_s: float
    """Every sample that arrived before this has been seen. A sensor is lost by this clock, and late by the other."""
    muted: bool


class PartRecogniser:
    def __init__(self, name: str, part: Part, observer: Callable[[Verdict], None] | None = None) -> None:
        model, instrument = part.model, part.model.instrument
        self._name, self._instrument, self._observer = name, instrument, observer
        self._liveness: dict[Sensor, Liveness] = {sensor: Liveness() for sensor in instrument.sensors}
        self.alive: dict[Sensor, bool] = dict.fromkeys(instrument.sensors, False)
        self.state = state = PartState(model.card, model.networks, part.calibration, self.alive, instrument.profile)
        state.decision_phase = instrument.decision_phase
        self._front_ends = [front_end(state) for front_end in instrument.front_ends]
        ranking = [front_end.branches for front_end in instrument.front_ends]
        self._answers = {x.facet: x(state, ranking) for x in instrument.answers if x.classes_in(model.card)}
        self._sent = sorted(self._answers.values(), key=lambda answer: not answer.sent_first)
        self._decided = -1
        self._arrived_s = -math.inf
        self._put_off_s: deque[float] = deque()
        """When decisions were due whose samples had not arrived."""

    def sense(self, sample: Sample, now: Now) -> list[Event]:
        """Give the sample to the front ends that read its sensor."""
        sensor, events = sample.sensor, []
        if sensor not in self._liveness:
            return []
        self._liveness[sensor].see(sample)
        self.alive[sensor] = self._liveness[sensor].alive(now.heard_s)
        for front_end in self._front_ends:
            if front_end.sensor != sensor:
                continue
            if now.time_s - sample.time_s > LOST_AFTER_S:
                front_end.skip()
                continue
            found = front_end.push(sample)
            for other in self._front_ends:
                if other.sensor != sensor and self.alive[other.sensor]:
                    found = other.vet(found, sample.arrival_s)
            if now.muted or max(now.time_s, sample.arrival_s) - sample.time_s > STREAMS[sensor].late_s:
                found = [(signal, value) for signal, value in found if not isinstance(signal, Trigger)]
            events += self._events(found, now)
        self._arrived_s = sample.arrival_s
        return events + self._catch_up(sample.time_s, now)

    def advance(self, now: Now) -> list[Event]:
        """Notice lost sensors, and decide if a decision is due."""
        events = []
        for sensor, liveness in self._liveness.items():
            if self.alive[sensor] and not liveness.alive(now.heard_s):
                self.alive[sensor] = False
                events += self._events(
                    [x for each in self._front_ends if each.sensor == sensor for x in each.lose()], now
                )
        due = math.floor(now.time_s * DECISION_RATE_HZ + self.state.decision_phase + 1e-6)
        if due > self._decided or (now.muted and self.state.playing):
            self._decided = due
            if self._held_up(now):
                self._put_off_s.append(now.time_s)
            else:
                self._put_off_s.clear()
                self._decide(now)
            events += self.opening(now.time_s)
            for answer in self._sent:
                events += answer.probabilities(self._name, now.time_s)
        return events

    def opening(self, now_s: float) -> list[Event]:
        """Whatever has not been announced yet, which at first is rest."""
        return [event for answer in self._sent for event in answer.change(self._name, now_s)]

    def _held_up(self, now: Now) -> bool:
        """Deciding again on the same window would pile up evidence for what was played before."""
        return self.alive.get("imu", False) and not now.muted and now.heard_s - self._arrived_s > HELD_UP_S

    def _catch_up(self, captured_s: float, now: Now) -> list[Event]:
        """Make the decisions that were put off, each as the late samples reach its time. Lost samples get just one."""
        if not self._put_off_s or self._put_off_s[0] > captured_s:
            return []
        while self._put_off_s and self._put_off_s[0] <= captured_s:
            self._put_off_s.popleft()
        self._decide(now)
        return self.opening(now.time_s)

    def _decide(self, now: Now) -> None:
        opinions: dict[BranchName, Opinion] = {}
        self.state.muted = now.muted
        for front_end in () if now.muted else self._front_ends:
            opinions.update(front_end.opinions(now.time_s))
        answers = list(self._answers.values())
        for answer in answers:
            answer.decide(opinions, self._answers)
        self.state.playing = any(answer.decider.playing for answer in answers)
        if self._observer:
            announced = self._instrument.label_for({answer.facet.name: answer.label for answer in answers})
            self._observer(Verdict(self._name, now.time_s, opinions, answers[0].fused, announced))

    def _events(self, found: list[SignalValue], now: Now) -> list[Event]:
        return [Event(now.time_s, self._name, signal, (value,)) for signal, value in found]
