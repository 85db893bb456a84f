"""A show's cues during a replay. They follow the holds, panics and scenes that were recorded.

The conductor's time only ever goes forwards, so each jump and pause moves the session's origin on it.
"""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ...streams.samples import Event, Sample
from ...streams.session_codec import Marker
from ...streams.takes import REST
from ..outputs.output import Output
from ..rehearsal.readings import WARM_S, Alive, Moment
from .conductor import Conductor
from .log import CueLog, Entry
from .sheet import Sheet

# A recording has a marker that opens with this for each change of scene.
SCENE_MARK = "scene: "


def _plain(marker: str) -> str:
    """One may be typed too, and a tablet then gives it a capital."""
    return ":".join(piece.strip() for piece in marker.casefold().split(":", 1))


class _Log(CueLog):
    """In the session's time, and deaf while a place is being found."""

    origin_s, deaf = 0.0, False

    def add(self, entry: Entry) -> None:
        if not self.deaf:
            super().add(replace(entry, time_s=entry.time_s - self.origin_s))


class ReplayedCues:
    def __init__(
        self, sheet: Sheet, outputs: Mapping[str, Output], scene: str | None, tell: Callable[[Entry], None]
    ) -> None:
        self._sheet, self._fixed_scene, self._log = sheet, scene, _Log(tell)
        self.conductor = Conductor(time.perf_counter, self._log)
        self.conductor.load(sheet, outputs)
        self._scenes: deque[tuple[float, str]] = deque()
        self._newest: dict[str, Sample] = {}
        self._alive: Alive = {}
        self._held = self._suspended = self._begun = False
        self._idle_s = 0.0
        tables = [cue.table for cue in sheet.cues]
        # After this long, nothing that a cue has done still counts. The flash limit goes on counting in real time.
        self._memory_s = 2 + max(
            (x.cooldown_s + (x.length_s or 0) + (x.fade_out_s or x.fade_s) for x in tables), default=0
        )

    def begin(self) -> None:
        self.conductor.switch("arm", False)

    def cut(self, place_s: float) -> None:
        """Forget the playing so far, while suspended."""
        self._log.deaf, self._newest, self._alive = True, {}, {}
        if self._begun or place_s:
            at_rest = [Event(0.0, x, (float(x.endswith(f"/is/{REST}")),)) for x in sorted(self._sheet.classes)]
            self.conductor.step(self.conductor.now_s + self._memory_s, None, at_rest, {})
        self._log.origin_s, self._begun = self.conductor.now_s + min(place_s, WARM_S) - place_s, True

    def arrive(self, place_s: float, markers: Sequence[Marker], switches: Mapping[str, bool]) -> None:
        """Take up the scene and the switches of this place, and none of those on the way to it."""
        self.conductor.step(self._log.origin_s + place_s, None, [], self._alive)
        self._log.deaf, self._idle_s = False, time.perf_counter()
        scenes = {} if self._fixed_scene else {_plain(SCENE_MARK + name): name for name in self._sheet.scenes}
        marks = [(x.time_s, scene) for x in markers if (scene := scenes.get(_plain(x.text)))]
        self._scenes = deque(mark for mark in marks if mark[0] > place_s)
        if switches["panic"]:
            self.conductor.switch("panic", True)
        if self._sheet.scenes:
            passed = [self._sheet.scenes[0], *(scene for time_s, scene in marks if time_s <= place_s)]
            self.conductor.go_to(self._fixed_scene or passed[-1])
        self.switch(switches)

    def suspend(self, on: bool) -> None:
        """As in a hold, what the players have lit goes out, and the scene's own look stays."""
        self._suspended, self._idle_s = on, time.perf_counter()
        for sample in () if on else self._newest.values():  # The pause was no silence of the sensors.
            self.conductor.step(self.conductor.now_s, sample, [], self._alive)
        self.conductor.switch("hold", self._held or on)

    def switch(self, switches: Mapping[str, bool]) -> None:
        self._held = switches["hold"]
        for name in ("panic", "hold", "arm"):
            self.conductor.switch(name, switches[name] or (name == "hold" and self._suspended))

    def stay_in(self, scene: str) -> None:
        self.conductor.go_to(scene)
        self._fixed_scene = self.conductor.scene
        self._scenes.clear()

    def fire(self, cue: str) -> Entry:
        deaf, self._log.deaf = self._log.deaf, False
        try:
            return self.conductor.fire(cue)
        finally:
            self._log.deaf = deaf

    def play(self, moment: Moment, switches: Mapping[str, bool] | None) -> None:
        while self._scenes and self._scenes[0][0] < (moment.item or moment).time_s:
            self.conductor.go_to(self._scenes.popleft()[1])
        if switches:
            self.switch(switches)
        self.step(moment)

    def step(self, moment: Moment) -> None:
        item, self._alive = moment.item, moment.alive
        if isinstance(item, Sample):
            self._newest[item.part] = item
        self.conductor.step(self._log.origin_s + (item or moment).time_s, item, moment.events, moment.alive)

    def idle(self) -> None:
        """Fades and timed cues run on in real time during a pause."""
        passed_s = time.perf_counter() - self._idle_s
        self._idle_s += passed_s
        self._log.origin_s += passed_s
        self.conductor.step(self.conductor.now_s + passed_s, None, [], self._alive)

    def close(self) -> None:
        self.conductor.close()
