"""The deterministic core. It reads no clock, opens nothing and never looks ahead."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..streams.samples import Control, Event, Input, Sensor, Tick
from .announcer import Verdict
from .calibration import Calibration
from .model import Model
from .piano.card import PianoCard
from .piano.pianist import Pianist
from .violinist import Violinist


@dataclass(frozen=True)
class Part:
    model: Model
    calibration: Calibration = field(default_factory=Calibration)


def _player(name: str, part: Part, observer: Callable[[Verdict], None] | None) -> Violinist | Pianist:
    if isinstance(part.model.card, PianoCard):
        return Pianist(name, part.model, part.model.card, observer)
    return Violinist(name, part.model, part.calibration, observer)


class Core:
    """Live play, replay and evaluation all push the same inputs through this, and so get the same events."""

    def __init__(self, parts: Mapping[str, Part], observer: Callable[[Verdict], None] | None = None) -> None:
        self._players = {name: _player(name, part, observer) for name, part in parts.items()}
        self._now_s = 0.0
        self._opened = False
        self._silencers: set[str] = set()

    def push(self, item: Input) -> list[Event]:
        now_s = self._now_s = max(self._now_s, item.time_s)
        events: list[Event] = []
        if not self._opened:
            self._opened = True
            events += [event for player in self._players.values() for event in player.opening(now_s)]
        if isinstance(item, Control):
            if item.name != "arm":
                (self._silencers.add if item.on else self._silencers.discard)(item.name)
        elif not isinstance(item, Tick) and item.part in self._players:
            events += self._players[item.part].sense(item, now_s, bool(self._silencers))
        for player in self._players.values():
            events += player.advance(now_s, bool(self._silencers))
        return events

    def alive(self) -> dict[tuple[str, Sensor], bool]:
        return {(name, sensor): up for name, player in self._players.items() for sensor, up in player.alive.items()}
