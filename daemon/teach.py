"""Teaches from sessions or from a show's live sensors, and says how it went."""

import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from rich.console import Console

from ..calibration import piano_teaching
from ..calibration.lesson import prompt_classes
from ..calibration.prompts import Screen
from ..calibration.teaching import Lesson, check_teachable, teach
from ..recognition.calibration import load_calibration
from ..recognition.model import Model, check_destination, load_model, save_model
from ..streams.errors import DownbowError
from ..streams.names import require_distinct
from ..streams.session import read_takes
from ..streams.session.codec import Header, PartInfo
from ..streams.session.writer import write_session
from ..streams.takes import REST, Take
from .live import LivePart, open_part, say_how_to_use
from .show import PartTable, load_show

GOOD_ENOUGH = 0.8  # below this share of its held-out windows, a class is asked for once more
WORTH_SAYING = 0.1


@dataclass(frozen=True)
class Plan:
    """A live lesson that is ready to begin."""

    base: Model
    names: list[str]
    seconds: float
    hand: bool
    info: PartInfo
    folder: Path
    """For the sessions of what is played."""


def teach_takes(takes: Sequence[Take], base: Model, hand: bool = False) -> Lesson:
    if all(take.instrument == "piano" for take in takes):
        return piano_teaching.teach(takes, base, hand)
    _refuse_hand(hand)
    return teach(takes, base)


def _refuse_hand(hand: bool) -> None:
    if hand:
        raise DownbowError("--hand teaches a pianist's hand shapes, and needs a camera. Leave it out.")


def teach_show(
    path: Path,
    part: str | None,
    start: Path | None,
    output: Path,
    names: list[str],
    ignore: bool,
    seconds: float,
    hand: bool = False,
) -> None:
    show = load_show(path)
    config = show.parts[name := show.part_named(part)]
    plan = plan_lesson(config, start, output, names, ignore, seconds, hand)
    again = _listen_for_again()
    with open_part(path, part) as live:
        print('Press Enter for "again": the class being played, or the one just finished, is prompted afresh.')
        lesson = give_lesson(plan, live, Console(), again)
    keep_lesson(lesson, output)
    if config.model and config.model.resolve() == output.resolve():
        print("A running show picks it up when it is reloaded or restarted.")
    else:
        say_how_to_use("model", output, path.parent, f"[parts.{name}] in {path}")


def plan_lesson(
    config: PartTable, start: Path | None, output: Path, names: list[str], ignore: bool, seconds: float, hand: bool
) -> Plan:
    """All that can be refused before the player's time is spent."""
    base = load_model(start or (config.model if config.model and config.model.exists() else None), config.instrument)
    _refuse_hand(hand and "camera" not in config.sensors)
    check_teachable(base)
    check_destination(output)
    hand = hand or base.card.branches == ["hand"]
    known = base.card.classes_of("hand") if hand else base.card.classes
    if not names and not known:
        raise DownbowError("The model has no hand shapes yet. Name them, as in --classes curved,flat.")
    names = list(dict.fromkeys([*(names or known[:-1]), *[REST] * ignore]))
    require_distinct(names, "The classes")
    calibration = None
    if config.calibration and config.calibration.exists():
        calibration = load_calibration(config.calibration).model_dump(mode="json")
    folder = output.resolve().with_name(f"{output.resolve().name}.{'hand-' * hand}lessons")
    return Plan(base, names, seconds, hand, PartInfo(config.performer, calibration), folder)


def give_lesson(
    plan: Plan, live: LivePart, screen: Screen, again: Callable[[], bool], simulated: bool = False
) -> Lesson:
    """Everything played is kept as sessions beside the model, so that the player's time is never spent twice."""
    plan.base.require(live.sensors, f"parts.{live.name}")
    if plan.hand and "camera" not in live.sensors:
        raise DownbowError("Hand shapes need the camera, which is not delivering. `downbow check` says why.")
    record = partial(_record, plan, live, Header({live.name: plan.info}, simulated=simulated), screen, again)
    takes = record(plan.names, repeat=False)
    lesson = teach_takes(takes, plan.base, plan.hand)
    if weak := [name for name in plan.names if lesson.accuracy.get(name, 1.0) < GOOD_ENOUGH]:
        print(f"Not yet clear: {', '.join(weak)}.")
        lesson = teach_takes(takes + record(weak, repeat=True), plan.base, plan.hand)
    print(f"What was played is kept in {plan.folder}.")
    return lesson


def _record(
    plan: Plan,
    live: LivePart,
    header: Header,
    screen: Screen,
    again: Callable[[], bool],
    names: Sequence[str],
    repeat: bool,
) -> list[Take]:
    folder = plan.folder
    path = folder / f"lesson-{datetime.now():%Y%m%d-%H%M%S}.mcap"
    stopped, finished = None, 0
    with write_session(path, header) as writer:
        try:
            for label in prompt_classes(names, plan.seconds, live.inputs, screen, writer.add, again, repeat):
                writer.label(live.name, label)
                finished += 1
        except (KeyboardInterrupt, DownbowError) as error:
            stopped = str(error) or "Stopped."
    if stopped and not finished:
        path.unlink()
    if stopped:
        command = "downbow teach" + " --hand" * plan.hand
        kept = f" What was finished is in {folder}; give that folder to `{command}`." * any(folder.iterdir())
        raise DownbowError(stopped + kept)
    return read_takes(path)


def _listen_for_again() -> Callable[[], bool]:
    """A line typed at the terminal, or sent by a pedal that presses Enter."""
    lines: SimpleQueue[str] = SimpleQueue()

    def listen() -> None:
        # Unbuffered, since a thread left waiting in a buffered read would hold its lock when Python exits.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
            for line in keys:
                lines.put(str(line))

    threading.Thread(target=listen, daemon=True).start()
    return lambda: not lines.empty() and bool(lines.get())


def keep_lesson(lesson: Lesson, output: Path) -> None:
    kept = save_model(lesson.model, output)
    for note in lesson.notes:
        print(note)
    _print_marks(lesson)
    print(f"Wrote {output}: {', '.join(lesson.model.card.all_classes)}.")
    if kept:
        print(f"The model that was there is now {kept}.")


def _print_marks(lesson: Lesson) -> None:
    print(f"Tested on held-out material ({lesson.model.card.scores.held_out}):")
    for name, share in lesson.accuracy.items():
        print(f"  {name:<20} {share:4.0%}")
    confusions = [each for each in lesson.confusions if each[2] >= WORTH_SAYING]
    for true, said, share in confusions:
        print(f"{true} is confused with {said} {share:.0%} of the time. Teach more of both, or play them less alike.")
    if not confusions:
        print("No classes get confused.")
