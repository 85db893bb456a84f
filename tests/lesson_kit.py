"""Simulated players who follow prompts, through sensors that drop out."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import count

import numpy as np
from piano_kit import hand_take, played

from downbow.calibration.measure import measure, measure_live
from downbow.calibration.teaching import teach
from downbow.daemon.runtime.live_lesson import Plan, give_lesson
from downbow.daemon.runtime.part_capture import LivePart
from downbow.models.evaluation import verdicts_on
from downbow.models.fast_path.readings import true_axis
from downbow.recognition.calibration import Calibration
from downbow.recognition.model import load_model
from downbow.simulator import HALF_DEPTH_SHAPE, Band, Passage, Player, Room, perform
from downbow.streams.errors import DownbowError
from downbow.streams.samples import Tick
from downbow.streams.session.codec import PartInfo, counted_from
from downbow.streams.takes import Label

BIAS_DPS, LAG_S, LESSON_S = (3.0, -6.0, 4.0), 0.08, 8.0
# When a dropout begins, in seconds from the prompt to keep still, and from the prompt to play.
EXERCISE_PHASES = {"before": -1.0, "still": 0.6, "still's end": 3.2, "first stroke": 4.4, "middle": 8.0, "end": 12.0}
LESSON_PHASES = {"pause": -2.0, "start": 0.3, "middle": 3.0, "held-out end": 6.5}


@dataclass(frozen=True)
class Dropout:
    sensor: str
    start_s: float
    seconds: float
    frozen: bool = False

    def spoil(self, inputs, origin_s=0.0):
        last = None
        for item in inputs:
            own = not isinstance(item, Tick) and item.sensor == self.sensor
            if not own or not 0 <= item.time_s - origin_s - self.start_s < self.seconds:
                last = item if own else last
                yield item
            elif self.frozen and last:
                yield replace(last, time_s=item.time_s, arrival_s=item.arrival_s)
            else:
                yield Tick(item.arrival_s)

    def within(self, take, origin_s=0.0):
        return replace(take, inputs=lambda: self.spoil(take.inputs(), origin_s))


def rendered(take):
    inputs = list(take.inputs())
    return replace(take, inputs=lambda: iter(inputs))


class Follower:
    """A prompter whose player begins the take that `answer` gives for a prompt, and otherwise repeats the last."""

    def __init__(self, first, answer):
        self._take, self._answer, self._start_s, self.shown = first, answer, 0.0, {}

    def prompt(self, prompt, start_s, left_s):
        if start_s not in self.shown and (take := self._answer(prompt)):
            self._take, self._start_s = take, start_s
        self.shown[start_s] = prompt

    def inputs(self):
        now_s = 0.0
        for _ in count():
            start_s = self._start_s
            for item in self._take.inputs():
                if self._start_s != start_s:
                    break
                if item.time_s + start_s >= now_s - 0.02:
                    now_s = item.time_s + start_s
                    yield counted_from(-start_s, item)
            else:
                self._start_s = now_s + 0.02


@cache
def exercise(sensors, seed):
    player = replace(Player.random(seed), band=Band(roll_deg=70 * seed, gyro_bias_dps=BIAS_DPS))
    script = [Passage("bow_set", 4.3), Passage("legato", 10.0, 0.8, 0.7)]
    performance = perform(script, player, Room(lag_s=LAG_S), seed)
    waiting = perform([Passage("bow_set", 2.5)], player, Room(lag_s=LAG_S), seed)
    return performance, *(rendered(each.take(sensors, HALF_DEPTH_SHAPE)) for each in (performance, waiting))


def calibrated(sensors, dropout, live, seed=0):
    """How it ends: "right", "refused" with the dropout named, or else what went wrong."""
    performance, take, waiting = exercise(sensors, seed)
    try:
        if live:
            player = Follower(waiting, lambda x: take if "keep still" in x.text else "Again" in x.text and waiting)
            found = measure_live(dropout.spoil(player.inputs(), 2.0), take.sensors, Calibration(), 2.0, player)
        else:
            found = measure(dropout.within(take), Calibration())
    except DownbowError as error:
        return _refusal(error, dropout)
    right = "depth" not in sensors or found.region.left < 0.5 < found.region.right < found.region.left + 0.8
    if "imu" in sensors:
        right &= abs(np.angle(complex(*found.down_axis[1:]) / true_axis(performance), deg=True)) < 10
        right &= np.allclose(found.gyro_bias_dps, BIAS_DPS, atol=1.5) and not found.reversed
    if len(sensors) == 2:
        right &= abs(found.depth_lag_s - LAG_S) < 0.03
    return "right" if right else f"wrong: {found}"


def _refusal(error, dropout):
    name = {"imu": "armband", "depth": "depth camera", "camera": "camera", "audio": "microphone"}[dropout.sensor]
    return "refused" if f"The {name} dropped out" in str(error) else f"misnamed: {error}"


@cache
def material(kind, seed):
    """A take of each of two classes. `kind` is "hand" or the sensors."""
    seconds = LESSON_S + 1.0
    if kind == "hand":
        takes = [hand_take(name, seed, seconds) for name in ("curved", "flat")]
    elif {*kind} & {"audio", "camera"}:
        takes = [played(x, name, seed, seconds, kind) for x, name in (("scale", "scale"), ("rotation", "shake"))]
    else:
        takes = [violinist([Passage("legato", seconds, 0.6, 0.4)], "legato", kind, seed)]
        takes += [violinist([Passage("wave", seconds, None, 0.6)], "hello", kind, seed)]
    return {x.labels[0].name: rendered(replace(x, labels=(Label(0.7, 8.7, x.labels[0].name),))) for x in takes}


def violinist(script, name, sensors=("imu",), seed=0, player=None):
    take = perform(script, player or Player(), Room(), seed).take(sensors, HALF_DEPTH_SHAPE, name=name)
    return replace(take, labels=(Label(0.0, take.labels[-1].end_s, name),))


def lesson_with(player, take, names, folder, hand=False, inputs=None, seconds=LESSON_S):
    info = PartInfo(instrument=take.instrument)
    plan = Plan(load_model(None, take.instrument), None, names, seconds, hand, info, folder)
    return give_lesson(plan, LivePart(take.part, None, take.sensors, inputs or player.inputs()), player, lambda: False)


def announced(take, model, name, from_s=2.0):
    """The share of the take for which this is announced."""
    return np.mean([x.announced.endswith(name) for x in verdicts_on(take, model) if x.time_s > from_s])


def _scores(kind, seed, model):
    model = model.narrowed(["hand"]) if kind == "hand" else model
    return np.array([announced(take, model, name) for name, take in material(kind, seed).items()])


@cache
def _clean_scores(kind, seed):
    takes = list(material(kind, seed).values())
    return _scores(kind, seed, teach(takes, load_model(None, takes[0].instrument)).model)


def taught(kind, dropout, live, folder, seed=0, spoilt=0):
    """As `calibrated`. Right is within 15 points of a lesson without the dropout, on the whole of each take."""
    by_name = material(kind, seed)
    takes = list(by_name.values())
    try:
        if live:
            player = Follower(takes[0], lambda prompt: by_name.get(prompt.label))
            inputs = dropout.spoil(player.inputs(), 4.0 + 12.7 * spoilt)
            lesson = lesson_with(player, takes[0], [*by_name], folder, kind == "hand", inputs)
        else:
            takes[spoilt] = dropout.within(takes[spoilt])
            lesson = teach(takes, load_model(None, takes[0].instrument))
    except DownbowError as error:
        return _refusal(error, dropout)
    if lesson.refusal:
        return _refusal(" ".join([lesson.refusal, *lesson.notes]), dropout)
    scores, clean = _scores(kind, seed, lesson.model), _clean_scores(kind, seed)
    return "right" if (scores >= clean - 0.15).all() else f"wrong: {scores.round(2)} against {clean.round(2)}"
