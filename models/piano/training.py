"""From a pianist's labelled takes to a model. TensorFlow is loaded only if there is a network to train."""

from collections.abc import Sequence
from dataclasses import replace

from ...recognition.card import BranchName
from ...recognition.model import Model, load_model
from ...recognition.piano.card import PianoCard
from ...simulator import piano
from ...streams.errors import DownbowError
from ...streams.samples import Sensor
from ...streams.takes import REST, Take
from ..labels import classes_of, hold_out, labelled
from ..material import material_of
from ..settings import Report, portion, silent
from .corpus import ABSENT, Corpus, only_a_hand, read_corpus
from .fitted import Fitted, assemble
from .hand import fit_hand
from .settings import PianoSettings

IDLE_PIANISTS, IDLE_S, IDLE_SEED = 40, 10.0, 900_000
READING = 0.25  # its share of the progress bar


def by_kind(takes: Sequence[Take], hand: bool) -> tuple[list[Take], list[Take]]:
    """Those that are labelled with playing, and those that are labelled with hand shapes."""
    hands = [hand or only_a_hand(take) for take in takes]
    if blind := [take.name for take in takes if hand and "camera" not in take.sensors]:
        raise DownbowError(f"{blind[0]}: hand shapes need landmarks, and this has only sound. Leave it out.")
    shapes = [
        replace(take, sensors=frozenset({"camera"})) for take, is_hand in zip(takes, hands, strict=True) if is_hand
    ]
    return [take for take, is_hand in zip(takes, hands, strict=True) if not is_hand], shapes


def train(takes: Sequence[Take], settings: PianoSettings, report: Report = silent) -> Model:
    """Classes come from the labels, and branches from the streams that are present."""
    takes = labelled(takes)
    playing, hands = by_kind(takes, settings.hand)
    _check(playing, settings)
    if playing and settings.recipe == "live" and settings.from_starter and not settings.start_from:
        settings = replace(settings, start_from=load_model(None, "piano"))
    start = settings.start_from
    fitted: dict[BranchName, Fitted] = {}
    card: dict[str, object] = {"recipe": settings.recipe, "window_s": settings.window_s, "seed": settings.seed}
    held_out = ""
    if hands:
        share = portion(report, 0, 0.01 if playing else 1.0)
        fitted["hand"], card["hand_shapes"], held_out = fit_hand(hands, None, settings.window_s, settings.seed, share)
    if playing:
        classes = classes_of(playing)
        corpus, held_out = _corpus(playing, classes, settings, portion(report, 0.01, READING))
        if settings.recipe == "live":
            from .live_training import train_live as trainer
        else:
            from .paper import train_paper as trainer
        fitted |= trainer(corpus, classes, settings, portion(report, READING, 1 - READING))
        card |= {"classes": classes, "streams": corpus.sensors}
        card |= {"resolution": settings.resolution, "picture_share": settings.picture_share}
    material = [*(start.card.material if start and playing else []), material_of(takes, "trained")]
    report("Done", 1.0)
    return assemble(fitted, None, held_out, material=material, **card)


def _check(playing: list[Take], settings: PianoSettings) -> None:
    if settings.recipe == "paper" and not playing:
        raise DownbowError("The paper's recipe needs an arm or sound, and has no hand shapes. Leave out --recipe.")
    if not playing or not (start := settings.start_from):
        return
    start.require({sensor for take in playing for sensor in take.sensors}, "The sessions")
    if start.card.recipe != settings.recipe:
        raise DownbowError(f"The model to start from is of the {start.card.recipe} recipe. Use the same --recipe.")
    alike = isinstance(start.card, PianoCard) and start.card.resolution == settings.resolution
    if settings.recipe == "paper" and not (alike and start.card.classes == classes_of(playing)):
        raise DownbowError("A paper model trains on only with its own classes and --resolution. Leave out --from.")


def _corpus(takes: list[Take], classes: list[str], settings: PianoSettings, report: Report) -> tuple[Corpus, str]:
    (held, held_out), live = hold_out(takes, settings.seed), settings.recipe == "live"
    everything = [*takes, *(_idle(max((x.sensors for x in takes), key=len), settings.effort) if live else ())]
    every_s, settled = (0.1, 0.6) if live else (settings.window_s / 2, 1.0)
    corpus = read_corpus(everything, classes, settings.window_s, settings.finder, held, every_s, settled, report=report)
    own = corpus.take < len(takes)
    used: list[Sensor] = [sensor for sensor in corpus.sensors if (corpus.has(sensor) & own).any()]
    if not used:
        raise DownbowError("The sessions hold no sound, and no landmarks with an arm in view, within their labels.")
    for sensor, ends in corpus.ends.items():
        if sensor in used:
            corpus.require(sensor, classes, {label.name for take in takes for label in take.labels} - {REST})
        else:
            ends[:] = ABSENT
    if live and len(used) > 1 and {*corpus.label[corpus.has(*used)].tolist()} < {*range(len(classes))}:
        raise DownbowError(
            "Sound and picture are fused, so every class needs a session with both. Import them in one row."
        )
    return corpus, held_out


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
