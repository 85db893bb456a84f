"""The engine loop: obey the waiting orders, take the next sample, push it through the core to the rig, and record it.

Everything here runs on one thread and never waits, except for the next input.
"""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from ...drivers.inbox import Inbox
from ...drivers.supervisor import Condition
from ...drivers.throttle import ThrottledLog
from ...recognition.core import Core
from ...streams.kinds import kind_of
from ...streams.orders import Order
from ...streams.samples import Input, Sample, Tick
from ...streams.session.codec import counted_from
from ...streams.signals import Event
from ..config.parts import LoadedParts, make_core
from ..cues.sheet import Sheet
from ..outputs.faults import REPORTED_FOR_S
from ..outputs.health import BEHIND_REMEDY, Health, SensorKey
from ..outputs.output import Output
from .clock import TICK_S, Clock
from .recording import Recorder, RecordingPlan
from .rig import CUES, Rig

log = logging.getLogger(__name__)
# A sample that has waited this long means that the engine is behind. Half as long again, and its bow change is lost.
BEHIND_S = 0.1
# However far behind it is, one picture in this time is kept, so that the core does not take the camera for lost.
_PICTURE_EVERY_S = 0.2


@dataclass(frozen=True)
class State:
    """What a show goes on from after a crash."""

    scene: str
    switches: tuple[str, ...]
    """Those that are on."""
    recording: bool | None = None
    """None if the operator has left that to the show file."""


@dataclass(frozen=True)
class Change:
    """A new show, prepared on another thread."""

    loaded: LoadedParts
    fresh: Core
    """Has the parts that are new or have changed. The others go on with all that they have seen."""
    outputs: Sequence[Output]
    plan: RecordingPlan | None
    record: bool | None = None
    """None goes on as before."""
    cues: tuple[Sheet, Mapping[str, Output]] | None = None
    """With the outputs by name. None leaves the running cues alone."""


