"""The console of a replay, with its timeline. What the page may ask for is in `timeline_verbs`."""

import threading
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..console.console import FRAME_S, Console
from ..console.view import View
from ..daemon.config.servers import ConsoleConfig
from ..daemon.config.show import Show
from ..daemon.control.requests import submit_and_ask
from ..streams.errors import DownbowError
from ..streams.session.corrections import corrections_path
from .choices import Options
from .lesson import Lessons
from .model_choice import ModelChoice
from .precompute import Precomputation
from .readings import Rerecognised
from .rehearsal import Rehearsal
from .timeline_verbs import TimelineVerbs, known_names


class TimelinePanel:
    def __init__(
        self,
        rehearsal: Rehearsal,
        options: Options,
        show: Show | None,
        models: ModelChoice,
        sessions: Sequence[Path],
        reach: str,
    ) -> None:
        self.rehearsal, self._reach, self._closed = rehearsal, reach, threading.Event()
        self._progress: tuple[object, float] = None, 0.0
        self._lessons = Lessons(sessions, (options.show or sessions[0]).parent / "models", models)
        table = (show and show.console) or ConsoleConfig()
        table = table.model_copy(update={"port": options.port}) if options.port else table
        verbs = TimelineVerbs(lambda: self.rehearsal, self._lessons).by_name
        order = partial(submit_and_ask, rehearsal.transport.inbox)
        self._console = Console(table, self._view, verbs, ("timeline",), not options.port, order)
        if not self._console.listening:
            self._console.close()
            raise DownbowError(f"The console cannot listen on {table.bind} port {table.port}. Give another --port.")
        self.url, outputs = self._console.url, rehearsal.transport.outputs
        outputs.rig.tap, outputs.on_jump = self._console.see, self._console.clear
        threading.Thread(target=self._keep_telling, name="timeline", daemon=True).start()

    def show(self, rehearsal: Rehearsal) -> None:
        self.rehearsal = rehearsal

    def close(self) -> None:
        self._closed.set()
        self._lessons.close()
        self._console.close()

    def _view(self) -> View:
        rehearsal, outputs = self.rehearsal, self.rehearsal.transport.outputs
        readings = (rehearsal.readings[rehearsal.playing], *rehearsal.readings.values())
        return View(
            mode="replay",
            title=rehearsal.session.path.name,
            loaded=next((reading.loaded for reading in readings if isinstance(reading, Rerecognised)), {}),
            rig=outputs.rig,
            note=self._reach[0].lower() + self._reach[1:],
            can=("hold", "panic", *(("arm", "scene", "fire") if outputs.has_cues else ())),
        )

    def _keep_telling(self) -> None:
        told: dict[str, object] = {}
        while not self._closed.wait(FRAME_S):
            for topic, data in self._topics().items() if self._console.watched else ():
                if data != told.get(topic):
                    told[topic] = data
                    self._console.publish(topic, data)

    def _percent_read(self, precomputed: Precomputation | None) -> float:
        """In percent. The page fetches its lanes whenever this changes, so it changes only once a second."""
        if (key := (precomputed, int(time.monotonic()))) != self._progress[0]:
            self._progress = key, 100 * precomputed.share if precomputed else 0.0
        return self._progress[1]

    def _topics(self) -> dict[str, Any]:
        rehearsal, transport = self.rehearsal, self.rehearsal.transport
        session, passage, speaker = rehearsal.session, transport.passage, rehearsal.speaker
        precomputed = rehearsal.precomputed
        return {
            "timeline": {
                "session": str(session.path),
                "duration_s": session.duration_s,
                "parts": {part: known_names(rehearsal, part) for part in session.header.parts if session.sensors(part)},
                "readings": list(rehearsal.readings),
                "playing": rehearsal.playing,
                "rival": rehearsal.rival,
                "version": rehearsal.marking.version,
                "saved_in": corrections_path(session.path).name,
                "can_undo": rehearsal.marking.can_undo,
                "percent_read": self._percent_read(precomputed),
                "sound": speaker and {"name": speaker.track.name, "muted": speaker.muted},
                "trouble": rehearsal.trouble,
                "last": rehearsal.last,
                "lesson": self._lessons.state,
            },
            "timeline/playhead": {
                "place_s": round(transport.place_s, 3),
                "paused": transport.paused,
                "moving": transport.playhead.running,
                "speed": transport.playhead.speed,
                "loop": [passage.start_s, min(passage.end_s, session.duration_s)] if transport.looping else None,
            },
        }
