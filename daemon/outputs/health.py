"""The daemon's own messages: the heartbeat, the switches, and whatever keeps recognition from working."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ...drivers.supervisor import Condition
from ...streams.orders import SWITCHES
from ...streams.samples import Sensor
from ...streams.signals import Args, Event, Flag, Signal, Value

DOWNBOW = "downbow"
"""Stands in place of a part in these messages."""
HEARTBEAT_S = 0.5
HEARTBEAT = Value("heartbeat", "Seconds running", limits=(0.0, math.inf), unit="s")
STATES = {name: Flag(f"state/{name}", f"{name.capitalize()} is on") for name in SWITCHES}
SCENE = Value("state/scene", "Scene number")
BEHIND = Flag("behind", "Recognition is behind")
REPLAY, REPLAY_TIME = Flag("replay", "This is a replay"), Value("replay/time", "Place in the session", unit="s")
BEHIND_REMEDY = "Recognition is behind, so bow changes and pictures are being left out. Close other programs."

SensorKey = tuple[str, Sensor]
"""A part and one of its sensors."""
Facts = dict[Signal, Args]


@dataclass(frozen=True)
class Health:
    """How well recognition is working."""

    alive: Mapping[SensorKey, bool] = field(default_factory=dict)
    """Every sensor of the show."""
    conditions: Mapping[SensorKey, Condition] = field(default_factory=dict)
    """What each sensor's driver says of it. A replay has none."""
    failed: Mapping[str, str] = field(default_factory=dict)
    """Why each part, cue or output that has just failed did so."""
    behind: bool = False

    def troubles(self, sensors: bool = True) -> list[str]:
        """In sentences for the operator."""
        of_sensors = [f"{part} {sensor}: {x.detail}" for (part, sensor), x in self.conditions.items() if x.cause]
        failures = [f"{what}: {why}" for what, why in self.failed.items()]
        return ([BEHIND_REMEDY] if self.behind else []) + failures + (of_sensors if sensors else [])

    def facts(self) -> Facts:
        facts: Facts = {BEHIND: (int(self.behind),)}
        for (part, sensor), alive in self.alive.items():
            state, cause, detail = self.conditions.get((part, sensor), ("alive", "", ""))
            facts[Flag(f"sensor/{part}/{sensor}", f"{sensor} is alive")] = (int(alive),)
            facts[Flag(f"degraded/{part}/{sensor}", f"{sensor} is degraded")] = (int(state == "degraded"),)
            facts[Signal(f"cause/{part}/{sensor}", f"What is wrong with {sensor}")] = (cause, detail if cause else "")
            facts[Flag(f"failed/{part}", f"{part} was restarted")] = (int(part in self.failed),)
        return facts


def resting_facts(sensors: Iterable[SensorKey]) -> Facts:
    """The health and the switches of a show that has not begun."""
    return Health(dict.fromkeys(sensors, False)).facts() | dict.fromkeys(STATES.values(), (0,))


class Heartbeat:
    """Each fact is sent when it changes, and again with every heartbeat, except for an empty text."""

    def __init__(self) -> None:
        self.due_s = 0.0
        self._told: Facts = {}

    def events(self, now_s: float, facts: Facts) -> list[Event]:
        events, told, self._told = [], self._told, facts
        if beat := now_s >= self.due_s:  # Beats that a stall has missed are not made up.
            self.due_s = (math.floor(now_s / HEARTBEAT_S + 0.5) + 1) * HEARTBEAT_S
            events.append(Event(now_s, DOWNBOW, HEARTBEAT, (now_s,)))
        # What a reload has removed is announced as off, once.
        removed: Facts = {signal: (0,) for signal, args in told.items() if args == (1,)}
        for signal, args in (removed | facts).items():
            if args != told.get(signal, ("", "")) or (beat and args[0] != ""):
                events.append(Event(now_s, DOWNBOW, signal, args))
        return events
