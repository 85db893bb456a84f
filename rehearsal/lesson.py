"""Teaching from the labels on the timeline. `downbow teach` does it, in a process that cannot delay the replay."""

import threading
from collections.abc import Sequence
from pathlib import Path

from ..daemon.config.parts import loaded_part
from ..recognition.model import load_model
from ..streams.errors import DownbowError
from ..streams.launcher import ChildProcess, Parent
from ..streams.names import clean_name, osc_name
from ..streams.session import open_session, read_takes
from .model_choice import ModelChoice, parts_for
from .readings import Rerecognised
from .rehearsal import Rehearsal


class Lessons:
    def __init__(self, sessions: Sequence[Path], folder: Path, models: ModelChoice) -> None:
        self._sessions, self._folder, self._models = sessions, folder, models
        self._process: ChildProcess | None = None
        self._closed = False
        self._tell("idle", "")

    def start(self, rehearsal: Rehearsal, part: str, name: str) -> None:
        """From every session of the replay that has labels for the part. No model is ever replaced."""
        if self.state["stage"] == "teaching":
            raise DownbowError("A model is being taught already. Wait for it.")
        if not (name := clean_name(name)) or osc_name(name) != name:
            raise DownbowError(f"A model's name takes letters, digits, '-' and '_'. Try {self.state['name']!r}.")
        if (target := self._folder / name).exists():
            raise DownbowError(f"{target} is there already. Try {self._free_name()!r}.")
        if not rehearsal.session.sensors(part):
            raise DownbowError(f"{rehearsal.session.path} has no part {part!r}.")
        labelled = [str(path.absolute()) for path in self._sessions if open_session(path).labels.get(part)]
        if not labelled:
            raise DownbowError("There are no labels to teach from. Select a stretch, and label it.")
        _, base = self._models.for_part(part, rehearsal.session.header.parts[part].instrument)
        self._process = ChildProcess(__name__, labelled, part, str(target), base and str(base), low_priority=True)
        self._tell("teaching", f"Teaching from {len(labelled)} session{'s' if len(labelled) > 1 else ''}…")
        threading.Thread(target=self._finish, args=(self._process, rehearsal, part, target), daemon=True).start()

    def close(self) -> None:
        self._closed = True
        if self._process:
            self._process.close()

    def _finish(self, process: ChildProcess, rehearsal: Rehearsal, part: str, target: Path) -> None:
        taught, said = next(process.messages(), None) or (False, f"Teaching stopped ({process.last_words()}).")
        process.close()
        if not taught:
            self._tell("failed", said)
            return
        try:
            if not (self._closed or rehearsal.transport.done):
                loaded = parts_for(rehearsal.session, self._models, warn=False)
                player = loaded[part]
                loaded[part] = loaded_part(
                    load_model(target), player.part.calibration, player.sensors, player.info.performer, target
                )
                rehearsal.add_reading(target.name, Rerecognised(loaded))
        except DownbowError as error:
            said += str(error)
        self._tell("taught", said.strip())

    def _tell(self, stage: str, text: str) -> None:
        self.state = {"stage": stage, "text": text, "name": self._free_name()}

    def _free_name(self) -> str:
        name, number = "taught", 1
        while (self._folder / name).exists():
            name = f"taught-{(number := number + 1)}"
        return name


def serve(parent: Parent, sessions: list[str], part: str, target: str, base: str | None) -> None:
    from ..calibration.teaching import teach
    from ..daemon.runtime.live_lesson import keep_lesson, model_at

    try:
        takes = [take for path in sessions for take in read_takes(Path(path)) if take.part == part]
        start = load_model(Path(base) if base else None, takes[0].instrument)
        parent.send(True, keep_lesson(teach(takes, start, False, model_at(Path(target))), Path(target)))
    except DownbowError as error:
        parent.send(False, str(error))
    except OSError as error:
        parent.send(False, f"{error}. Check the path, its permissions and the free space.")
