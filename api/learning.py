"""Teaching, training and scoring models. The commands of the same names call these."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..calibration import teaching
from ..daemon.runtime.live_lesson import keep_lesson, model_at
from ..models import evaluation, training
from ..models.families import instrument_in
from ..models.settings import Report, silent
from ..models.summary import summary
from ..recognition.model import check_destination, load_model, save_model
from ..streams.errors import DownbowError
from .arguments import PathName, as_path
from .takes import Material, takes_in
from .training_options import TrainingOptions

USUAL = TrainingOptions()


@dataclass(frozen=True)
class NewModel:
    """A model that has been written. It can be passed wherever a model's folder can."""

    folder: Path
    classes: list[str]
    accuracy: dict[str, float]
    """On held-out material: for each class after teaching, and for each branch after training."""
    text: str
    """What the command prints."""

    def __fspath__(self) -> str:
        return str(self.folder)

    def __str__(self) -> str:
        return self.text


def teach(
    sessions: Material, output: PathName, *, start: PathName | None = None, part: str | None = None, hand: bool = False
) -> NewModel:
    """Adapt the model `start`, or the starter, to a player. A result that is worse than before is refused."""
    replaces, takes = model_at(folder := as_path(output)), takes_in(sessions, part)
    base = load_model(None if start is None else as_path(start), instrument_in(takes))
    lesson = teaching.teach(takes, base, hand, replaces)
    return NewModel(folder, list(lesson.model.card.all_classes), lesson.accuracy, keep_lesson(lesson, folder))


def train(
    sessions: Material,
    output: PathName,
    *,
    start: PathName | None = None,
    part: str | None = None,
    hand: bool = False,
    options: TrainingOptions = USUAL,
    progress: Report = silent,
) -> NewModel:
    """Train the networks, which needs the extra `train`. `progress` is told the stage and the share that is done."""
    check_destination(folder := as_path(output))
    takes = takes_in(sessions, part)
    model = training.train(takes, options.settings(takes, hand, start), progress)
    kept, card = save_model(model, folder), model.card
    lines = [f"Wrote {folder}: {', '.join(card.all_classes)}."]
    if scores := ", ".join(f"{name} {share:.0%}" for name, share in card.scores.accuracy.items()):
        mark = " (simulated)" if card.material[-1].simulated else ""
        lines += [f"Windows right in validation{mark}: {scores}.", f"Held out for it: {card.scores.held_out}."]
    if kept:
        lines.append(f"The model that was there is now {kept}.")
    return NewModel(folder, list(card.all_classes), dict(card.scores.accuracy), "\n".join(lines))


def evaluate(
    sessions: Material,
    model: PathName | None = None,
    *,
    leave_one_out: bool = False,
    part: str | None = None,
    hand: bool = False,
    options: TrainingOptions = USUAL,
    progress: Report = silent,
) -> dict[str, Any]:
    """The figures of `downbow evaluate --json`. With `leave_one_out`, a model is trained without each performer."""
    if leave_one_out and model:
        raise DownbowError("--leave-one-out trains its own models. Use it or --model, not both.")
    if not leave_one_out and options != USUAL:
        raise DownbowError("Training options need --leave-one-out; a finished model has its own. Remove them.")
    takes = takes_in(sessions, part)
    settings = options.settings(takes, hand)
    if leave_one_out:
        return summary(evaluation.leave_one_out(takes, settings, progress))
    loaded = load_model(None if model is None else as_path(model), instrument_in(takes))
    return summary(evaluation.evaluate(takes, loaded, progress, hand))
