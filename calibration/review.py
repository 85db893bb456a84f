"""Cuts a label down to the stretches that were really played and really received, and says why."""

from bisect import bisect
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from ..models.evaluation import techniques_of
from ..recognition.calibration import Calibration
from ..recognition.core import Core, Part
from ..recognition.model import Model
from ..recognition.part import Verdict
from ..recognition.strings.presence import PIZZICATO, SOUND
from ..streams.kinds import STREAMS
from ..streams.liveness import LOST_AFTER_S
from ..streams.names import osc_name
from ..streams.samples import Floats, Input, Sample, Sensor
from ..streams.signals import REST
from ..streams.takes import Label
from .playing import PAUSE_S, RATE_HZ, Mask, Watcher, over, watcher_for, without_pauses
from .received import GAP_S, Arrivals, DropoutError, in_gap, require_working_imu, runs

ANNOUNCED_AFTER_S = 0.8  # about this long after playing starts or stops
AFTER_GAP_S = 0.3
PATCHY = 0.6  # with this share of three seconds in short gaps, little but the bridges is left
LEAST_UNHEARD = 0.4  # of a label. Less, which the model does not take for playing either, is a chance movement


@dataclass(frozen=True)
class Review:
    kept: list[Label]
    fault: str
    """Why anything was cut, with the remedy."""
    dropped_s: float
    """How much was cut because a sensor dropped out. If any was, that is the fault."""


def seconds_of(labels: Sequence[Label]) -> float:
    return sum(label.end_s - label.start_s for label in labels)


