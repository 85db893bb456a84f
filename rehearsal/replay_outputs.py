"""Feeds a rig from a session, with jumps and pauses. Nothing on the rig is left stale by either.

The cues follow the holds, panics, scenes and hand-fired cues that were recorded. Their clock only ever goes forwards,
so each jump and pause moves the session's origin on it.
"""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ..daemon.cues.log import CueLog, Entry
from ..daemon.cues.sheet import Sheet
from ..daemon.outputs.announced import Announced
from ..daemon.outputs.health import DOWNBOW, REPLAY, Health
from ..daemon.outputs.output import Output
from ..daemon.runtime.recording import SCENE_MARK
from ..daemon.runtime.rig import Rig
from ..streams.errors import DownbowError
from ..streams.orders import SILENCERS, Order
from ..streams.samples import Sample
from ..streams.session import Session
from ..streams.session.codec import Marker
from ..streams.signals import Event, Trigger
from .readings import WARM_S, Alive, Moment


class _SessionLog(CueLog):
    """In the session's time. It is muted while a place is being found."""

    origin_s, muted = 0.0, False

    def add(self, entry: Entry) -> None:
        if not self.muted:
            super().add(replace(entry, time_s=entry.time_s - self.origin_s))


class ReplayOutputs:
    """`fixed_scene` is played throughout, in place of the recorded ones. `tell` is given each line of the cue log."""

    def __init__(
        self,
        outputs: Mapping[str, Output],
        sheet: Sheet | None = None,
        fixed_scene: str | None = None,
        tell: Callable[[Entry], None] | None = None,
    ) -> None:
        self._log = _SessionLog(tell)
        self.rig, self.has_cues = Rig(list(outputs.values()), self._log), sheet is not None
        self.rig.cues.load(sheet or Sheet(), outputs)
        self.rig.replay_s = 0.0
        self.playing = Announced()
        """What the session says at this place, which the rig is not told while it is paused or silenced."""
        self.on_jump: Callable[[], None] = lambda: None
        self._fixed_scene, self._scenes = fixed_scene, deque[tuple[float, str]]()
        self._listeners: Sequence[Output] = ()
        self._newest: dict[str, Sample] = {}
        self._alive: Alive | None = None
        self._recorded: set[str] = set()
        self._ordered: set[str] = set()
        self._armed, self._still, self._begun, self._place_s = self.has_cues, True, False, 0.0
        self._opened_s = self._idle_s = time.perf_counter()

    def begin(self, session: Session, listeners: Sequence[Output]) -> None:
        """`listeners` get what is played, and neither health messages nor the rest of a pause."""
        self._listeners, self._still = listeners, True
        sensors: Alive = {(part, x): False for part in session.header.parts for x in sorted(session.sensors(part))}
        self.rig.health = Health(sensors)
        self.rig.told = Announced()  # The session's own opening says what holds now.
        self.rig.set_switches({"arm": False})

    def cut(self, place_s: float) -> None:
        """Before a jump. Then come `warm` for each moment that leads up to the place, `arrive` and `go_on`."""
        self.pause()
        cues = self.rig.cues
        self.playing, self._recorded, self._newest, self._place_s = Announced(), set(), {}, place_s
        self._log.muted = True
        self._sense({})
        if self._begun or place_s:
            at_rest = [Event(0.0, part, flag, (flag.at_rest,)) for part, flag in cues.sheet.flags]
            cues.step(cues.now_s + cues.sheet.memory_s, None, at_rest, {})
        self._log.origin_s, self._begun = cues.now_s + min(place_s, WARM_S) - place_s, True
        self.on_jump()

    def warm(self, moment: Moment) -> None:
        """Triggers are left out, as they would all be drawn on top of each other."""
        self._follow(moment)
        events = [event for event in moment.events if not isinstance(event.signal, Trigger)]
        self.rig.play(self._cue_time_s(moment), moment.item, events, sent=False)

    def arrive(self, markers: Sequence[Marker]) -> None:
        """Take up the scene and the switches of this place, and none of those on the way to it."""
        cues, place_s = self.rig.cues, self._place_s
        cues.step(self._log.origin_s + place_s, None, [], self.rig.health.alive)
        self._log.muted, self._idle_s = False, time.perf_counter()
        scenes = {} if self._fixed_scene else {_plain(SCENE_MARK + name): name for name in cues.sheet.scenes}
        marks = [(x.time_s, scene) for x in markers if (scene := scenes.get(_plain(x.text)))]
        self._scenes = deque(mark for mark in marks if mark[0] > place_s)
        if "panic" in self._recorded | self._ordered:
            self.rig.set_switches({"panic": True})
        if cues.sheet.scenes:
            passed = [cues.sheet.scenes[0], *(scene for time_s, scene in marks if time_s <= place_s)]
            cues.go_to(self._fixed_scene or passed[-1])
        self._set_switches()

    def go_on(self) -> None:
        self._still = False
        self._report()
        if not self._ordered:
            events = self.rig.told.become(self.playing.classes.values(), self._place_s)
            self.rig.send(events)
            self._tell_listeners(events)
        for sample in self._newest.values():  # The pause was no silence of the sensors.
            self.rig.cues.step(self.rig.cues.now_s, sample, [], self.rig.health.alive)
        self.rig.pause(False)

    def pause(self) -> None:
        self._still, self._idle_s = True, time.perf_counter()
        self.rig.send(self.rig.told.rest(self._place_s))
        self.rig.pause(True)

    def play(self, moment: Moment) -> None:
        self._place_s, item = moment.time_s, moment.item
        self._follow(moment)
        while self._scenes and self._scenes[0][0] < (item or moment).time_s:
            self.rig.cues.go_to(self._scenes.popleft()[1])
        if isinstance(item, Order) and item.verb == "fire":
            with suppress(DownbowError):  # The show may have lost that cue since.
                self.rig.obey(item)
        elif isinstance(item, Order):
            self._set_switches()
        self.rig.play(self._cue_time_s(moment), item, moment.events, sent=not self._ordered)
        self._tell_listeners([] if self._ordered else moment.events)
        self._report()

    def idle(self, place_s: float) -> None:
        """Heartbeats and DMX frames go on while nothing is due. In a pause, fades and timed cues do too."""
        self._place_s = place_s
        if self._still:
            passed_s = time.perf_counter() - self._idle_s
            self._idle_s += passed_s
            self._log.origin_s += passed_s
            self.rig.cues.step(self.rig.cues.now_s + passed_s, None, [], self.rig.health.alive)
        self.rig.send(())
        self._report()

    def obey(self, order: Order) -> None:
        """An order given during the replay. A refusal is a `DownbowError`."""
        if order.verb in ("record", "mark"):
            raise DownbowError("A replay records nothing. Add markers with `m` in the terminal, or on the timeline.")
        if order.verb in ("arm", *SILENCERS):
            self._throw(order)
        elif not self.has_cues:
            raise DownbowError(
                "That cannot be done in this replay. Scenes and cues need --rig, and a --show that has some."
            )
        elif order.verb == "scene":
            self.rig.obey(order)
            self._fixed_scene, self._scenes = self.rig.cues.scene, deque()
        else:
            muted, self._log.muted = self._log.muted, False
            try:
                self.rig.obey(order)
            finally:
                self._log.muted = muted
        self._report()

    def close(self) -> None:
        self.rig.send([Event(self._place_s, DOWNBOW, REPLAY, (0,))])
        self.rig.cues.close()

    def _throw(self, switch: Order) -> None:
        was = self._armed if switch.verb == "arm" else switch.verb in self._ordered
        on = not was if switch.value is None else bool(switch.value)
        if switch.verb == "arm":
            self._armed = on and self.has_cues
        elif on:
            self._ordered.add(switch.verb)
        else:  # The operator can also lift one that was recorded, at least from the cues.
            self._ordered.discard(switch.verb)
            self._recorded.discard(switch.verb)
        self._set_switches()
        if self._ordered:
            self.rig.send(self.rig.told.rest(self._place_s))
        elif not self._still:
            self.go_on()

    def _set_switches(self) -> None:
        """As they were recorded, or as the operator has set them since."""
        self.rig.set_switches({"arm": self._armed, **{x: x in self._recorded | self._ordered for x in SILENCERS}})

    def _follow(self, moment: Moment) -> None:
        self._sense(moment.alive)
        self.playing.see(moment.events)
        if isinstance(item := moment.item, Sample):
            self._newest[item.part] = item
        elif isinstance(item, Order) and item.verb in SILENCERS:
            (self._recorded.add if item.value else self._recorded.discard)(item.verb)

    def _sense(self, alive: Alive) -> None:
        if alive != self._alive:
            self._alive = alive
            self.rig.health = Health({key: alive.get(key, False) for key in self.rig.health.alive})

    def _cue_time_s(self, moment: Moment) -> float:
        return self._log.origin_s + (moment.item or moment).time_s

    def _tell_listeners(self, events: Sequence[Event]) -> None:
        for listener in self._listeners:
            listener.send(events)

    def _report(self) -> None:
        self.rig.replay_s = self._place_s
        self.rig.report(time.perf_counter() - self._opened_s)


def _plain(marker: str) -> str:
    """A scene's marker may be typed too, and a tablet then gives it a capital."""
    return ":".join(piece.strip() for piece in marker.casefold().split(":", 1))
