"""Decides which cues fire, from the core's events and on their times, so that a replay decides alike.

If an OSC or MIDI cue is blocked, it is dropped. It is not sent later. A DMX light is different: it comes up whenever
its cause is there and nothing blocks it, also just after arming or a change of scene.
"""

import heapq
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import Any

from ...streams.liveness import LOST_AFTER_S
from ...streams.samples import Sample, Sensor
from ...streams.signals import Event, Source
from ..outputs.dmx import DmxOutput
from ..outputs.output import Output
from .actions import SharedState, make_action
from .flashes import FlashLimit
from .lights import Mixer
from .log import CueLog, Entry
from .sheet import Sheet
from .situation import Situation, doubt
from .watch import Watch

# A fresh core needs up to a window and its hysteresis to find what was being played all along.
_FINDING_S = 3.0
_BY_HAND_S = 1.0
_JUST_NOW_S = 0.15
_HAND = "by hand"


class CueEngine:
    """`attempt` runs each cue's action. A rig's catches exceptions, so that one cue cannot keep a panic from others."""

    def __init__(
        self,
        real_clock: Callable[[], float] | None = None,
        log: CueLog | None = None,
        attempt: Callable[..., Any] = lambda _, work, *args: work(*args),
    ) -> None:
        self._attempt = attempt
        self.sheet, self.scene, self.log = Sheet(), "", log or CueLog()
        self.scene_number, self._now = 0, Situation()
        self._flashes = FlashLimit(real_clock)
        self._shared = SharedState(self._flashes, Mixer(self._flashes))
        self._outputs: Mapping[str, Output] = {}
        self._universes: list[DmxOutput] = []
        self._watches: list[Watch] = []
        self._in_scene: list[Watch] = []
        self._by_source: dict[Source, list[Watch]] = {}
        self._by_during: dict[Source, list[Watch]] = {}
        self._wanted: set[Source | None] = set()
        self._measured_s: dict[Source, float] = {}
        self._waiting: dict[Watch, None] = {}
        self._endings: list[tuple[float, int, Watch]] = []
        self._turns = itertools.count()
        self._alive: Mapping[tuple[str, Sensor], bool] = {}
        self._finding_until_s: dict[str, float] = defaultdict(float)
        self._opened = False  # Whether this visit to the scene has had its `scene` cues.

    @property
    def now_s(self) -> float:
        return self._now.now_s

    def load(self, sheet: Sheet, outputs: Mapping[str, Output]) -> None:
        """Change to another sheet, or other outputs. What was released comes back, and no other message is repeated."""
        self._end(self._watches)
        # A panic's message that cannot be taken back has been sent already, unless its output is new.
        once = (x.cue.config for x in self._watches if x.cue.kind == "panic" and not x.action.undoes)
        sent = [config for config in once if outputs.get(config.to) is self._outputs[config.to]]
        self._outputs = outputs
        self.sheet, self._flashes.per_s = sheet, sheet.flashes_per_s
        self._watches = [Watch(cue, make_action(cue, outputs[cue.config.to], self._shared)) for cue in sheet.cues]
        self._universes = [output for output in outputs.values() if isinstance(output, DmxOutput)]
        self._in_scene, self._measured_s = [], {}
        self._wanted = set(sheet.flags)
        self._now.values = {source: value for source, value in self._now.values.items() if source in self._wanted}
        for cause in (cause for cue in sheet.cues for cause in (cue.cause, cue.during) if cause):
            self._wanted |= {*cause.sources, cause.probability}
        self._index(self.scene if self.scene in sheet.scenes else next(iter(sheet.scenes), ""))
        self._opened = self._opened or not self._now.stopped()
        self._take_up([watch for watch in self._in_scene if watch.cue.config not in sent])
        self._shared.mixer.cut(self.now_s)
        self._render()

    def expect_fresh(self, part: str) -> None:
        """What a restarted part finds at first was most likely being played already, and has had its cues."""
        self._finding_until_s[part] = math.inf
        self._sense({key: up and key[0] != part for key, up in self._alive.items()})

    def resume(self, scene: str, switches: Iterable[str]) -> None:
        """Go on after a crash."""
        self._finding_until_s = defaultdict(lambda: math.inf)
        self._sense({})
        self._now.switches |= dict.fromkeys(switches, True)
        self._index(scene if scene in self.sheet.scenes else self.scene)
        self._opened = self._now.switches["arm"]
        self._take_up(self._in_scene, quietly=True)
        for watch in self._in_scene:
            if watch.cue.kind != "panic" and not watch.on:
                self._act(watch, watch.action.clear)
        self._shared.mixer.cut(self.now_s)
        self._render()

    def switch(self, name: str, on: bool) -> None:
        if self._now.switches[name] == on:
            return
        self._now.switches[name] = on
        panic = self._now.switches["panic"]
        # A panic cue that is being tried by hand ends too, or its timer would put the real look out.
        looks_end = name == "panic" or not panic
        self._end([x for x in self._watches if (looks_end if x.cue.kind == "panic" else self._now.barred(x.cue))])
        if name == "panic" and on:
            self._shared.mixer.cut(self.now_s)
        if name == "hold" and not on:  # The core is still at the rest that the hold imposed.
            self._take_up([watch for watch in self._in_scene if watch.part])
        elif name == "panic" or not panic:
            self._take_up(self._in_scene)
        self._render()
        for universe in self._universes if name == "panic" else ():
            universe.flush()

    def go_to(self, which: str) -> None:
        if (scene := self.sheet.scene_for(which, self.scene)) == self.scene:
            return
        before, self._opened = set(self._in_scene), False
        self._index(scene)
        # What a player holds goes on if both scenes have it. The panic look stays as it is.
        kept = {watch for watch in self._in_scene if watch.part and watch in before}
        self._end([watch for watch in self._watches if watch not in kept and watch.cue.kind != "panic"])
        self._take_up([watch for watch in self._in_scene if watch not in kept and watch.cue.kind != "panic"])
        self._render()

    def fire(self, name: str) -> Entry:
        """By hand, from any scene, and whether or not anyone plays."""
        watch = self._watches[self.sheet.cue_for(name)]
        held = watch.cue.kind in ("enter", "threshold") and watch.on and watch.ends_s == math.inf
        length_s = watch.cue.length_s or (None if held or watch.cue.kind in ("hand", "scene") else _BY_HAND_S)
        self._try(watch, 1.0, _HAND, self._now.stopped(), length_s)
        self._render()
        return self.log.last(1)[0]

    def step(
        self, now_s: float, item: object, events: Sequence[Event], alive: Mapping[tuple[str, Sensor], bool]
    ) -> None:
        """After each input to the core, with the events that it gave."""
        self._now.now_s = now_s = max(self.now_s, now_s)
        if isinstance(item, Sample):
            self._now.heard_s[item.part] = now_s
        lost = self._sense(alive) if alive != self._alive else ()
        heard = [event for event in events if (event.part, event.signal) in self._wanted]
        for event in heard:  # First, so that each cue is judged on the newest probabilities.
            self._now.values[event.part, event.signal] = event.value
        if not self._watches:
            return
        while self._endings and self._endings[0][0] <= now_s:
            ends_s, _, watch = heapq.heappop(self._endings)
            if watch.ends_s == ends_s:
                self._end([watch])
        for event in heard:
            self._hear((event.part, event.signal), event.value, lost)
        for source in [x for x, then_s in self._measured_s.items() if now_s - then_s > LOST_AFTER_S]:
            del self._measured_s[source]  # Such as the angle of a joint that has gone out of view.
            self._forget(self._by_source.get(source, []))
        for watch in list(self._waiting):
            self._ripen(watch)
        self._render()

    def lit(self) -> list[int]:
        """The indices of the cues that are on, or were just now. Another thread may ask."""
        since_s = self.now_s - _JUST_NOW_S
        return [index for index, watch in enumerate(self._watches) if watch.on or watch.fired_s > since_s]

    def close(self) -> None:
        """Leave nothing on."""
        self._end(self._watches)
        self._shared.mixer.cut(self.now_s)
        self._render()

    def _render(self) -> None:
        self._shared.mixer.render(self.now_s, force=self._now.switches["panic"])
        for universe in self._universes:
            universe.send(())

    def _index(self, scene: str) -> None:
        self.scene, before = scene, set(self._in_scene)
        self.scene_number = self.sheet.scenes.index(scene) + 1 if scene else 0
        self._in_scene = [x for x in self._watches if not x.cue.config.scene or scene in x.cue.config.scene]
        self._by_source, self._by_during = {}, {}
        for watch in self._in_scene:
            cue = watch.cue
            for source in cue.cause.sources if cue.cause else ():
                self._by_source.setdefault(source, []).append(watch)
                if watch not in before:
                    known = cue.kind in ("enter", "leave") and source in self._now.values
                    watch.met = watch.meets(self._now.values[source]) if known else None
            if cue.during:
                self._by_during.setdefault(cue.during.sources[0], []).append(watch)

    def _sense(self, alive: Mapping[tuple[str, Sensor], bool]) -> set[str]:
        """Returns the parts that have just lost a sensor."""
        lost = {part for (part, sensor), was in self._alive.items() if was and not alive.get((part, sensor))}
        present = {part for (part, _), up in alive.items() if up}
        back, self._alive, self._now.present = present - self._now.present, dict(alive), present
        for part in back:
            self._finding_until_s[part] = min(self._finding_until_s[part], self.now_s + _FINDING_S)
        self._forget([x for x in self._in_scene if x.part in lost and x.cue.kind in ("threshold", "follow")])
        self._end([watch for watch in self._watches if watch.part in lost - present])
        self._take_up([watch for watch in self._in_scene if watch.part in back])
        return lost

    def _hear(self, source: Source, value: float, lost: Container[object]) -> None:
        watches = self._by_source.get(source, [])
        if not value and source in self._by_during:
            self._end([watch for watch in self._by_during[source] if watch.ends_s == math.inf])
        elif source in self._by_during:
            self._take_up(self._by_during[source])
        if watches and watches[0].cue.kind in ("threshold", "follow"):
            if watches[0].part in lost:  # The zeros that the core sends for a lost sensor were never played.
                return
            self._measured_s[source] = self.now_s
        for watch in watches:
            cue = watch.cue
            if cue.kind == "trigger":
                weak = f"weaker than {cue.config.min_strength:g}" if value < cue.config.min_strength else None
                why = f"{source[1].title.lower()}, strength {value:.2f}"
                self._try(watch, watch.amount(value), why, self._now.unfit(watch.cue) or weak, cue.length_s)
            elif cue.kind == "follow":
                self._follow(watch, value)
            elif (met := watch.meets(value)) != watch.met:
                self._turn(watch, met)

    def _follow(self, watch: Watch, value: float) -> None:
        if watch.ends_s != math.inf:  # It was fired by hand.
            return
        if obstacle := self._now.unfit(watch.cue):
            if watch.met is not False:
                self._end([watch])
                self._note(watch, False, obstacle)
        else:
            amount = watch.smoothed(value, self.now_s)
            if self.now_s - watch.fired_s >= watch.cue.config.cooldown_s:
                if not watch.on:
                    self._note(watch, True, f"following {watch.cue.config.source}")
                watch.on, watch.fired_s = True, self.now_s
                self._act(watch, watch.action.follow, amount, self.now_s)
        watch.met = not obstacle

    def _turn(self, watch: Watch, met: bool) -> None:
        """Its condition has come or gone."""
        first, watch.met = watch.met is None, met
        if not met:
            unripe = watch.sure_since_s is None or self.now_s - watch.sure_since_s <= watch.cue.config.hold_s + 1e-9
            if watch in self._waiting and unripe and not watch.quietly:
                brief = f"it did not last {watch.cue.config.hold_s:g} s"
                self._note(watch, False, doubt(watch.cue) if watch.sure_since_s is None else brief)
            self._waiting.pop(watch, None)
            if watch.ends_s == math.inf:
                self._end([watch])
        elif first:
            self._take_up([watch])
        elif obstacle := self._now.barred(watch.cue):
            self._note(watch, False, obstacle)
        elif self.now_s < self._finding_until_s[watch.part or ""]:
            self._note(watch, False, "not repeated after a restart")
            self._take_up([watch])
        else:
            self._wait(watch, quietly=False)

    def _take_up(self, watches: Iterable[Watch], quietly: bool = False) -> None:
        """Start what should be on already: the panic look, the scene's cues, and the lights of what is being played."""
        opened = self._opened
        for watch in [watch for watch in watches if not watch.on and watch not in self._waiting]:
            kind, action, lasts = watch.cue.kind, watch.action, watch.cue.length_s is None
            if kind == "panic":
                if self._now.switches["panic"]:
                    self._try(watch, 1.0, "panic", None, watch.cue.length_s)
            elif self._now.barred(watch.cue):
                continue
            elif kind == "scene":
                self._opened = True
                if not (opened or quietly) or (action.undoes and lasts):
                    why = f"scene {self.scene}".strip()
                    self._try(watch, 1.0, why, None, watch.cue.length_s, quietly)
            elif watch.met and kind in ("enter", "threshold") and action.shows_state and lasts:
                self._wait(watch, quietly=True)

    def _wait(self, watch: Watch, quietly: bool) -> None:
        watch.sure_since_s, watch.quietly, self._waiting[watch] = None, quietly, None

    def _ripen(self, watch: Watch) -> None:
        """Fire once the condition has held, with enough confidence, for the cue's hold time."""
        cue, config = watch.cue, watch.cue.config
        if not self._now.is_sure(cue):
            watch.sure_since_s = None
            return
        if watch.sure_since_s is None:
            watch.sure_since_s = self.now_s
        if self.now_s - watch.sure_since_s >= config.hold_s - 1e-9:
            del self._waiting[watch]
            assert cue.cause
            if cue.kind == "threshold":
                value = self._now.values[cue.cause.sources[0]]
                why = f"{config.source} is {value:.2f}"
            else:
                value = self._now.confidence(watch.cue)
                why = f"{'entered' if cue.kind == 'enter' else 'left'} {config.source}, confidence {value:.2f}"
            self._try(watch, watch.amount(value), why, self._now.unfit(watch.cue), cue.length_s, watch.quietly)

    def _try(
        self, watch: Watch, amount: float, why: str, obstacle: str | None, length_s: float | None, quietly: bool = False
    ) -> None:
        cooldown_s = watch.cue.config.cooldown_s
        if not obstacle and self.now_s - watch.fired_s < cooldown_s - 1e-9:
            obstacle = f"within its cooldown of {cooldown_s:g} s"
        started = not obstacle and self._act(watch, watch.action.start, amount, self.now_s, quietly)
        if started is None:
            obstacle = "it failed"
        elif not (started or obstacle):
            obstacle = f"over {self._flashes.per_s} flashes a second"
            # A desk's light that lasts can come a little late.
            if why != _HAND and watch.action.undoes and not length_s:
                self._waiting[watch] = None
        if not obstacle:
            watch.on, watch.fired_s, watch.ends_s = True, self.now_s, self.now_s + (length_s or math.inf)
            if length_s:
                heapq.heappush(self._endings, (watch.ends_s, next(self._turns), watch))
            if quietly and not watch.action.shows_state:
                obstacle = "not repeated after a restart"
        self._note(watch, not obstacle, obstacle or why)

    def _end(self, watches: Iterable[Watch]) -> None:
        for watch in watches:
            self._waiting.pop(watch, None)
            if watch.on:
                watch.on, watch.ends_s = False, math.inf
                self._act(watch, watch.action.end, self.now_s)

    def _act(self, watch: Watch, work: Callable[..., bool | None], *args: object) -> bool | None:
        return self._attempt(f"cue {watch.cue.name}", work, *args)

    def _forget(self, watches: Sequence[Watch]) -> None:
        self._end(watches)
        for watch in watches:
            watch.met = None

    def _note(self, watch: Watch, fired: bool, why: str) -> None:
        self.log.add(Entry(self.now_s, watch.cue.name, fired, why))