class Reviewer:
    """Follows one player's inputs, live or recorded, and keeps a few numbers of each."""

    def __init__(
        self, model: Model, part: str, sensors: Collection[Sensor], calibration: Calibration, hand: bool = False
    ) -> None:
        self._watchers: dict[Sensor, Watcher] = {x: watcher_for(x, model, calibration, hand) for x in sorted(sensors)}
        self._arrivals = {sensor: Arrivals() for sensor in sensors}
        self._seen: dict[Sensor, tuple[list[float], list]] = {sensor: ([], []) for sensor in sensors}
        # As in fusion, an armband alone says whether its wearer plays.
        self._bowed = model.instrument.family == "strings"
        others: list[Sensor] = [x for x in self._watchers if not (self._bowed and x == "audio")]
        self._judges: list[Sensor] = ["imu"] if "imu" in sensors else others or ["audio"]
        known = model.classes_for(sensors) if self._bowed else (*model.card.classes, *techniques_of(model))
        self._known = {osc_name(name.casefold()) for name in known}
        self._decided_s, self._heard = [-1.0], [False]
        self._sounded = [False]

        def note(verdict: Verdict) -> None:
            self._decided_s.append(verdict.time_s - ANNOUNCED_AFTER_S)
            self._heard.append(verdict.announced != REST)
            self._sounded.append(getattr(verdict.opinions.get(SOUND), "playing", 0.0) > 0.5)

        self._core = None if hand else Core({part: Part(model, calibration)}, note)

    def push(self, item: Input) -> None:
        if not isinstance(item, Sample) or (sensor := item.sensor) not in self._watchers:
            return
        if self._core and sensor in (*self._judges, "audio"):
            self._core.push(item)
        if self._arrivals[sensor].add(item) and (row := self._watchers[sensor].read(item)) is not None:
            self._seen[sensor][0].append(item.time_s)
            self._seen[sensor][1].append(row)

    def blind(self) -> set[Sensor]:
        """The sensors that delivered, but never showed a player."""
        return {x for x, (times_s, _) in self._seen.items() if self._arrivals[x].times_s and not times_s}

    def review(self, label: Label, without: Collection[Sensor] = ()) -> Review:
        grid_s = np.linspace(label.start_s, label.end_s, max(2, round(seconds_of([label]) * RATE_HZ) + 1))
        sensors: list[Sensor] = [sensor for sensor in self._watchers if sensor not in without]
        if "imu" in sensors:
            times_s, rows = self._seen["imu"]
            require_working_imu(times_s[(near := _near(times_s, grid_s))], rows[near])
        good, faults = np.ones(len(grid_s), bool), []
        for sensor in sensors:
            if (lost := _lost(grid_s, self._arrivals[sensor].times_s, sensor)).any():
                faults.append(str(DropoutError(sensor, lost.sum() / RATE_HZ, label.name)))
                good &= ~over(maximum_filter1d, lost, 2 * AFTER_GAP_S)
        dropped_s = seconds_of([label]) * float((~good).mean())
        if label.name.casefold() != REST:
            for sensor in sensors:
                if (unseen := _lost(grid_s, self._seen[sensor][0], sensor)).any():
                    faults.append(_unseen(sensor, unseen.sum() / RATE_HZ, label.name))
                    good &= ~unseen
            if good.any():
                for played, by in self._evidence(grid_s, good, sensors, label.name):
                    if unplayed_s := (good & ~played).sum() / RATE_HZ:
                        faults.append(_unplayed(unplayed_s, label.name, by, "instrument" if self._bowed else "piano"))
                    good = good & played
        least = min(PAUSE_S * RATE_HZ, len(grid_s) / 2)
        kept = [Label(float(grid_s[a]), float(grid_s[b - 1]), label.name) for a, b in runs(good) if b - a >= least]
        return Review(kept, "" if good.all() else faults[0], dropped_s)

    def _evidence(
        self, grid_s: Floats, received: Mask, sensors: list[Sensor], name: str
    ) -> list[tuple[Mask, list[Sensor]]]:
        """When the class was played, by each group of sensors that must agree that it was."""
        new = osc_name(name.casefold()) not in self._known
        judges: list[Sensor] = [x for x in self._judges if x in sensors]
        if not (self._bowed and "audio" in sensors):
            return [(self._played(grid_s, received, judges, new, self._heard), sensors)]
        found = [(self._played(grid_s, received, ["audio"], new, self._sounded), list[Sensor](["audio"]))]
        audible = found[0][0][received].mean() >= LEAST_UNHEARD
        if not judges or judges == ["audio"] or name.casefold() == PIZZICATO or (new and audible):
            return found
        # A new class that makes no sound is a gesture.
        return [*([] if new else found), (self._played(grid_s, received, judges, new, self._heard), judges)]

    def _played(self, grid_s: Floats, received: Mask, judges: list[Sensor], new: bool, said: list[bool]) -> Mask:
        """`said` is whether the model took each moment for playing."""
        looks = np.ones(len(grid_s), bool)
        for sensor in judges:
            times_s, rows = self._seen[sensor]
            near = _near(times_s, grid_s)
            if not rows[near]:
                return ~received
            even = np.column_stack([np.interp(grid_s, times_s[near], x) for x in np.transpose(rows[near])])
            for start, stop in runs(received):
                looks[start:stop] &= without_pauses(self._watchers[sensor].playing(even[start:stop], new))
        near = _near(self._decided_s, grid_s)
        heard = np.interp(grid_s, self._decided_s[near], said[near]) > 0.5
        return without_pauses(heard | looks & (looks[received].mean() >= LEAST_UNHEARD))


def _near(times_s: list[float], grid_s: Floats) -> slice:
    return slice(max(bisect(times_s, grid_s[0]) - 1, 0), bisect(times_s, grid_s[-1]) + 1)


def _lost(grid_s: Floats, times_s: list[float], sensor: Sensor) -> Mask:
    """The feeds bridge a radio's short freezes, in a lesson as in a concert. Sound cannot be bridged."""
    times_s = times_s[_near(times_s, grid_s)]
    patchy = over(uniform_filter1d, in_gap(grid_s, times_s).astype(float), 3) > PATCHY
    return in_gap(grid_s, times_s, GAP_S if sensor == "audio" else LOST_AFTER_S) | patchy


def _unseen(sensor: Sensor, seconds: float, name: str) -> str:
    if sensor == "audio":
        return f"The microphone was muted or dropped out for {seconds:.1f} s during {name}. Check that it is on."
    return f"The {STREAMS[sensor].device} lost sight of the player for {seconds:.1f} s during {name}. Clear its view."


def _unplayed(seconds: float, name: str, sensors: list[Sensor], instrument: str) -> str:
    if "audio" in sensors:
        what, check = "No playing was heard", f"the microphone is near the {instrument}"
    else:
        what, check = (
            "The arm kept still or only swayed",
            f"the {STREAMS[sensors[-1]].device} follows the arm that plays",
        )
    return f"{what} for {seconds:.1f} s of {name}. Play from start to end, and check that {check}."
