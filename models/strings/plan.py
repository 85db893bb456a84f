"""Fits a string player's networks."""

import numpy as np

from ...streams.samples import Floats
from ...streams.takes import Take
from ..fitted import FitResult, Fitter
from ..labels import Split
from ..settings import Report, Settings, portion
from .camera import PAPER_TURNS, rotation
from .material import gather, still_below


def plan(takes: list[Take], settings: Settings) -> list[tuple[Fitter, list[Take], Settings]]:
    return [(_fit, takes, settings)]


def _fit(split: Split, settings: Settings, report: Report) -> FitResult:
    from ..backend import keras
    from .trainers import LiveTrainer, PaperTrainer

    live, classes, rng = settings.recipe == "live", len(split.classes), np.random.default_rng(settings.seed)

    def turns() -> list[Floats]:
        if not live:
            return PAPER_TURNS
        return [rotation((rng.uniform(-8, 8), side * rng.uniform(5, 20), rng.uniform(-4, 4))) for side in (-1, 1)]

    tracks = gather(split, settings, turns, min(settings.effort, 1.0) if live else 0.0, report)
    keras.utils.set_random_seed(settings.seed)
    trainers = [(LiveTrainer if live else PaperTrainer)(track, classes, settings) for track in tracks.values()]
    # Teaching refits the heads alone, so after it the stored classifier may be for other classes.
    start = settings.start_from.card if settings.start_from else None
    same = live and start is not None and start.classes == split.classes and start.material[-1].kind == "trained"
    # Validate about as often in every sensor's track as the slowest network allows, so that their moments coincide.
    held_s = sum(span.end_s - span.start_s for spans in split.held for span in spans)
    fitted, done = {}, 0.0
    for trainer in trainers:
        size = trainer.cost_s / sum(each.cost_s for each in trainers)
        trainer.validate_every_s = max(0.1, held_s / min(each.most_described for each in trainers))
        trainer.inherit(with_classifier=same)
        fitted |= trainer.run(portion(report, done, size))
        done += size
    still = {sensor: still_below(track, classes, settings.window_s) for sensor, track in tracks.items()}
    return FitResult(fitted, list(tracks), {"classes": split.classes, "still_below": still})