class Engine:
    def __init__(
        self,
        loaded: LoadedParts,
        outputs: Sequence[Output],
        clock: Clock,
        inbox: Inbox,
        plan: RecordingPlan | None = None,
    ) -> None:
        self.rig, self.recorder = Rig(outputs), Recorder(plan)
        self.remember: Callable[[State], None] = lambda _: None
        self.sensor_conditions: Callable[[], Mapping[SensorKey, Condition]] = dict
        self._clock, self._inbox = clock, inbox
        self._log = ThrottledLog(log, every_s=1.0)
        self._reminders = ThrottledLog(log, every_s=10.0)
        self._record_order: bool | None = None
        self._kept_s: dict[SensorKey, float] = {}
        self._first_step_s, self._stepped_s = math.inf, math.inf
        self._behind_s = self._reviewed_s = -math.inf
        self._start(loaded, make_core(loaded), 0.0)

    def step(self) -> None:
        """Deal with the waiting orders, and then with one sample or with its absence."""
        self._first_step_s = min(self._first_step_s, self._clock())
        sample = self._inbox.get(min(self._pushed_s + TICK_S, self.rig.heartbeat.due_s) - self._clock())
        for request in self._inbox.take_urgent():
            if isinstance(request, Change):
                self.change(request)
            else:
                self.rig.serve(request, self.obey)
        now_s = self._clock()
        # If the whole process was kept from running, so were its drivers, and no sample shows the wait.
        stalled_s = now_s - self._stepped_s - TICK_S
        waited_s = max(0.0, now_s - sample.arrival_s if sample else stalled_s)
        if min(max(waited_s, stalled_s), now_s - self._first_step_s) > BEHIND_S:
            self._behind_s = now_s
            self._reminders.warning("behind", "%s", BEHIND_REMEDY)
        if sample:
            self._take(sample, now_s, waited_s)
        if now_s - self._pushed_s >= TICK_S:
            self._tick(now_s, waited_s)
        self._stepped_s = now_s
        self._report(now_s)

    def obey(self, order: Order) -> None:
        """A refusal is a `DownbowError`."""
        order = replace(order, time_s=self._clock())
        if order.verb == "mark":
            self.recorder.mark(order.time_s - self._origin_s, str(order.value))
            log.info("mark %r%s", order.value, "" if self.recorder.active else ", but nothing is being recorded")
            return
        if order.verb == "record":
            on = not self.recorder.active if order.value is None else bool(order.value)
            if on and not self.recorder.active:
                self.recorder.require_ready(order.time_s)
            self._record_order = on
            self.record(on)
        elif (done := self.rig.obey(order)) is None:
            return
        elif done.verb == "scene":
            self.recorder.mark_scene(self.rig.cues.now_s - self._origin_s, self.rig.cues.scene)
            self._log.info("scene", "scene %s", done.value)
        else:
            self._push(done)
            if isinstance(done.value, bool):
                self._log.info((done.verb, done.value), "%s is %s", done.verb, "on" if done.value else "off")
        self._keep_state()

    def record(self, on: bool) -> None:
        """Start or stop recording. One that begins with its core shares the core's clock, and so replays exactly."""
        if not on:
            self.recorder.stop()
        elif self.recorder.plan and not self.recorder.active:
            begins_s = 0.0 if self._fresh else self._clock() - self._origin_s
            parts = {name: each.info for name, each in self.loaded.items()}
            self.recorder.start(parts, begins_s)
            self.recorder.mark_scene(begins_s, self.rig.cues.scene)
            if not self._fresh:
                playing = [x for x in self.rig.told.classes.values() if x.part in parts]
                self.recorder.open_with(self._switches_on(begins_s), playing)

    def resume(self, state: State) -> None:
        """Go on from where a run crashed."""
        self.rig.cues.resume(state.scene, state.switches)
        self.rig.set_switches(dict.fromkeys(state.switches, True))
        self._record_order = state.recording
        self._push_switches()
        self._keep_state()

    def change(self, change: Change) -> None:
        record = self.recorder.active if change.record is None else change.record
        scene, plan = self.rig.cues.scene, self.recorder.plan
        if change.record is not None:
            self._record_order = None
        renewed = change.fresh.parts.keys()
        leaving = [name for name in self.loaded if name in renewed or name not in change.loaded]
        for name in {*leaving, *renewed}:
            self.rig.cues.expect_fresh(name)
        if leaving or renewed or (change.plan and plan and change.plan.folder != plan.folder):
            self._replace_parts(change, leaving)
        if change.cues:
            self.rig.faults.attempt(CUES, self.rig.cues.load, *change.cues)
        self.rig.change_outputs(change.outputs)
        self.recorder.plan = change.plan
        self.record(record)
        if self._fresh:
            self._push_switches()
        if change.record is not None or (scene and scene != self.rig.cues.scene):
            self._keep_state()

    def close(self) -> None:
        """Leave the rig at rest, and the recording complete."""
        self.rig.faults.attempt(CUES, self.rig.cues.close)
        self._send_only(Order("hold", True, self._clock()))
        self.recorder.stop()
        self.rig.health = Health(dict.fromkeys(self.rig.health.alive, False))
        self.rig.switches = {**self.rig.switches, "record": False}
        self.rig.report(self._clock())
        self.rig.change_outputs([])
        self.recorder.close()

    def _start(self, loaded: LoadedParts, core: Core, origin_s: float) -> None:
        core.on_fault = self._note_fault
        self.loaded, self._core, self._origin_s = loaded, core, origin_s
        self._pushed_s, self._fresh = origin_s - TICK_S, True
        self._note_alive()

    def _replace_parts(self, change: Change, leaving: Sequence[str]) -> None:
        """A session names each part's model, so the recording ends here, and the next one begins."""
        if change.fresh.parts.keys() == change.loaded.keys():
            self._send_only(Order("hold", True, self._clock()))
            self.recorder.stop()
            self.rig.send([x for name in leaving if name not in change.loaded for x in self._core.remove_part(name)])
            self._start(change.loaded, change.fresh, self._clock())
            return
        self.recorder.stop()
        events = [event for name in leaving for event in self._core.remove_part(name)]
        events += [event for name in change.fresh.parts for event in self._core.add_part(name, change.fresh)]
        self.loaded = change.loaded
        self._play(self._clock(), None, events)

    def _take(self, sample: Sample, now_s: float, waited_s: float) -> None:
        if sample.part not in self.loaded or sample.time_s < self._origin_s - BEHIND_S:
            return
        lane: SensorKey = sample.part, sample.sensor
        if waited_s > BEHIND_S:
            spare = kind_of(sample).newest_is_enough and sample.time_s - self._kept_s.get(lane, 0.0) < _PICTURE_EVERY_S
            if spare and self._inbox.skip(lane):
                return
            if now_s - self._pushed_s > BEHIND_S:  # So that the core knows that the sample is late.
                self._tick(now_s, waited_s)
        self._push(sample)
        self._kept_s[lane] = sample.time_s
        self._pushed_s = max(self._pushed_s, sample.arrival_s)

    def _tick(self, now_s: float, waited_s: float) -> None:
        self._push(Tick(now_s, waited_s))
        self._pushed_s = now_s

    def _push(self, item: Input) -> None:
        counted = counted_from(self._origin_s, item)
        events = self._core.push(counted)
        self._fresh = False
        self._play(item.time_s, item, events)
        self.recorder.add(counted, events)

    def _play(self, now_s: float, item: Input | None, events: Sequence[Event]) -> None:
        self._note_alive()
        self.rig.play(now_s, item, events)

    def _send_only(self, order: Order) -> None:
        """No cue may fire on the rest that ends a core."""
        counted = counted_from(self._origin_s, order)
        events = self._core.push(counted)
        self.rig.send(events)
        self.rig.show(order, events)
        self.recorder.add(counted, events)

    def _switches_on(self, time_s: float) -> list[Order]:
        return [Order(name, True, time_s) for name, on in self.rig.switches.items() if on and name != "record"]

    def _push_switches(self) -> None:
        for order in self._switches_on(self._clock()):
            self._push(order)

    def _note_alive(self) -> None:
        up = self._core.alive()
        alive = {(name, x): up.get((name, x), False) for name, each in self.loaded.items() for x in each.sensors}
        if alive != self.rig.health.alive:
            self.rig.health = replace(self.rig.health, alive=dict(sorted(alive.items())))

    def _note_fault(self, part: str, error: Exception) -> None:
        self.rig.faults.restarted(part, error)
        self.rig.cues.expect_fresh(part)

    def _report(self, now_s: float) -> None:
        if self.recorder.active != self.rig.switches["record"]:
            self.rig.set_switches({"record": self.recorder.active})
        if now_s - self._reviewed_s >= TICK_S:
            self._reviewed_s, behind = now_s, now_s - self._behind_s < REPORTED_FOR_S
            alive, conditions = self.rig.health.alive, self.sensor_conditions()
            self.rig.health = Health(alive, conditions, self.rig.faults.recent(now_s), behind)
        self.rig.report(now_s)

    def _keep_state(self) -> None:
        self.rig.set_switches({"record": self.recorder.active})
        switches = tuple(order.verb for order in self._switches_on(0.0))
        self.remember(State(self.rig.cues.scene, switches, self._record_order))
