"""All that a replay reaches: outputs, cues and displays. None of them is left with anything stale."""

import time
from collections.abc import Sequence
from typing import Protocol

from ...streams.errors import DownbowError
from ...streams.samples import Control, Event, Input
from ...streams.session import Session
from ...streams.session_codec import Marker
from ..cues.rehearsal import ReplayedCues
from ..health import Health
from ..orders import Fire, Mark, Order, Scene, Switch
from ..outputs.output import Output
from .announced import Announced
from .readings import Alive, Moment

REPLAY_ADDRESS = "/downbow/replay"
_SILENCERS = ("hold", "panic")


class Display(Protocol):
    def see(self, item: Input | None, events: Sequence[Event]) -> None: ...

    def clear(self) -> None: ...


class Audience:
    """`senders` are told of a silence and get health messages. `listeners` get only what is played."""

    def __init__(self, senders: Sequence[Output], cues: ReplayedCues | None = None) -> None:
        self.cues, self.playing = cues, Announced()
        self.display: Display | None = None
        self.alive: Alive = {}
        self._senders, self._listeners = senders, list[Output]()
        self._told, self._health, self._opened_s = Announced(), Health(), time.perf_counter()
        self._sensors: Alive = {}
        self._recorded: set[str] = set()
        self._ordered: set[str] = set()
        self._armed, self._still, self._place_s = True, True, 0.0

    @property
    def switches(self) -> dict[str, bool]:
        """As they were recorded, or as the operator has set them since."""
        on = self._recorded | self._ordered
        return {"arm": self._armed and self.cues is not None, **{name: name in on for name in _SILENCERS}}

    def begin(self, session: Session, listeners: Sequence[Output]) -> None:
        self._listeners = list(listeners)
        self._sensors = {(part, x): False for part in session.header.parts for x in sorted(session.sensors(part))}
        self._told, self._still = Announced(), True  # The session's own opening says what holds now.
        if self.cues:
            self.cues.begin()

    def cut(self, place_s: float) -> None:
        """Before a jump. Then come `warm` for each moment that leads up to the place, `arrive` and `go_on`."""
        self.pause()
        self.playing, self.alive, self._recorded, self._place_s = Announced(), {}, set(), place_s
        if self.cues:
            self.cues.cut(place_s)
        if self.display:
            self.display.clear()

    def warm(self, moment: Moment) -> None:
        self._follow(moment)
        if self.cues:
            self.cues.step(moment)
        if self.display:  # Bow changes that came all at once would be drawn on top of each other.
            self.display.see(moment.item, [x for x in moment.events if not x.address.endswith(("/down", "/up"))])

    def arrive(self, markers: Sequence[Marker]) -> None:
        if self.cues:
            self.cues.arrive(self._place_s, markers, self.switches)

    def go_on(self) -> None:
        self._still = False
        self._report()
        if not self._ordered:
            self._send(self._told.become(self.playing.names, self._place_s))
        if self.cues:
            self.cues.suspend(False)

    def pause(self) -> None:
        self._still = True
        self._silence()
        if self.cues:
            self.cues.suspend(True)

    def play(self, moment: Moment) -> None:
        self._place_s, changed = moment.time_s, moment.alive != self.alive
        self._follow(moment)
        events = [] if self._ordered else moment.events
        self._told.see(events)
        self._send(events)
        if self.cues:
            self.cues.play(moment, self.switches if isinstance(moment.item, Control) else None)
        if self.display:
            self.display.see(moment.item, moment.events)
        if changed or time.perf_counter() - self._opened_s >= self._health.due_s or isinstance(moment.item, Control):
            self._report()

    def idle(self, place_s: float) -> None:
        """Heartbeats, DMX frames and fades go on while nothing is due."""
        self._place_s = place_s
        if self.cues and self._still:
            self.cues.idle()
        self._report()

    def obey(self, order: Order) -> None:
        if isinstance(order, Switch) and order.name != "record":
            was = self._armed if order.name == "arm" else order.name in self._ordered
            on = not was if order.on is None else order.on
            if order.name == "arm":
                self._armed = on
            elif on:
                self._ordered.add(order.name)
            else:  # The operator can also lift one that was recorded, at least from the cues.
                self._ordered.discard(order.name)
                self._recorded.discard(order.name)
            if self.cues:
                self.cues.switch(self.switches)
            if self._ordered:
                self._silence()
            elif not self._still:
                self.go_on()
        elif isinstance(order, Switch | Mark):
            raise DownbowError("A replay records nothing. Add markers with `m` in the terminal, or on the timeline.")
        elif self.cues and isinstance(order, Scene):
            self.cues.stay_in(order.which)
        elif not (self.cues and isinstance(order, Fire)):
            raise DownbowError(
                "That cannot be done in this replay. Scenes and cues need --rig, and a --show that has some."
            )
        elif not (entry := self.cues.fire(order.cue)).fired:
            raise DownbowError(f"The cue {entry.cue} is withheld: {entry.why}.")
        self._report()

    def close(self) -> None:
        for output in self._senders:
            output.send([Event(self._place_s, REPLAY_ADDRESS, (0,))])

    def _follow(self, moment: Moment) -> None:
        self.alive = moment.alive
        self.playing.see(moment.events)
        if isinstance(moment.item, Control) and moment.item.name in _SILENCERS:
            (self._recorded.add if moment.item.on else self._recorded.discard)(moment.item.name)

    def _send(self, events: Sequence[Event]) -> None:
        for output in (*self._senders, *self._listeners):
            output.send(events)

    def _silence(self) -> None:
        events = self._told.rest(self._place_s)
        for output in self._senders:
            output.send(events)

    def _report(self) -> None:
        facts: dict[str, int] = {REPLAY_ADDRESS: 1}
        facts |= {f"/downbow/sensor/{key[0]}/{key[1]}": self.alive.get(key, False) for key in self._sensors}
        facts |= {f"/downbow/state/{name}": on for name, on in self.switches.items()}
        if self.cues and self.cues.conductor.scene:
            facts["/downbow/state/scene"] = self.cues.conductor.scene_number
        now_s = time.perf_counter() - self._opened_s
        beat = now_s >= self._health.due_s
        events = self._health.events(now_s, facts) + [Event(now_s, f"{REPLAY_ADDRESS}/time", (self._place_s,))] * beat
        for output in self._senders:
            output.send(events)
