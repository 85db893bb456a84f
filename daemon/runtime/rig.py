"""All that the playing reaches: the switches, the cues, the outputs and the health messages.

A live show feeds it from the engine, and a rehearsal from a session. It runs on its feeder's thread and never waits.
If a cue or an output raises an exception, that is reported and the others go on.
"""

import json
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ...drivers.throttle import ThrottledLog
from ...streams.errors import DownbowError
from ...streams.orders import SWITCHES, Order
from ...streams.samples import Input
from ...streams.signals import Event
from ..control.requests import Ask
from ..cues.cue_engine import CueEngine
from ..cues.log import CueLog
from ..outputs.announced import Announced
from ..outputs.faults import Faults
from ..outputs.health import DOWNBOW, REPLAY, REPLAY_TIME, SCENE, STATES, Health, Heartbeat
from ..outputs.output import Output

log = logging.getLogger(__name__)
CUES = "the cues"


class Rig:
    def __init__(self, outputs: Sequence[Output], cue_log: CueLog | None = None) -> None:
        self.outputs, self.faults = outputs, Faults()
        self.cues = CueEngine(time.perf_counter, cue_log, self.faults.attempt)
        self.switches: dict[str, bool] = dict.fromkeys(SWITCHES, False)
        self.told, self.health, self.heartbeat = Announced(), Health(), Heartbeat()
        self.tap: Callable[[Input | None, Sequence[Event]], None] = lambda item, events: None
        """Given each input and its events once they have been sent. It must not wait."""
        self.replay_s: float | None = None
        """The place in the session, if this is a replay."""
        self._paused = False
        self._refused: dict[str, str] = {}
        self._reported: object = None
        self._log = ThrottledLog(log, every_s=1.0)

    def play(self, now_s: float, item: Input | None, events: Sequence[Event], sent: bool = True) -> None:
        """One input and its events. Without `sent`, only the cues and the display learn of them."""
        self.send(events if sent else ())
        self.faults.attempt(CUES, self.cues.step, now_s, item, events, self.health.alive)
        self.show(item, events)

    def show(self, item: Input | None, events: Sequence[Event]) -> None:
        self.faults.attempt("the display", self.tap, item, events)

    def send(self, events: Sequence[Event]) -> None:
        """Past the cues, straight to the outputs."""
        self._deliver(events)
        self.told.see(events)

    def serve(self, request: Order | Ask, obey: Callable[[Order], object]) -> None:
        """Answer a question, or have the feeder `obey` an order. A refusal is logged, and kept for whoever asks."""
        if isinstance(request, Ask):
            for entry in self.cues.log.last(request.lines):
                request.reply("/downbow/log", str(entry))
            request.reply("/downbow/status", json.dumps(self.status()))
            return
        self._refused.pop(request.verb, None)
        try:
            obey(request)
        except Exception as error:  # No order may end the show.
            fault = None if isinstance(error, DownbowError) else error
            self._refused[request.verb] = why = f"{request.verb} failed: {fault!r}" if fault else str(error)
            self._log.log(logging.WARNING, request.verb, "%s", why, error=fault)

    def obey(self, order: Order) -> Order | None:
        """Work a switch, change the scene or fire a cue. Returns what was done, or None if nothing changed."""
        if order.verb == "fire":
            if not (entry := self.cues.fire(str(order.value))).fired:
                raise DownbowError(f"The cue {entry.cue} is withheld: {entry.why}.")
            return replace(order, value=entry.cue)
        if order.verb == "scene":
            before = self.cues.scene
            self.cues.go_to(str(order.value))
            return None if self.cues.scene == before else replace(order, value=self.cues.scene)
        was = self.switches[order.verb]
        on = not was if order.value is None else bool(order.value)
        self.set_switches({order.verb: on})
        return None if on == was else replace(order, value=on)

    def set_switches(self, positions: Mapping[str, bool]) -> None:
        self.switches = {**self.switches, **positions}
        for name in ("panic", "hold", "arm"):
            self.faults.attempt(CUES, self.cues.switch, name, self.switches[name] or (name == "hold" and self._paused))

    def pause(self, on: bool) -> None:
        """As in a hold, what the players have lit goes out, and the scene's own look stays."""
        self._paused = on
        self.set_switches({})

    def status(self) -> dict[str, object]:
        scene = {"scene": self.cues.scene, "scene_number": self.cues.scene_number}
        status = {**self.switches, **scene, "refused": self._refused, "troubles": self.health.troubles()}
        return status if self.replay_s is None else {**status, "replay": True}

    def report(self, now_s: float) -> None:
        """Send the health messages that have changed or are due."""
        beat, state = now_s >= self.heartbeat.due_s, (self.health, self.switches, self.cues.scene_number)
        if not beat and state == self._reported:
            return
        self._reported = state
        facts = self.health.facts() | {STATES[name]: (int(on),) for name, on in self.switches.items()}
        if self.cues.scene:
            facts[SCENE] = (self.cues.scene_number,)
        events = self.heartbeat.events(now_s, facts if self.replay_s is None else {REPLAY: (1,), **facts})
        if beat and self.replay_s is not None:
            events.append(Event(now_s, DOWNBOW, REPLAY_TIME, (self.replay_s,)))
        self._deliver(events)

    def change_outputs(self, outputs: Sequence[Output]) -> None:
        """Those that are left out are closed."""
        for output in self.outputs:
            if output not in outputs:
                self.faults.attempt(type(output).__name__, output.close)
        self.outputs = outputs

    def _deliver(self, events: Sequence[Event]) -> None:
        for output in self.outputs:
            self.faults.attempt(type(output).__name__, output.send, events)
