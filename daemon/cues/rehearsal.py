"""A show's cues during a replay. They are armed, and follow the holds, panics and scenes that were recorded."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from ...streams.samples import Control, Event, Input, Sensor
from ...streams.session import Session
from ..outputs.output import Output
from .conductor import Conductor
from .log import CueLog, Entry
from .sheet import Sheet

# A recording has a marker that opens with this for each change of scene.
SCENE_MARK = "scene: "
Alive = Mapping[tuple[str, Sensor], bool]


class ReplayedCues:
    """`watch` is told of each step as it is worked out, and `send` takes it when its time has come."""

    def __init__(self, sheet: Sheet, scene: str | None, tell: Callable[[Entry], None]) -> None:
        self._sheet, self._origin_s, self._fixed_scene = sheet, 0.0, scene
        log = CueLog(lambda x: tell(Entry(x.time_s - self._origin_s, x.cue, x.fired, x.why)))
        self._conductor = Conductor(time.perf_counter, log)
        self._scenes: deque[tuple[float, str]] = deque()
        self._step: tuple[Input | Event, Sequence[Event], Alive] | None = None

    def connect(self, outputs: Mapping[str, Output]) -> None:
        self._conductor.load(self._sheet, outputs)

    def begin(self, session: Session) -> None:
        conductor, scenes = self._conductor, self._sheet.scenes
        for switch in ("arm", "hold", "panic"):
            conductor.switch(switch, False)
        conductor.step(conductor.now_s, None, [], {})
        self._origin_s = conductor.now_s
        marks = [(x.time_s, x.text.removeprefix(SCENE_MARK)) for x in session.markers if x.text.startswith(SCENE_MARK)]
        self._scenes = deque(mark for mark in marks if mark[1] in scenes and not self._fixed_scene)
        if scenes:
            opening = self._scenes[0][1] if self._scenes and self._scenes[0][0] <= 0 else scenes[0]
            conductor.go_to(self._fixed_scene or opening)
        conductor.switch("arm", True)

    def watch(self, item: Input | Event, events: Sequence[Event], alive: Alive) -> None:
        self._step = item, events, alive

    def send(self, events: Sequence[Event]) -> None:
        if self._step is None:
            return
        (item, events, alive), self._step = self._step, None
        while self._scenes and self._scenes[0][0] < item.time_s:
            self._conductor.go_to(self._scenes.popleft()[1])
        if isinstance(item, Control) and item.name != "arm":
            self._conductor.switch(item.name, item.on)
        self._conductor.step(self._origin_s + item.time_s, item, events, alive)

    def close(self) -> None:
        self._conductor.close()
