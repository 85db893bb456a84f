"""The engine loop: take the next input, push it through the core, send the events, fire their cues, and then record.

Everything here runs on one thread and never waits, except for the next input.
"""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ..drivers.inbox import Inbox
from ..drivers.throttle import Allowance, ThrottledLog
from ..recognition.core import Core
from ..streams.errors import DownbowError
from ..streams.samples import AudioBlock, Control, DepthFrame, Event, ImuSample, Input, Landmarks, Sample, Sensor, Tick
from ..streams.session_codec import counted_from
from .clock import TICK_S, Clock
from .control import answer
from .cues.conductor import Conductor
from .cues.rehearsal import SCENE_MARK
from .cues.sheet import Sheet
from .health import Health, sensor_addresses
from .lineup import Lineup, make_core
from .memory import State
from .orders import Ask, Fire, Mark, Scene, Switch, SwitchName
from .outputs.output import Output
from .recording import Recording, RecordingPlan

log = logging.getLogger(__name__)
# A sample that has waited this long is preceded by a tick, so that the core knows that it is late.
_BEHIND_S = 0.1
_CLOSING_S = 5.0


@dataclass(frozen=True)
class Change:
    """A new show, prepared on another thread. `record` is None to go on as before."""

    lineup: Lineup
    core: Core | None
    """None keeps the running core, with all that it has seen."""
    outputs: Sequence[Output]
    plan: RecordingPlan | None
    record: bool | None = None
    cues: tuple[Sheet, Mapping[str, Output]] | None = None
    """With the outputs by name. None leaves the running cues alone."""


