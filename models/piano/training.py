"""Fits a pianist's networks and hand shapes."""

from collections.abc import Sequence
from dataclasses import replace

from ...recognition.card import HAND_BRANCH
from ...recognition.model import Model, load_model
from ...simulator import piano
from ...streams.errors import DownbowError
from ...streams.samples import Sensor
from ...streams.signals import REST
from ...streams.takes import Take
from ..fitted import FitResult, Fitter
from ..labels import Split, classes_of
from ..settings import Report, Settings, portion
from .corpus import ABSENT, PianoCorpus, only_a_hand, read_corpus
from .hand import fit_hand

WINDOW_S = 1.0  # the paper's
IDLE_PIANISTS, IDLE_S, IDLE_SEED = 40, 10.0, 900_000
READING = 0.25  # its share of the progress bar


def by_kind(takes: Sequence[Take], hand: bool) -> tuple[list[Take], list[Take]]:
    """Those that are labelled with playing, and those that are labelled with hand shapes."""
    playing, shapes = [], []
    for take in takes:
        if hand and "camera" not in take.sensors:
            raise DownbowError(f"{take.name}: hand shapes need landmarks, and this has only sound. Leave it out.")
        if hand or only_a_hand(take):
            shapes.append(replace(take, sensors=frozenset({"camera"})))
        else:
            playing.append(take)
    return playing, shapes


def plan(takes: list[Take], settings: Settings) -> list[tuple[Fitter, list[Take], Settings]]:
    (playing, hands), start = by_kind(takes, settings.hand), settings.start_from
    if settings.recipe == "paper" and not playing:
        raise DownbowError("The paper's recipe needs an arm or sound, and has no hand shapes. Leave out --recipe.")
    if settings.recipe == "paper" and start:
        if (start.card.resolution, start.card.classes) != (settings.resolution, classes_of(playing)):
            raise DownbowError("A paper model trains on only with its own classes and --resolution. Leave out --from.")
    elif settings.recipe == "live" and settings.from_starter and not start:
        settings = replace(settings, start_from=load_model(None, takes[0].instrument))
    steps = [(fit_hand, hands, replace(settings, start_from=None)), (_fit_playing, playing, settings)]
    return [step for step in steps if step[1]]


def scored_apart(takes: list[Take], model: Model, hand: bool) -> list[tuple[list[Take], Model]]:
    """A take is scored on its hand shape if it has only a hand, if its labels are shapes, or with `hand`."""
    card, labels = model.card, {label.name for take in takes for label in take.labels}
    labels_are_shapes = {*card.hand_shapes} >= labels > labels & {*card.classes}
    playing, hands = by_kind(takes, hand or not card.playing_branches or labels_are_shapes)
    if hands and HAND_BRANCH not in card.branches:
        raise DownbowError(
            f"{hands[0].name}: this shows only a hand, and the model knows no hand shapes. "
            "Make one that does with `downbow train` or `downbow teach`, and name it with --model."
        )
    return [
        (own, model.narrowed(names)) for own, names in ((playing, card.playing_branches), (hands, [HAND_BRANCH])) if own
    ]


def _fit_playing(split: Split, settings: Settings, report: Report) -> FitResult:
    corpus = _corpus(split, settings, portion(report, 0, READING))
    from ..backend import keras
    from .live_training import LivePianoTrainer
    from .paper import PaperPianoTrainer

    keras.utils.set_random_seed(settings.seed)
    trainer = (LivePianoTrainer if settings.recipe == "live" else PaperPianoTrainer)(corpus, split.classes, settings)
    card = {"classes": split.classes, "resolution": settings.resolution, "picture_share": settings.picture_share}
    return FitResult(trainer.run(portion(report, READING, 1 - READING)), corpus.sensors, card)


def _corpus(split: Split, settings: Settings, report: Report) -> PianoCorpus:
    takes, classes, live = split.takes, split.classes, settings.recipe == "live"
    everything = [*takes, *(_idle(max((x.sensors for x in takes), key=len), settings.effort) if live else ())]
    every_s, settled = (0.1, 0.6) if live else (settings.window_s / 2, 1.0)
    corpus = read_corpus(everything, classes, settings, split.held, every_s, settled, report=report)
    own = corpus.take < len(takes)
    used: list[Sensor] = [sensor for sensor in corpus.sensors if (corpus.has(sensor) & own).any()]
    if not used:
        raise DownbowError("The sessions hold no sound, and no landmarks with an arm in view, within their labels.")
    for sensor, ends in corpus.ends.items():
        if sensor in used:
            corpus.require(sensor, classes, split.labels - {REST})
        else:
            ends[:] = ABSENT
    if live and len(used) > 1 and {*corpus.label[corpus.has(*used)].tolist()} < {*range(len(classes))}:
        raise DownbowError(
            "Sound and picture are fused, so every class needs a session with both. Import them in one row."
        )
    return corpus


def _idle(sensors: frozenset[Sensor], effort: float) -> list[Take]:
    """Simulated pianists who are not playing, on a stage that is not quiet, so that users need record no rest."""
    return [
        piano.perform(
            piano.random_programme(seed, IDLE_S, rest_share=1.0),
            piano.Pianist.random(seed),
            replace(piano.Room.random(seed), company=0.8),
            seed,
        ).take(sensors)
        for seed in range(IDLE_SEED, IDLE_SEED + max(2, round(IDLE_PIANISTS * min(effort, 1.0))))
    ]
