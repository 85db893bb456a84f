"""Teaching, calibrating and saving a region while the show runs. The work is done in `worker.py`'s process."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..calibration.prompts import Prompt
from ..daemon.config.show import Show
from ..drivers.inbox import Inbox
from ..streams.errors import DownbowError
from ..streams.kinds import kind_of
from ..streams.launcher import ChildProcess
from ..streams.samples import Input, Sample, Tick
from .job_kinds import REQUESTS, Calibrate, Request, Teach, Undo

if TYPE_CHECKING:
    from ..daemon.runtime.running_show import RunningShow

log = logging.getLogger(__name__)
_MOST_LINES = 80
_CLOSING_S = 3.0
# Time enough to close a lesson's recording. A fit that is still going on after that is cut short.
_STOPPING_S = 10.0


@dataclass
class _Job:
    request: Request
    process: ChildProcess
    waiting: Inbox = field(default_factory=Inbox)
    listening: bool = False
    stopping: threading.Timer | None = None
    ended: threading.Event = field(default_factory=threading.Event)


class Jobs:
    """One at a time. `tell` is given the progress of the newest."""

    def __init__(self, running: "RunningShow", tell: Callable[[dict[str, Any]], None]) -> None:
        self._running, self._tell, self._numbers = running, tell, count(1)
        self._job: _Job | None = None
        self._untaught: dict[str, Path | None] = {}
        """Each part's model before its last lesson."""
        self.verbs: dict[str, Callable[[dict[str, Any]], Any]] = {kind: partial(self._start, kind) for kind in REQUESTS}
        self.verbs |= {word: partial(self._pass_on, word) for word in ("again", "stop")}

    def see(self, item: Input | None) -> None:
        """On the engine's thread."""
        if (job := self._job) is None or not job.listening:
            return
        if isinstance(item, Tick):
            job.waiting.put(item, Tick, 1)
        elif isinstance(item, Sample) and item.part == job.request.part:
            job.waiting.put(item, item.sensor, kind_of(item).queue_limit)

    def close(self) -> None:
        if job := self._job:
            job.waiting.put("stop")
            job.ended.wait(_CLOSING_S)

    def _pass_on(self, word: str, args: dict[str, Any]) -> None:
        if job := self._job:
            job.waiting.put(word)
            if word == "stop" and not job.stopping:
                job.stopping = threading.Timer(_STOPPING_S, job.process.kill)
                job.stopping.daemon = True
                job.stopping.start()

    def _start(self, kind: str, args: dict[str, Any]) -> int:
        request: Request = REQUESTS[kind].model_validate(args)
        running, part = self._running, request.part
        if self._job:
            raise DownbowError("Another lesson, calibration or region is under way. Wait for it, or stop it.")
        if part not in running.loaded:
            raise DownbowError(f"The show has no part {part[:64]!r}.")
        alive = [sensor for name, sensor in running.sensors.alive() if name == part]
        if not alive and isinstance(request, Teach | Calibrate):
            raise DownbowError(f"No sensor of {part} is delivering. {running.sensors.troubles()}")
        if isinstance(request, Undo) and part not in self._untaught:
            raise DownbowError(f"{part} has had no lesson to undo.")
        brief = {
            "untaught": (untaught := self._untaught.get(part)) and str(untaught),
            "request": request.model_dump(),
            "show": running.show.model_dump(mode="json", exclude_unset=True),
            "path": running.path and str(running.path.absolute()),
            "folder": str(running.folder),
            "sensors": alive,
            "simulated": running.simulated,
        }
        process = ChildProcess(f"{__package__}.worker", brief, low_priority=True, close_within_s=_CLOSING_S)
        job, number = _Job(request, process), next(self._numbers)
        self._job = job
        threading.Thread(target=_feed, args=(job,), name="job feed", daemon=True).start()
        threading.Thread(target=self._follow, args=(job, number), name="job", daemon=True).start()
        return number

    def _follow(self, job: _Job, number: int) -> None:
        request, started_s = job.request, None
        progress = {"number": number, "kind": request.kind, "part": request.part, "lines": [], "prompt": None}
        state, last_words = "failed", ""
        self._tell(progress | {"state": "running"})
        try:
            for message in job.process.messages():
                match message:
                    case ["listening"]:
                        job.listening = True
                    case ["prompt", text, seconds, label, start_s, left_s]:
                        shown = {"text": text, "seconds": seconds, "play": bool(label), "left_s": left_s}
                        progress["prompt"] = shown if left_s > 0 else None
                        if start_s != started_s:
                            self._running.prompted(request.part, Prompt(text, seconds, label), started_s := start_s)
                    case ["say", line]:
                        progress["lines"] = [*progress["lines"], line][-_MOST_LINES:]
                    case ["fleeting"]:
                        progress["fleeting"] = True
                    case ["failed", last_words]:
                        pass
                    case ["done", keys, value]:
                        self._adopt(request, keys, value)
                        state, last_words = "done", "It is in use now."
                self._tell(progress | {"state": "running"})
            last_words = last_words or f"It ended before it had finished ({job.process.last_words()})."
        except Exception as error:  # Whatever is wrong with the new file, the show that is running must go on.
            last_words = f"The show goes on as it was. {error}"
        job.process.kill()
        job.ended.set()
        job.waiting.put(None)
        self._tell(progress | {"state": state, "prompt": None, "lines": [*progress["lines"], last_words]})
        self._job = None
        log.info("console: %s for %s: %s", request.kind, request.part, last_words)

    def _adopt(self, request: Request, keys: list[str], value: Any) -> None:
        before = self._running.show.parts[request.part].model
        self._running.amend(partial(_with, request.part, keys, value))
        if isinstance(request, Teach):
            self._untaught[request.part] = before
        elif isinstance(request, Undo):
            del self._untaught[request.part]


def _feed(job: _Job) -> None:
    while not job.ended.is_set():
        if (item := job.waiting.get(1.0)) is not None:
            job.process.send(item)


def _with(part: str, keys: list[str], value: Any, show: Show) -> Show:
    """The running show with one key of a part changed. Whatever else was edited in its file waits for a reload."""
    table = show.parts[part]
    fields = inner = table.model_dump(round_trip=True, exclude_unset=True)
    for key in keys[:-1]:
        inner = inner[key]
    inner[keys[-1]] = value
    return show.model_copy(update={"parts": show.parts | {part: type(table).model_validate(fields)}})