class Engine:
    def __init__(
        self, lineup: Lineup, outputs: Sequence[Output], clock: Clock, inbox: Inbox, plan: RecordingPlan | None = None
    ) -> None:
        self.recording: Recording | None = None
        self.conductor = Conductor(time.perf_counter)
        self.remember: Callable[[State], None] = lambda _: None
        self.tap: Callable[[Input, Sequence[Event]], None] = lambda item, events: None
        """Given each input, on the engine's clock, and its events once they have been sent. It must not wait."""
        self.alive: Mapping[tuple[str, Sensor], bool] = {}
        self._refused: dict[str, str] = {}
        self._outputs, self._clock, self._inbox, self._plan = outputs, clock, inbox, plan
        self._switches: dict[SwitchName, bool] = {"arm": False, "hold": False, "panic": False}
        self._health = Health()
        self._log = ThrottledLog(log, every_s=1.0)
        self._unfinished: list[Recording] = []
        self._new_files = Allowance(per_s=1, burst=10)
        self._seat(lineup, make_core(lineup), 0.0)

    @property
    def switches(self) -> dict[str, bool]:
        return {**self._switches, "record": self._is_recording()}

    def step(self) -> None:
        """Deal with one input, or with its absence."""
        item = self._inbox.get(min(self._pushed_s + TICK_S, self._health.due_s) - self._clock())
        now_s = self._clock()
        match item:
            case ImuSample() | DepthFrame() | Landmarks() | AudioBlock():
                self._take(item, now_s)
            case Switch():
                self.switch(item)
            case Mark():
                self._mark(item.text, now_s)
            case Scene():
                self._go_to(item.which)
            case Fire():
                self._fire(item.cue)
            case Ask():
                answer(item, self.switches, self.conductor, self._refused)
            case Change():
                self.change(item)
        if now_s - self._pushed_s >= TICK_S:
            self._tick(now_s)
        self.alive = self._core.alive()
        self._report(self.alive, now_s)

    def switch(self, switch: Switch) -> None:
        name = switch.name
        was = self._is_recording() if name == "record" else self._switches[name]
        on = not was if switch.on is None else switch.on
        if name == "record":
            self._record(on)
        elif on != was:
            self._switches[name] = on
            self.conductor.switch(name, on)
            self._push(Control(self._clock(), name, on))
            self._keep_state()
            self._log.info((name, on), "%s is %s", name, "on" if on else "off")

    def resume(self, state: State) -> None:
        """Go on from where a run crashed."""
        self.conductor.resume(state.scene, state.switches)
        for name in self._switches:
            self.switch(Switch(name, name in state.switches))
        self._keep_state()

    def change(self, change: Change) -> None:
        now_s = self._clock()
        record = self._is_recording() if change.record is None else change.record
        if change.core:
            self._announce_rest(now_s)
            self._seat(change.lineup, change.core, now_s)
            self.conductor.expect_fresh_core()
        if change.cues:
            scene = self.conductor.scene
            self.conductor.load(*change.cues)
            if scene and scene != self.conductor.scene:
                self._keep_state()
        if change.core or (change.plan and self._plan and change.plan.folder != self._plan.folder):
            self._record(False)
        for output in self._outputs:
            if output not in change.outputs:
                output.close()
        self._outputs, self._plan = change.outputs, change.plan
        self._record(record)
        for control in self._controls_on(now_s) if change.core else []:
            self._push(control)

    def close(self) -> None:
        """Leave the rig at rest, and the recording complete."""
        self.conductor.close()
        self._announce_rest(self._clock())
        self._record(False)
        self._report({}, self._clock())
        for output in self._outputs:
            output.close()
        for recording in self._unfinished:
            if not recording.wait(_CLOSING_S):
                log.error("The disk does not answer, so %s is left unclosed. It can still be read.", recording.path)

    def _seat(self, lineup: Lineup, core: Core, origin_s: float) -> None:
        self.lineup, self._core, self._origin_s = lineup, core, origin_s
        self._sensors = sensor_addresses(lineup)
        self._pushed_s, self._fresh = origin_s - TICK_S, True

    def _take(self, sample: Sample, now_s: float) -> None:
        if sample.part in self.lineup and sample.time_s >= self._origin_s - _BEHIND_S:
            if now_s - max(sample.arrival_s, self._pushed_s) > _BEHIND_S:
                self._tick(now_s)
            self._push(sample)
            self._pushed_s = max(self._pushed_s, sample.arrival_s)

    def _tick(self, now_s: float) -> None:
        self._push(Tick(now_s))
        self._pushed_s = now_s

    def _push(self, taken: Input, cued: bool = True) -> None:
        now_s, item = taken.time_s, counted_from(self._origin_s, taken)
        events = self._core.push(item)
        self._send(events)
        if cued:
            self.conductor.step(now_s, item, events, self._core.alive())
        self._fresh = False
        self.tap(taken, events)
        if self.recording:
            self.recording.add(item, events)

    def _send(self, events: Sequence[Event]) -> None:
        for output in self._outputs:
            output.send(events)

    def _report(self, alive: Mapping[tuple[str, Sensor], bool], now_s: float) -> None:
        facts: dict[str, int] = {address: alive.get(key, False) for key, address in self._sensors.items()}
        facts |= {f"/downbow/state/{name}": on for name, on in self._switches.items()}
        facts["/downbow/state/record"] = self._is_recording()
        if self.conductor.scene:
            facts["/downbow/state/scene"] = self.conductor.scene_number
        if events := self._health.events(now_s, facts):
            self._send(events)

    def _go_to(self, which: str) -> None:
        before = self.conductor.scene
        try:
            self.conductor.go_to(which)
        except DownbowError as error:
            self._refuse("scene", str(error))
            return
        self._refused.pop("scene", None)
        if self.conductor.scene != before:
            self._mark_scene(self.conductor.now_s - self._origin_s)
            self._keep_state()
            self._log.info("scene", "scene %s", self.conductor.scene)

    def _fire(self, cue: str) -> None:
        self._refused.pop("fire", None)
        try:
            if not (entry := self.conductor.fire(cue)).fired:
                self._refuse("fire", f"The cue {entry.cue} is withheld: {entry.why}.")
        except DownbowError as error:
            self._refuse("fire", str(error))

    def _refuse(self, verb: str, why: str) -> None:
        self._refused[verb] = why
        self._log.warning(("refused", verb), "%s", why)

    def _keep_state(self) -> None:
        self.remember(State(self.conductor.scene, tuple(name for name, on in self._switches.items() if on)))

    def _mark_scene(self, time_s: float) -> None:
        if self.recording and self.conductor.scene:
            self.recording.mark(time_s, SCENE_MARK + self.conductor.scene)

    def _announce_rest(self, now_s: float) -> None:
        self._push(Control(now_s, "hold", True), cued=False)

    def _is_recording(self) -> bool:
        return self.recording is not None and self.recording.active

    def _record(self, on: bool) -> None:
        if self.recording and not on:
            self.recording.stop()
        if not on or self._is_recording() or self._plan is None:
            return
        now_s = self._clock()
        self._unfinished = [recording for recording in self._unfinished if not recording.wait(0)]
        if len(self._unfinished) > 1 or not self._new_files.take(now_s):
            self._log.warning("record", "Not recording: the last ones were too close together, or are still closing.")
            return
        # One that begins with its core shares the core's clock, and so replays exactly.
        begins_s = 0.0 if self._fresh else now_s - self._origin_s
        self.recording = Recording(self._plan, {name: seat.info for name, seat in self.lineup.items()}, begins_s)
        self._unfinished.append(self.recording)
        self._mark_scene(begins_s)
        for control in [] if self._fresh else self._controls_on(begins_s):
            self.recording.add(control, [])

    def _controls_on(self, time_s: float) -> list[Control]:
        return [Control(time_s, name, True) for name, on in self._switches.items() if on and name != "record"]

    def _mark(self, text: str, now_s: float) -> None:
        if self.recording:
            self.recording.mark(now_s - self._origin_s, text)
        log.info("mark %r%s", text, "" if self._is_recording() else ", but nothing is being recorded")
