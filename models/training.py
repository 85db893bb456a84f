"""From labelled takes to a model."""

from collections.abc import Sequence

import numpy as np

from ..recognition.bow.reader import shipped_sight
from ..recognition.card import SENSOR_OF, BranchName, Card, Scores
from ..recognition.head import fit_head
from ..recognition.model import Model, Network
from ..streams.errors import DownbowError
from ..streams.samples import Floats
from ..streams.takes import Take
from .backend import keras
from .bowing.live_training import FIRST_ROUND, LiveTrainer
from .bowing.paper_training import TURNS, PaperTrainer
from .bowing.trainer import Trainer
from .camera import rotation
from .export import export
from .fusion_weights import Validation, accuracies, fitted_weights, uniform_weights
from .labels import classes_of, hold_out, labelled
from .material import gather, material_of, still_below
from .moments import held_moments, spread
from .settings import Report, Settings, portion, silent

NEVER = -30.0  # the logit of a class that a network has no output for
EXPORTING = 0.04  # its share of the progress bar


def train(takes: Sequence[Take], settings: Settings, report: Report = silent) -> Model:
    """Classes come from the labels, and branches from the streams that are present."""
    takes, live = labelled(takes), settings.recipe == "live"
    if settings.start_from and (recipe := settings.start_from.card.recipe) != settings.recipe:
        raise DownbowError(f"The model to start from is of the {recipe} recipe. Use the same --recipe.")
    classes = classes_of(takes)
    held, held_out = hold_out(takes, settings.seed)
    rng = np.random.default_rng(settings.seed)

    def turns() -> list[Floats]:
        if not live:
            return TURNS
        return [rotation((rng.uniform(-8, 8), side * rng.uniform(5, 20), rng.uniform(-4, 4))) for side in (-1, 1)]

    idle = min(settings.effort, 1.0) if live else 0.0
    tracks = gather(takes, classes, settings.recipe, held, turns, idle, report)
    keras.utils.set_random_seed(settings.seed)
    trainers = [(LiveTrainer if live else PaperTrainer)(track, len(classes), settings) for track in tracks.values()]
    if settings.start_from:
        _inherit(trainers, settings.start_from, classes)

    validation: Validation = {}
    networks: dict[BranchName, Network] = {}
    # Validate about as often in every sensor's track as the dearest network allows, so that their moments coincide.
    held_s = sum(span.end_s - span.start_s for spans in held for span in spans)
    every_s = max(0.1, held_s / min(trainer.described for trainer in trainers))
    start, first = 0.0, FIRST_ROUND if live else 1.0
    for trainer in trainers:
        size = (1 - EXPORTING) * trainer.cost_s / sum(each.cost_s for each in trainers)
        trainer.fit(portion(report, start, size * first))
        validation = {**validation, **_validate(trainer, len(classes), every_s)}
        trainer.finish(portion(report, start + size * first, size * (1 - first)))
        start += size
    for trainer in trainers:
        report("Exporting and checking", start)
        networks |= _exported(trainer, len(classes))

    branches: list[BranchName] = [name for name in SENSOR_OF if name in networks]
    fusion = fitted_weights(branches, validation) if live else uniform_weights(branches)
    inherited = settings.start_from.card.material if settings.start_from else []
    card = Card(
        recipe=settings.recipe,
        classes=classes,
        branches=branches,
        window_s=settings.window_s,
        fixed_mount=settings.fixed_mount,
        fusion=fusion,
        still_below={sensor: still_below(track, len(classes), settings.window_s) for sensor, track in tracks.items()},
        seed=settings.seed,
        material=[*inherited, material_of(takes, "trained")],
        scores=Scores(held_out=held_out, accuracy=accuracies(branches, validation, fusion)),
    )
    report("Done", 1.0)
    return Model(card, {name: networks[name] for name in branches})


def _inherit(trainers: Sequence[Trainer], model: Model, classes: list[str]) -> None:
    model.require([trainer.track.sensor for trainer in trainers], "The sessions")
    # Teaching refits the heads alone, so after it the stored classifier may be for other classes.
    same = model.card.classes == classes and model.card.recipe == "live" and model.card.material[-1].kind == "trained"
    for trainer in trainers:
        for name in trainer.nets.keys() & model.networks.keys():
            trainer.nets[name].load(model.networks[name].weights, with_classifier=same)


def _classifier(trainer: Trainer, name: BranchName, width: int, classes: int) -> tuple[Floats, Floats]:
    weights, bias = trainer.nets[name].classifier(width)
    missing = classes - len(bias)
    return np.pad(weights, ((0, 0), (0, missing))), np.pad(bias, (0, missing), constant_values=NEVER)


def _validate(trainer: Trainer, classes: int, every_s: float) -> Validation:
    moments, ends = held_moments(trainer.track, every_s)
    if len(ends) == 0:
        return {name: (moments, np.empty((0, classes)), ends) for name in trainer.nets}
    validation = {}
    for name, embeddings in trainer.embeddings(ends).items():
        weights, bias = _classifier(trainer, name, embeddings.shape[1], classes)
        validation[name] = (moments, embeddings @ weights + bias, trainer.track.label[ends])
    return validation


def _exported(trainer: Trainer, classes: int) -> dict[BranchName, Network]:
    track, networks = trainer.track, {}
    ends = spread(track.label >= 0, trainer.described)
    checks = trainer.inputs(track.windows(ends[[len(ends) // 3, -1]], trainer.length))
    for name, embeddings in trainer.embeddings(ends).items():
        head = fit_head(*_classifier(trainer, name, embeddings.shape[1], classes), embeddings, track.label[ends])
        net, front = trainer.nets[name], shipped_sight() if name == "depth" else b""
        networks[name] = Network(export(net, checks[name]), head, net.save(), front)
    return networks
