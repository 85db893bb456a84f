"""The demo's players. They take the place of a show's sensors, and do as the console's prompts ask."""

import threading
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ...calibration.prompts import Prompt
from ...calibration.strokes import PLAYING_S, STROKE_S, exercise
from ...daemon.runtime.clock import Clock
from ...daemon.runtime.sensors import Sensors
from ...drivers.driver import Driver
from ...drivers.inbox import Inbox
from ...drivers.supervisor import Status
from ...simulator import Passage, Performance, perform, piano, programmes
from ...simulator.piano.script import FAULTS, TECHNIQUES
from ...simulator.script import ARTICULATIONS, BOW_SET, EVERYDAY, NON_PLAYING, PIZZICATO
from ...streams.framing import Framing, Region
from ...streams.kinds import STREAMS
from ...streams.names import osc_name
from ...streams.samples import Landmarks, Sample, Sensor
from ...streams.session.codec import counted_from
from ...streams.signals import REST
from ...streams.skeleton import ARMS

AnyPerformance = Performance | piano.Performance
OnSample = Callable[[AnyPerformance, float, Sample], None]
"""Given the performance, the time within it, and the sample."""
_GESTURES = ("wave", "circle", "clap")
_REACTION_S = 0.3
_AFTERWARDS_S = 6.0  # Longer than the pause between two prompts.


@dataclass(frozen=True)
class _Round:
    performance: AnyPerformance
    samples: Iterator[Sample]


class SimulatedPlayer(threading.Thread):
    def __init__(self, part: str, sensors: frozenset[Sensor], seed: int, on_sample: OnSample) -> None:
        super().__init__(name=f"simulated {part}", daemon=True)
        self.part, self.region, self.stopping = part, Region(), threading.Event()
        self.arrivals_s: dict[Sensor, deque[float]] = {sensor: deque(maxlen=100) for sensor in sensors}
        self.counts: dict[Sensor, int] = defaultdict(int)
        self._on_sample, self._preparer = on_sample, ThreadPoolExecutor(1)
        self._piece = (piano if part == "piano" else programmes).demo_performances(seed)
        self._first = self._next_round()
        self._answer: tuple[Future[_Round], float] | None = None

    def begin(self, clock: Clock, inbox: Inbox) -> None:
        self._clock, self._inbox = clock, inbox
        self.start()

    def answer(self, prompt: Prompt, start_s: float) -> None:
        """Break off the piece for what a prompt asks."""
        if prompt == exercise(0)[0]:
            script = [Passage(BOW_SET, prompt.seconds + _REACTION_S), Passage("legato", PLAYING_S, 1 / STROKE_S, 0.7)]
        elif prompt.label and prompt.seconds > STROKE_S:
            seconds, name = prompt.seconds + _AFTERWARDS_S, osc_name(prompt.label.casefold())
            script = [(_at_the_piano if self.part == "piano" else _on_the_violin)(name, seconds)]
        else:
            return
        self._answer = self._preparer.submit(self._improvise, script), start_s

    def run(self) -> None:
        current, shift_s = self._first, 0.0
        with self._preparer:
            while not self.stopping.is_set():
                current, shift_s = self._play(current, shift_s)

    def _play(self, current: _Round, shift_s: float) -> tuple[_Round, float]:
        """`shift_s` puts it on the clock. Returns what comes next."""
        performance, coming, begun_s = current.performance, None, self._clock() if shift_s else 0.0
        for sample in current.samples:
            if self.stopping.wait(max(sample.arrival_s + shift_s - self._clock(), 0.0)):
                return current, shift_s
            if (answer := self._answer) and answer[0].done():
                self._answer = None
                return answer[0].result(), answer[1]
            # Synthesising a round's sound takes long enough to look like a lost microphone.
            if coming is None and sample.time_s >= performance.end_s - 3.0:
                coming = self._preparer.submit(self._next_round)
            if sample.arrival_s + shift_s >= begun_s - 0.1:
                self._deliver(shifted := counted_from(-shift_s, sample))
                self._on_sample(performance, sample.time_s, shifted)
        following = coming.result() if coming else self._next_round()
        return following, performance.end_s + shift_s - following.performance.start_s

    def _deliver(self, sample: Sample) -> None:
        if isinstance(sample, Landmarks) and not _within(sample, self.region):
            sample = replace(sample, pose=sample.pose * np.nan, hand=sample.hand * np.nan)
        sensor, sample = sample.sensor, replace(sample, arrival_s=max(sample.arrival_s, self._clock()))
        self._inbox.put(sample, (self.part, sensor), STREAMS[sensor].queue_limit)
        self.arrivals_s[sensor].append(sample.arrival_s)
        self.counts[sensor] += 1

    def _next_round(self) -> _Round:
        return self._prepared(next(self._piece))

    def _improvise(self, script: list) -> _Round:
        like = self._first.performance
        if isinstance(like, Performance):
            return self._prepared(perform(script, like.player, like.room))
        return self._prepared(piano.perform(script, like.pianist, like.room))

    def _prepared(self, performance: AnyPerformance) -> _Round:
        inputs = performance.take(frozenset(self.arrivals_s), part=self.part).inputs()
        samples = (each for each in inputs if isinstance(each, Sample))
        return _Round(performance, chain([next(samples)], samples))  # Most of the work goes into the first sample.


