"""A lesson from a part's live sensors, for the console and the command line: its plan, its recording and its result."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from ...calibration.lesson import prompt_classes
from ...calibration.prompts import Prompter
from ...calibration.teaching import Lesson, check_teachable, reviewer_for, teach
from ...recognition.calibration import load_calibration
from ...recognition.model import Model, check_destination, load_model, save_model
from ...streams.errors import DownbowError
from ...streams.names import require_distinct
from ...streams.samples import Input
from ...streams.session import read_takes
from ...streams.session.codec import Header, PartInfo
from ...streams.session.writer import write_session
from ...streams.signals import REST
from ...streams.takes import Take
from ..config.show import PartConfig
from .part_capture import LivePart

WORTH_SAYING = 0.1


@dataclass(frozen=True)
class Plan:
    """A live lesson that is ready to begin."""

    base: Model
    replaces: Model | None
    names: list[str]
    seconds: float
    hand: bool
    info: PartInfo
    folder: Path
    """For the sessions of what is played."""


def model_at(output: Path) -> Model | None:
    """The model that a new one would replace. A damaged one is no rival."""
    check_destination(output)
    with suppress(DownbowError):
        return load_model(output)


def plan_lesson(
    config: PartConfig, start: Path | None, output: Path, names: list[str], ignore: bool, seconds: float, hand: bool
) -> Plan:
    """All that can be refused before the player's time is spent."""
    base = load_model(start or (config.model if config.model and config.model.exists() else None), config.instrument)
    check_teachable(base, config.sensors, hand)
    hand = hand or base.card.branches == ["hand"]
    known = base.card.classes_of("hand") if hand else base.classes_for(config.sensors)
    if not names and not known:
        raise DownbowError("The model has no hand shapes yet. Name them, as in --classes curved,flat.")
    names = list(dict.fromkeys([*(names or known[:-1]), *([REST] if ignore else [])]))
    require_distinct(names, "The classes")
    calibration = None
    if config.calibration and config.calibration.exists():
        calibration = load_calibration(config.calibration).model_dump(mode="json")
    folder = output.resolve().with_name(f"{output.resolve().name}.{'hand-lessons' if hand else 'lessons'}")
    return Plan(
        base,
        model_at(output),
        names,
        seconds,
        hand,
        PartInfo(config.performer, calibration, instrument=config.instrument),
        folder,
    )


def give_lesson(
    plan: Plan, live: LivePart, prompter: Prompter, again: Callable[[], bool], simulated: bool = False
) -> Lesson:
    """Everything played is kept as sessions beside the model, so that the player's time is never spent twice."""
    plan.base.require(live.sensors, f"parts.{live.name}", learning=True)
    if plan.hand and "camera" not in live.sensors:
        raise DownbowError("Hand shapes need the camera, which is not delivering. `downbow check` says why.")
    record = partial(_record, plan, live, Header({live.name: plan.info}, simulated=simulated), prompter, again)
    takes = record(plan.names, "")
    lesson = teach(takes, plan.base, plan.hand, plan.replaces)
    if lesson.unclear:
        takes += record(lesson.unclear, f"Not yet clear: {', '.join(lesson.unclear)}.")
        lesson = teach(takes, plan.base, plan.hand, plan.replaces)
    return replace(lesson, notes=[*lesson.notes, f"What was played is kept in {plan.folder}."])


def _record(
    plan: Plan,
    live: LivePart,
    header: Header,
    prompter: Prompter,
    again: Callable[[], bool],
    names: Sequence[str],
    reason: str,
) -> list[Take]:
    folder = plan.folder
    path = folder / f"lesson-{datetime.now():%Y%m%d-%H%M%S}.mcap"
    info = plan.info
    take = Take(
        path.stem,
        info.performer,
        live.name,
        live.sensors,
        (),
        lambda: live.inputs,
        info.calibration,
        instrument=info.instrument,
    )
    reviewer, stopped, finished = reviewer_for(take, plan.base, plan.hand), None, False
    with write_session(path, header) as writer:

        def recorded() -> Iterator[Input]:
            for item in live.inputs:
                writer.add(item)
                yield item

        try:
            for stretches in prompt_classes(names, plan.seconds, recorded(), prompter, reviewer, again, reason):
                for label in stretches:
                    writer.label(live.name, label)
                finished = True
        except (KeyboardInterrupt, DownbowError) as error:
            stopped = str(error) or "Stopped."
    if stopped and not finished:
        path.unlink()
    if stopped:
        command = "downbow teach" + (" --hand" if plan.hand else "")
        kept = f" What was finished is in {folder}; give that folder to `{command}`." if any(folder.iterdir()) else ""
        raise DownbowError(stopped + kept)
    return read_takes(path)


def keep_lesson(lesson: Lesson, output: Path) -> str:
    """Saves the model unless it is worse than what it replaces, and returns what to tell the user."""
    if lesson.refusal:
        raise DownbowError(" ".join([lesson.refusal, "Nothing was changed.", *lesson.notes]))
    kept = save_model(lesson.model, output)
    confusions = [
        f"{true} is confused with {said} {share:.0%} of the time. Teach more of both, or play them less alike."
        for true, said, share in lesson.confusions
        if share >= WORTH_SAYING
    ]
    lines = [
        *lesson.notes,
        f"Tested on held-out material ({lesson.model.card.scores.held_out}):",
        *(f"  {name:<20} {share:4.0%}" for name, share in lesson.accuracy.items()),
        *(confusions or ["No classes get confused."]),
        f"Wrote {output}: {', '.join(lesson.model.card.all_classes)}.",
    ]
    return "\n".join(lines + ([f"The model that was there is now {kept}."] if kept else []))
