"""Teaching, calibrating and saving a region while the show runs. The work is done in `worker.py`'s process."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from ...calibration.prompts import Prompt
from ...drivers.inbox import Inbox
from ...drivers.supervisor import QUEUE_LIMIT
from ...streams.errors import DownbowError
from ...streams.samples import Input, Sample, Tick, sensor_of
from ..show import Show
from .job_kinds import REQUESTS, DrawRegion, Request
from .process import ChildProcess

if TYPE_CHECKING:
    from ..stage import Stage

log = logging.getLogger(__name__)
_MOST_LINES = 80
_CLOSING_S = 3.0


@dataclass
class _Job:
    request: Request
    waiting: Inbox = field(default_factory=Inbox)
    listening: bool = False
    ended: threading.Event = field(default_factory=threading.Event)


class Jobs:
    """One at a time. `tell` is given the progress of the newest."""

    def __init__(self, stage: "Stage", tell: Callable[[dict[str, Any]], None]) -> None:
        self._stage, self._tell, self._numbers = stage, tell, count(1)
        self._job: _Job | None = None
        self.verbs: dict[str, Callable[[dict[str, Any]], Any]] = {kind: partial(self._start, kind) for kind in REQUESTS}
        self.verbs |= {word: partial(self._pass_on, word) for word in ("again", "stop")}

    def see(self, item: Input) -> None:
        """On the engine's thread."""
        if (job := self._job) is None or not job.listening:
            return
        if isinstance(item, Tick):
            job.waiting.put(item, Tick, 1)
        elif isinstance(item, Sample) and item.part == job.request.part:
            job.waiting.put(item, sensor_of(item), QUEUE_LIMIT[sensor_of(item)])

    def close(self) -> None:
        if job := self._job:
            job.waiting.put("stop")
            job.ended.wait(_CLOSING_S)

    def _pass_on(self, word: str, args: dict[str, Any]) -> None:
        if job := self._job:
            job.waiting.put(word)

    def _start(self, kind: str, args: dict[str, Any]) -> int:
        request: Request = REQUESTS[kind].model_validate(args)
        stage, part = self._stage, request.part
        if self._job:
            raise DownbowError("Another lesson, calibration or region is under way. Wait for it, or stop it.")
        if part not in stage.lineup:
            raise DownbowError(f"The show has no part {part[:64]!r}.")
        alive = [sensor for name, sensor in stage.sensors.alive() if name == part]
        if not alive and not isinstance(request, DrawRegion):
            raise DownbowError(f"No sensor of {part} is delivering. {stage.sensors.troubles()}")
        brief = {
            "request": request.model_dump(),
            "show": stage.show.model_dump(mode="json", exclude_unset=True),
            "path": stage.path and str(stage.path.absolute()),
            "folder": str(stage.folder),
            "sensors": alive,
            "simulated": stage.simulated,
        }
        process, number = ChildProcess("worker"), next(self._numbers)
        self._job = job = _Job(request)
        threading.Thread(target=_feed, args=(job, process, brief), name="job feed", daemon=True).start()
        threading.Thread(target=self._follow, args=(job, process, number), name="job", daemon=True).start()
        return number

    def _follow(self, job: _Job, process: ChildProcess, number: int) -> None:
        request, started_s = job.request, None
        progress = {"number": number, "kind": request.kind, "part": request.part, "lines": [], "prompt": None}
        state, last_words = "failed", "Its process ended unexpectedly. The daemon's log may say why."
        self._tell(progress | {"state": "running"})
        try:
            for message in process.messages():
                match message:
                    case ["listening"]:
                        job.listening = True
                    case ["prompt", text, seconds, label, start_s, left_s]:
                        shown = {"text": text, "seconds": seconds, "play": bool(label), "left_s": left_s}
                        progress["prompt"] = shown if left_s > 0 else None
                        if start_s != started_s:
                            self._stage.prompted(request.part, Prompt(text, seconds, label), started_s := start_s)
                    case ["say", line]:
                        progress["lines"] = [*progress["lines"], line][-_MOST_LINES:]
                    case ["fleeting"]:
                        progress["fleeting"] = True
                    case ["failed", last_words]:
                        pass
                    case ["done", keys, value]:
                        self._stage.amend(partial(_with, request.part, keys, value))
                        state, last_words = "done", "It is in use now."
                self._tell(progress | {"state": "running"})
        except Exception as error:  # Whatever is wrong with the new file, the show that is running must go on.
            last_words = f"The show goes on as it was. {error}"
        process.end()
        job.listening, self._job = False, None
        job.waiting.put(None)
        job.ended.set()
        self._tell(progress | {"state": state, "prompt": None, "lines": [*progress["lines"], last_words]})
        log.info("console: %s for %s: %s", request.kind, request.part, last_words)


def _feed(job: _Job, process: ChildProcess, brief: dict[str, Any]) -> None:
    process.send(brief)
    while not job.ended.is_set():
        if (item := job.waiting.get(1.0)) is not None:
            process.send(item)


def _with(part: str, keys: list[str], value: Any, show: Show) -> Show:
    """The running show with one key of a part changed. Whatever else was edited in its file waits for a reload."""
    table = show.parts[part]
    fields = inner = table.model_dump(round_trip=True, exclude_unset=True)
    for key in keys[:-1]:
        inner = inner[key]
    inner[keys[-1]] = value
    return show.model_copy(update={"parts": show.parts | {part: type(table).model_validate(fields)}})
