"""Simulated sensors for timing. One phrase is made beforehand and repeated, so simulating is not counted."""

import heapq
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count

from ...daemon.config.parts import LoadedParts
from ...daemon.runtime.clock import Clock
from ...drivers.inbox import Inbox
from ...recognition.instruments import Instrument
from ...simulator import Passage, Player, perform, piano
from ...streams.kinds import STREAMS
from ...streams.samples import SENSORS, Sample, Sensor
from ...streams.session.codec import counted_from

PHRASE_S = 4.0
# Real sensors do not deliver at the same instant. This offset is not a simple fraction of any sensor's period.
APART_S = 0.0073
_MOST_PHRASES = 8
# Playing with no rests, for each family of instruments. Tremolo takes the most work.
_PERFORMANCES = {
    "strings": lambda instrument, seed: perform(
        [Passage("detache", PHRASE_S / 2, 3.0, 0.8), Passage("tremolo", PHRASE_S / 2, 12.0, 0.8)],
        Player(instrument=instrument),
        seed=seed,
    ),
    "piano": lambda instrument, seed: piano.perform([piano.Passage("scale", PHRASE_S, None, 8.0, 0.6)]),
}


def streams_of(loaded: LoadedParts) -> list[tuple[str, Sensor]]:
    return [(part, sensor) for part, player in loaded.items() for sensor in SENSORS if sensor in player.sensors]


def samples_for(loaded: LoadedParts) -> Iterator[Sample]:
    """Samples for every sensor of the show, without end, in the order of arrival."""
    phrase, loops = cache(_phrase), []
    for number, (part, sensor) in enumerate(streams_of(loaded)):
        # Parts with the same sound would be taken for one player whom two microphones hear.
        instrument, seed = loaded[part].part.model.instrument, list(loaded).index(part) % _MOST_PHRASES
        seed = seed if "audio" in loaded[part].sensors else 0
        loops.append(_repeated(phrase(instrument, seed, sensor), part, number * APART_S % 0.04))
    return heapq.merge(*loops, key=lambda sample: sample.arrival_s)


def _phrase(instrument: Instrument, seed: int, sensor: Sensor) -> list[Sample]:
    performance = _PERFORMANCES[instrument.family](instrument.name, seed)
    return [item for item in performance.take([sensor]).inputs() if isinstance(item, Sample)]


def _repeated(phrase: Sequence[Sample], part: str, start_s: float) -> Iterator[Sample]:
    for round_ in count():
        for sample in phrase:
            yield counted_from(-start_s - round_ * PHRASE_S, replace(sample, part=part))


class SampleFeeder(threading.Thread):
    """Hands each sample to the engine when it is due, from another thread, as a driver does."""

    def __init__(self, samples: Iterator[Sample], clock: Clock, inbox: Inbox) -> None:
        super().__init__(name="simulated sensors", daemon=True)
        self._samples, self._clock, self._inbox = samples, clock, inbox
        self._stopping = threading.Event()

    def run(self) -> None:
        for sample in self._samples:
            if self._stopping.wait(max(sample.arrival_s - self._clock(), 0.0)):
                return
            sensor = sample.sensor
            self._inbox.put(
                replace(sample, arrival_s=self._clock()), (sample.part, sensor), STREAMS[sensor].queue_limit
            )

    def close(self) -> None:
        self._stopping.set()
        self.join()
