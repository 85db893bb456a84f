"""The daemon's own messages: the heartbeat, the sensors and the switches."""

import math
from collections.abc import Mapping

from ..streams.samples import Event, Sensor
from .lineup import Lineup

HEARTBEAT_S = 0.5


class Health:
    def __init__(self) -> None:
        self.due_s = 0.0
        self._told: Mapping[str, int] = {}

    def events(self, now_s: float, facts: Mapping[str, int]) -> list[Event]:
        """`facts` are by address. Each is sent when it changes, and again with every heartbeat."""
        beat = now_s >= self.due_s
        if not beat and facts == self._told:
            return []
        events = []
        if beat:  # Beats that a stall has missed are not made up.
            self.due_s = (math.floor(now_s / HEARTBEAT_S + 0.5) + 1) * HEARTBEAT_S
            events.append(Event(now_s, "/downbow/heartbeat", (now_s,)))
        # What a reload has removed is announced as off, once.
        current = {address: False for address, was in self._told.items() if was} | dict(facts)
        events += [Event(now_s, key, (int(on),)) for key, on in current.items() if beat or on != self._told.get(key)]
        self._told = facts
        return events


def sensor_addresses(lineup: Lineup) -> dict[tuple[str, Sensor], str]:
    return {(part, name): f"/downbow/sensor/{part}/{name}" for part in lineup for name in sorted(lineup[part].sensors)}
