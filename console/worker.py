"""One job from the console, in a process of its own: the commands' own code, with the page for its terminal."""

import json
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..calibration.measure import measure_live
from ..calibration.prompts import Prompt
from ..daemon.config.parts import load_parts
from ..daemon.config.show import Show
from ..daemon.cues.sheet import make_sheet
from ..daemon.runtime.calibration_files import destination, keep_calibration, sensors_to_calibrate
from ..daemon.runtime.live_lesson import give_lesson, keep_lesson, plan_lesson
from ..daemon.runtime.part_capture import ALL_DROPPED_OUT, LONGEST_SILENCE_S, OLDEST_S, LivePart
from ..drivers.inbox import Inbox
from ..recognition import calibration
from ..recognition.core import Part
from ..recognition.model import Model, load_model
from ..streams import framing
from ..streams.errors import DownbowError
from ..streams.importers.labels import label_name
from ..streams.kinds import kind_of
from ..streams.launcher import Parent
from ..streams.names import osc_name
from ..streams.samples import Input, Sample, Tick
from .job_kinds import REQUESTS, Calibrate, DrawRegion, Request, Teach, Undo
from .show_edit import set_key

ChangedKey = tuple[list[str], Path | dict[str, float] | None]
"""A key of the part's table, and its new value."""


class Page:
    """The job's link to the console: prompts and messages go out, and buttons and samples come in."""

    def __init__(self, daemon: Parent, messages: Iterator[list[Any]]) -> None:
        self.daemon, self._inbox, self._shown_s = daemon, Inbox(), -1.0
        self._again = self._stopped = False
        self._newest_s = 0.0
        threading.Thread(target=self._listen, args=(messages,), daemon=True).start()

    def prompt(self, prompt: Prompt, start_s: float, left_s: float) -> None:
        if prompt.reason and start_s != self._shown_s:
            self.say(prompt.reason)
        self._shown_s = start_s
        self.daemon.send("prompt", prompt.text, prompt.seconds, prompt.label, start_s, left_s)

    def say(self, text: str) -> None:
        for line in text.splitlines():
            self.daemon.send("say", line)

    def again(self) -> bool:
        was, self._again = self._again, False
        return was

    def check(self) -> None:
        if self._stopped:
            raise DownbowError("Stopped.")

    def inputs(self) -> Iterator[Input]:
        self.daemon.send("listening")
        heard_s = time.monotonic()
        while True:
            item = self._inbox.get(0.1)
            self.check()
            if isinstance(item, Sample):
                heard_s = time.monotonic()
            elif time.monotonic() - heard_s > LONGEST_SILENCE_S:
                raise DownbowError(f"{ALL_DROPPED_OUT} Check their connections and power.")
            if item is not None and self._newest_s - item.time_s < OLDEST_S:
                yield item

    def _listen(self, messages: Iterator[list[Any]]) -> None:
        for (item,) in messages:
            if isinstance(item, str):
                self._again, self._stopped = item == "again", self._stopped or item == "stop"
                continue
            self._newest_s = max(self._newest_s, item.time_s)
            if isinstance(item, Tick):
                self._inbox.put(item, Tick, 1)
            else:
                self._inbox.put(item, item.sensor, kind_of(item).queue_limit)
        self._stopped = True


