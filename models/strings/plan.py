"""Fits a string player's networks."""

from dataclasses import replace

import numpy as np

from ...recognition.card import BranchName
from ...recognition.strings.microphone import starter_sound
from ...recognition.strings.presence import SOUND
from ...streams.errors import DownbowError
from ...streams.samples import Floats, Sensor
from ...streams.takes import Take
from ..fitted import FitResult, Fitted, Fitter
from ..labels import Split
from ..settings import Report, Settings, portion
from ..tracks import Track
from .camera import PAPER_TURNS, rotation
from .material import gather, gestures_apart, still_below
from .sound_head import fit_sound


def plan(takes: list[Take], settings: Settings) -> list[tuple[Fitter, list[Take], Settings]]:
    if settings.recipe == "paper":
        takes = [replace(take, sensors=take.sensors - {"audio"}) for take in takes]
        if not any(take.sensors & {"imu", "depth"} for take in takes):
            raise DownbowError("The paper's recipe needs an IMU or depth. To train on sound, leave out --recipe.")
    return [(_fit, takes, settings)]


def _fit(split: Split, settings: Settings, report: Report) -> FitResult:
    live, classes, rng = settings.recipe == "live", len(split.classes), np.random.default_rng(settings.seed)

    def turns() -> list[Floats]:
        if not live:
            return PAPER_TURNS
        return [rotation((rng.uniform(-8, 8), side * rng.uniform(5, 20), rng.uniform(-4, 4))) for side in (-1, 1)]

    tracks = gather(split, settings, turns, min(settings.effort, 1.0) if live else 0.0, report)
    tracks, silent = gestures_apart(tracks, split.classes)
    sensors, heard = list(tracks), tracks.pop("audio", None)
    held_s = sum(span.end_s - span.start_s for spans in split.held for span in spans)
    fitted, every_s = _fit_motion(tracks, split, held_s, settings, report) if tracks else ({}, 0.1)
    if heard:
        fitted[SOUND] = fit_sound(heard, split.classes, settings.start_from, every_s)
    still = {sensor: still_below(track, classes, settings.window_s) for sensor, track in tracks.items()}
    credits = list(starter_sound().credits) if heard else []
    card = {"classes": split.classes, "still_below": still, "silent": silent, "credits": credits}
    return FitResult(fitted, sensors, card)


def _fit_motion(
    tracks: dict[Sensor, Track], split: Split, held_s: float, settings: Settings, report: Report
) -> tuple[dict[BranchName, Fitted], float]:
    """The networks, and the time between the moments at which they were validated."""
    from ..backend import keras
    from .trainers import LiveTrainer, PaperTrainer

    live, classes = settings.recipe == "live", len(split.classes)
    keras.utils.set_random_seed(settings.seed)
    trainers = [(LiveTrainer if live else PaperTrainer)(track, classes, settings) for track in tracks.values()]
    # Teaching refits the heads alone, so after it the stored classifier may be for other classes.
    start = settings.start_from
    trained = start is not None and [x.kind for x in start.card.material[-1:]] == ["trained"]
    same = live and start is not None and trained and start.classes_for(tracks) == split.classes
    # Validate about as often in every sensor's track as the slowest network allows, so that their moments coincide.
    every_s = max(0.1, held_s / min(each.most_described for each in trainers))
    fitted, done = {}, 0.0
    for trainer in trainers:
        size = trainer.cost_s / sum(each.cost_s for each in trainers)
        trainer.validate_every_s = every_s
        trainer.inherit(with_classifier=same)
        fitted |= trainer.run(portion(report, done, size))
        done += size
    return fitted, every_s