class SimulatedSensors(Sensors):
    def __init__(self, players: Mapping[str, SimulatedPlayer], clock: Clock, inbox: Inbox) -> None:
        super().__init__(clock, inbox)
        self._players = players

    def change(self, wanted: Iterable[tuple[str, Sensor, Driver]]) -> None:
        for part, _, driver in wanted:
            if part in self._players and isinstance(driver, Framing):
                self._players[part].region = driver.region or Region()
        for player in self._players.values():
            if player.ident is None:
                player.begin(self._clock, self._inbox)

    def statuses(self) -> dict[tuple[str, Sensor], Status]:
        found = {}
        for part, player in self._players.items():
            for sensor, arrivals in player.arrivals_s.items():
                times_s, dropped = arrivals.copy(), self._inbox.dropped[part, sensor]
                rate_hz = (len(times_s) - 1) / max(times_s[-1] - times_s[0], 1e-3) if times_s else 0.0
                state = "alive" if times_s else "starting"
                found[part, sensor] = Status(state, "", player.counts[sensor], 0, dropped, 0, rate_hz, 0.0, None)
        return found

    def close(self) -> None:
        for player in self._players.values():
            player.stopping.set()
        for player in self._players.values():
            player.join()


def _within(frame: Landmarks, region: Region) -> bool:
    x, y = frame.pose[ARMS[frame.side].shoulder, :2]
    return not (x < region.left or x > region.right or y < region.top or y > region.bottom)


def _on_the_violin(name: str, seconds: float) -> Passage:
    """A name that the simulator does not know gets one of its gestures, and always the same."""
    if name not in (*ARTICULATIONS, PIZZICATO, *NON_PLAYING):
        name = "page_turn" if name == REST else _GESTURES[zlib.crc32(name.encode()) % len(_GESTURES)]
    return Passage(name, seconds, dynamics=0.8, violin=name not in EVERYDAY)


def _at_the_piano(name: str, seconds: float) -> piano.Passage:
    posture, _, technique = name.rpartition("_")
    if name == REST:
        return piano.Passage("page_turn", seconds)
    if technique in TECHNIQUES:
        return piano.Passage(technique, seconds, None if posture in ("", "balanced") else FAULTS[0])
    fault = next((each for each in FAULTS if name in each), None)
    return piano.Passage("chord", seconds, fault, notes_per_s=0.8 + zlib.crc32(name.encode()) % 3 * 0.2)