class Job:
    def __init__(self, brief: dict[str, Any], page: Page) -> None:
        self._request: Request = REQUESTS[brief["request"]["kind"]].model_validate(brief["request"])
        self._show, self._page, self._simulated = Show.model_validate(brief["show"]), page, brief["simulated"]
        self._folder, self._path = Path(brief["folder"]), brief["path"] and Path(brief["path"])
        self._name, self._untaught = self._request.part, brief["untaught"] and Path(brief["untaught"])
        self._config = self._show.parts[self._name]
        self._live = LivePart(self._name, self._config, frozenset(brief["sensors"]), page.inputs())

    def run(self) -> tuple[list[str], Any]:
        request = self._request
        if isinstance(request, Teach):
            keys, value = self._teach(request)
        elif isinstance(request, Undo):
            keys, value = ["model"], self._untaught
            self._require_cues(load_model(value, self._config.instrument), "The lesson was not undone")
            self._page.say(f"Back to {value or 'the starter model'}. The lesson's model stays in {self._config.model}.")
        else:
            keys, value = self._calibrate(request) if isinstance(request, Calibrate) else self._draw(request)
        if self._path and value != getattr(self._config, keys[0]):
            self._remember(keys, value)
        return keys, str(value) if isinstance(value, Path) else value

    def _draw(self, request: DrawRegion) -> ChangedKey:
        config, edges = self._config, {key: round(value, 3) for key, value in request.region.items()}
        if isinstance(config.camera, framing.Framing):
            return ["camera", "region"], framing.Region.model_validate(edges).model_dump()
        if not config.depth:
            raise DownbowError(f"{self._name} has no camera that takes a region.")
        region = calibration.DepthRegion.model_validate(edges)
        target, earlier = destination(config, self._name, self._folder, config.performer, None)
        # A file that the show does not use may date from another wearing of the band.
        running = earlier if config.calibration else calibration.Calibration(performer=config.performer)
        calibration.save_calibration(running.model_copy(update={"region": region}), target)
        self._page.say(f"Saved {target}.")
        return ["calibration"], target

    def _calibrate(self, request: Calibrate) -> ChangedKey:
        config, live = self._config, self._live
        sensors_to_calibrate(self._name, config.instrument, config.sensors)
        sensors = sensors_to_calibrate(self._name, config.instrument, live.sensors, "Neither is delivering.")
        target, earlier = destination(config, self._name, self._folder, config.performer, None)
        _require_writable(target)
        measured = measure_live(live.inputs, sensors, earlier, request.wait_s, self._page, config.instrument)
        self._page.say(keep_calibration(measured, sensors, target))
        return ["calibration"], target

    def _teach(self, request: Teach) -> ChangedKey:
        config, page = self._config, self._page
        target = self._model_folder()
        _require_writable(target)
        names = [name for each in request.classes if (name := label_name(each))]
        plan = plan_lesson(config, None, target, names, False, request.seconds, request.hand)
        lesson = give_lesson(plan, self._live, page, page.again, self._simulated)
        page.check()
        self._require_cues(lesson.model, "The new model was not saved")
        page.say(keep_lesson(lesson, target))
        return ["model"], target

    def _require_cues(self, model: Model, outcome: str) -> None:
        """A show file whose cues name a class that has gone would not start."""
        signals = {name: player.part.signals for name, player in load_parts(self._show).items()}
        try:
            make_sheet(self._show, signals | {self._name: Part(model).signals})
        except DownbowError as error:
            raise DownbowError(f"{outcome}, because the cues would then not load. {error}") from error

    def _model_folder(self) -> Path:
        """Always a new one, so that a lesson can be undone, and a model that others play from stays as it is."""
        target = first = self._folder / "models" / osc_name(self._config.performer or self._name)
        number = 1
        while target.exists():
            target = first.with_name(f"{first.name}-{(number := number + 1)}")
        return target

    def _remember(self, keys: list[str], value: Path | dict[str, float] | None) -> None:
        if isinstance(value, Path) and value.is_relative_to(self._folder):
            value = value.relative_to(self._folder)
        written = value.as_posix() if isinstance(value, Path) else value
        key = ["parts", self._name, *keys]
        setting = f"{'.'.join(key)} = {json.dumps(written, separators=(', ', ' = '), ensure_ascii=False)}"
        setting = setting if written else f"no {'.'.join(key)}"
        try:
            set_key(self._path, key, written)
            self._page.say(f"{self._path.name} now has {setting}.")
        except (DownbowError, OSError) as error:
            self._page.daemon.send("fleeting")
            self._page.say(f"It will last only until the show is restarted or reloaded. {error}")
            self._page.say(f"To keep it, {self._path.name} needs {setting}")


def _require_writable(target: Path) -> None:
    """Checked before the player's time is spent."""
    target.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=target.parent).close()


def serve(daemon: Parent, brief: dict[str, Any]) -> None:
    page = Page(daemon, daemon.messages(Input))
    try:
        daemon.send("done", *Job(brief, page).run())
    except DownbowError as error:
        daemon.send("failed", str(error))
    except ValidationError as error:
        daemon.send("failed", f"That is no region: {error.errors()[0]['msg'].removeprefix('Value error, ')}.")
    except OSError as error:
        where = Path(error.filename or brief["folder"])
        daemon.send(
            "failed", f"Cannot write in {where.parent}: {error.strerror}. Check its permissions and free space."
        )
