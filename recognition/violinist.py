"""Everything that is recognised about one violinist."""

import math
from collections import defaultdict
from collections.abc import Callable

from ..streams.liveness import LATE_S, LOST_AFTER_S, Liveness
from ..streams.samples import DepthFrame, Floats, ImuSample, Sample, Sensor, sensor_of
from ..streams.signals import Event, Trigger
from .announcer import Announcer, Now, Verdict
from .bow.follower import BowFollower
from .bow.meters import Message
from .bow.signals import ARTICULATION
from .branches import Branches, branches_for
from .calibration import Calibration
from .card import SENSOR_OF, BranchName
from .decision import DECISION_RATE_HZ, STROKE_MARGIN, Decider, Wariness
from .feeds import DepthFeed, ImuFeed
from .fusion import Opinion, fuse, only_rest
from .model import Model
from .recall import recall_for


class Violinist:
    def __init__(
        self, name: str, model: Model, calibration: Calibration, observer: Callable[[Verdict], None] | None
    ) -> None:
        self._name, self._card, self._observer = name, model.card, observer
        self._imu, self._depth = ImuFeed(calibration), DepthFeed(calibration, model.card.recipe, model.sight)
        self._branches: dict[Sensor, Branches] = {sensor: branches_for(model, sensor) for sensor in model.card.sensors}
        self._bow = BowFollower(calibration)
        self._decider = Decider(len(model.card.classes), Wariness(), STROKE_MARGIN)
        self._recall = recall_for(model)
        self._liveness: dict[Sensor, Liveness] = defaultdict(Liveness)
        self._fed_s: dict[Sensor, float] = defaultdict(lambda: -math.inf)
        self.alive: dict[Sensor, bool] = {"imu": False, "depth": False}
        self._announcer = Announcer(name, ARTICULATION.with_classes(model.card.classes))
        self._decided = -1

    def sense(self, sample: Sample, now: Now) -> list[Event]:
        """The fast path, and the sample's way into the networks' windows."""
        if not isinstance(sample, ImuSample | DepthFrame):
            return []
        sensor, (now_s, heard_s, muted) = sensor_of(sample), now
        self._liveness[sensor].see(sample)
        self.alive[sensor] = self._liveness[sensor].alive(heard_s)
        if now_s - sample.time_s > LOST_AFTER_S:
            return []
        messages = self._sense_imu(sample) if isinstance(sample, ImuSample) else self._sense_depth(sample)
        if muted or max(now_s, sample.arrival_s) - sample.time_s > LATE_S[sensor]:
            messages = [each for each in messages if not isinstance(each[0], Trigger)]
        return self._events(messages, now_s)

    def _sense_imu(self, sample: ImuSample) -> list[Message]:
        sample = self._imu.correct(sample)
        rows, begins = self._imu.rows(sample)
        self._feed("imu", sample, rows, begins)
        if self._recall:
            self._recall.push(rows)
        return self._bow.imu(sample, self._decider.playing)

    def _sense_depth(self, frame: DepthFrame) -> list[Message]:
        view, bow = self._depth.see(frame)
        if "depth" in self._branches:
            self._feed("depth", frame, *self._depth.rows(frame, view, bow))
        return self._bow.depth(bow, self._depth.time_s(frame), self._decider.playing, self.alive["imu"])

    def _feed(self, sensor: Sensor, sample: Sample, rows: list[Floats], begins: bool) -> None:
        if rows and sensor in self._branches:
            self._branches[sensor].push(rows, begins)
            self._fed_s[sensor] = sample.arrival_s

    def advance(self, now: Now) -> list[Event]:
        """Notice lost sensors, and decide if a decision is due."""
        events, (now_s, heard_s, muted) = [], now
        for sensor, liveness in self._liveness.items():
            if self.alive[sensor] and not liveness.alive(heard_s):
                self.alive[sensor] = False
                events += self._events(self._bow.lost(sensor), now_s)
        due = math.floor(now_s * DECISION_RATE_HZ + 1e-6)
        if due > self._decided or (muted and self._decider.playing):
            self._decided = due
            events += self._decide(now_s, muted)
        return events

    def opening(self, now_s: float) -> list[Event]:
        return self._announce(only_rest(self._card), now_s)

    def _decide(self, now_s: float, muted: bool) -> list[Event]:
        by_sensor = {
            sensor: branches.opinions()
            for sensor, branches in self._branches.items()
            if now_s - self._fed_s[sensor] <= LOST_AFTER_S and not muted
        }
        opinions: dict[BranchName, Opinion] = {
            name: by_sensor[SENSOR_OF[name]][name] for name in self._card.branches if SENSOR_OF[name] in by_sensor
        }
        fused = fuse(self._card, opinions)
        decisive, probabilities = self._recall.sharpen(fused, opinions) if self._recall else (fused, fused)
        if opinions:
            self._decider.update(decisive)
        else:
            self._decider.stop()
        if self._observer:
            announced = self._card.classes[self._decider.current]
            self._observer(Verdict(self._name, now_s, opinions, probabilities, announced))
        return self._announce(probabilities, now_s) + self._announcer.probabilities(probabilities, now_s)

    def _announce(self, probabilities: Floats, now_s: float) -> list[Event]:
        return self._announcer.announce(self._decider.current, probabilities, now_s)

    def _events(self, messages: list[Message], now_s: float) -> list[Event]:
        return [Event(now_s, self._name, signal, (value,)) for signal, value in messages]
