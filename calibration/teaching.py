"""Adapts a model to one player in seconds. The networks stay as they are, and only their heads are refitted."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..models.evaluation import techniques_of, verdicts_on
from ..models.labels import labelled, material_of, respelt
from ..models.piano.training import by_kind
from ..models.refit import GESTURE_SHARE, Fit
from ..models.tracks import near_labels
from ..recognition.calibration import parse_calibration
from ..recognition.model import Model
from ..recognition.network import Network
from ..recognition.piano.answers import HandAnswer
from ..recognition.strings.presence import SOUND
from ..streams.errors import DownbowError
from ..streams.kinds import STREAMS
from ..streams.samples import Input, Sensor
from ..streams.signals import REST
from ..streams.takes import Take
from .piano_heads import fit_hand_shapes, fit_playing
from .review import Reviewer, seconds_of
from .violin_heads import fit_strokes

AROUND_S = 3.0  # how much is read on either side of a label
ENOUGH_S = 3.0  # of a class; half of its labels is enough too
# A new gesture has no stored examples to make up for a dropout. It needs this much, or this share of its labels.
GESTURE_ENOUGH_S, GESTURE_ENOUGH = 6.0, 0.75
BLAMED = 0.1  # of a class. A dropout that took less is not why the class is unclear
CLEAR = 0.8  # a class is unclear below this share of its held-out windows, or of its time when replayed
SETTLED_S = 1.5  # into a label, before announcements are scored
# A model is worse if it falls by more than these: on the whole lesson, on any one class, and on rest.
LESSON_SLACK, CLASS_SLACK, REST_SLACK = 0.02, 0.2, 0.02
REST_LOGITS = (0.0, 0.2, 0.4, 0.6, 0.8)


@dataclass(frozen=True)
class Lesson:
    model: Model
    accuracy: dict[str, float]
    """For each taught class, the share of its held-out windows that were named correctly."""
    confusions: list[tuple[str, str, float]]
    """Which class was taken for which, and in what share of its held-out windows; the worst first."""
    notes: list[str]
    refusal: str
    """Why the model must not be installed. Empty if it is no worse than what it replaces."""
    unclear: list[str]
    """The classes that are worth playing once more."""


@dataclass(frozen=True)
class Subject:
    """What a lesson is about. This is all that differs between instruments."""

    fit: Callable[[list[Take], Model], Fit]
    hand: bool = False

    def view(self, model: Model) -> Model | None:
        """The part of a model that answers for this subject."""
        own = [name for name in model.card.branches if (name == "hand") == self.hand]
        return model if own == model.card.branches else model.narrowed(own) if own else None


STROKES, PLAYING, HAND_SHAPES = Subject(fit_strokes), Subject(fit_playing), Subject(fit_hand_shapes, hand=True)
# For each family of instruments: from the takes and `hand`, to each subject with its own takes.
SUBJECTS: dict[str, Callable[[list[Take], bool], Iterable[tuple[Subject, list[Take]]]]] = {
    "strings": lambda takes, _: [(STROKES, takes)],
    "piano": lambda takes, hand: zip((PLAYING, HAND_SHAPES), by_kind(takes, hand), strict=True),
}


def check_teachable(model: Model, sensors: Collection[str] = ("camera",), hand: bool = False) -> None:
    if model.card.recipe != "live":
        raise DownbowError("Models of the paper recipe are a fixed baseline. Teach one of the live recipe.")
    if hand and (HandAnswer not in model.instrument.answers or "camera" not in sensors):
        raise DownbowError("--hand teaches a pianist's hand shapes, and needs a camera. Leave it out.")


def teach(takes: Sequence[Take], base: Model, hand: bool = False, replaces: Model | None = None) -> Lesson:
    """Labels that the model knows are adapted, new ones are added, and rest is what to ignore.

    A pianist's takes with only a hand, or all of them with `hand`, teach hand shapes. The result is judged against
    `base`, and against the model that it `replaces` if that is another.
    """
    check_teachable(base, hand=hand)
    subjects = SUBJECTS[base.instrument.family](labelled(takes), hand)
    rivals = [base, *([replaces] if replaces and replaces.digest != base.digest else [])]
    model, pairs, notes, refusals = base, Counter[tuple[str, str]](), [], []
    announced: dict[str, float] = {}
    for subject, own in subjects:
        if not own:
            continue
        own, dropouts = _reviewed(_as_the_model_reads(own, base, subject, notes), base, subject, notes)
        fit = subject.fit(own, model)
        material = [*model.card.material, material_of(own, "taught")]
        model = _wary(replace(fit.model, card=fit.model.card.model_copy(update={"material": material})), model)
        pairs.update((fit.classes[a], fit.classes[b]) for a, b in zip(fit.labels, fit.logits.argmax(1), strict=True))
        notes += fit.notes
        taught = subject.view(model) or model
        announced |= (shares := _recognised(own, taught))
        refusals += [
            f"{fault} What is left of {name} is recognised only {shares[name]:.0%} of the time, so record it again."
            for name, fault in dropouts.items()
            if shares.get(name, 1.0) < CLEAR
        ]
        refusals += _faults(own, taught, shares, [x for x in map(subject.view, rivals) if x])
    totals = Counter(true for true, _ in pairs.elements())
    accuracy = {name: pairs[name, name] / totals[name] for name in model.card.all_classes if name in totals}
    confusions = [(true, said, count / totals[true]) for (true, said), count in pairs.items() if true != said]
    confusions.sort(key=lambda each: -each[2])
    unclear = [name for name in accuracy | announced if min(accuracy.get(name, 1), announced.get(name, 1)) < CLEAR]
    return Lesson(model, accuracy, confusions, notes, next(iter(refusals), ""), unclear)


def _as_the_model_reads(takes: list[Take], base: Model, subject: Subject, notes: list[str]) -> list[Take]:
    """With only the sensors that it has networks for, and with its spelling of the labels."""
    if subject.hand:
        return [respelt(take, base.card.classes_of("hand")) for take in takes]
    if not (model := subject.view(base)):
        raise DownbowError(f"{takes[0].name}: the model knows only hand shapes. If the labels are shapes, add --hand.")
    for take in takes:
        model.require(take.sensors, take.name, learning=True)
    card = model.card
    for sensor in sorted({sensor for take in takes for sensor in take.sensors} - card.sensors):
        notes.append(f"The model has no network for {sensor}, so that was not used. `downbow train` makes one.")
    spellings = [*techniques_of(model), *card.classes]
    return [respelt(replace(take, sensors=take.sensors & card.sensors), spellings) for take in takes]


def reviewer_for(take: Take, base: Model, hand: bool) -> Reviewer:
    model = (not hand and PLAYING.view(base)) or base
    sensors = frozenset[Sensor]({"camera"}) if hand else take.sensors & model.card.sensors
    return Reviewer(model, take.part, sensors, parse_calibration(take.calibration, take.name), hand)


def _reviewed(takes: list[Take], base: Model, subject: Subject, notes: list[str]) -> tuple[list[Take], dict[str, str]]:
    """With only the stretches that were really played and really received. Every class must have enough of them.

    Also returns the worst dropout of each class that lost much to dropouts.
    """
    good, asked_s, kept_s, faults = [], defaultdict(float), defaultdict(float), {}
    gaps: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for take in takes:
        reviewer, labels = reviewer_for(take, base, subject.hand), []
        for item in _near_labels(take):
            reviewer.push(item)
        blind = reviewer.blind() if reviewer.blind() < take.sensors else set()
        notes += [
            f"{take.name}: the {STREAMS[x].device} never showed the player, so it was not used." for x in sorted(blind)
        ]
        for label in take.labels:
            try:
                review = reviewer.review(label, blind)
            except DownbowError as error:
                raise DownbowError(f"{take.name}: {error}") from error
            labels += review.kept
            asked_s[label.name] += seconds_of([label])
            kept_s[label.name] += seconds_of(review.kept)
            cut_s = seconds_of([label]) - seconds_of(review.kept)
            faults[label.name] = max(faults.get(label.name, (0, "")), (cut_s, f"{take.name}: {review.fault}"))
            gaps[label.name].append((review.dropped_s, f"{take.name}: {review.fault}"))
        good += [replace(take, labels=tuple(labels), sensors=take.sensors - blind)] if labels else []
    dropouts, known = {}, base.classes_for({sensor for take in good for sensor in take.sensors})
    for name, (cut_s, fault) in faults.items():
        dropped_s = sum(seconds for seconds, _ in gaps[name])
        if dropped_s > BLAMED * asked_s[name]:
            dropouts[name] = max(gaps[name])[1]
        if kept_s[name] < min(ENOUGH_S, asked_s[name] / 2):
            raise DownbowError(f"{fault} Too little of it is left to teach from, so record it again.")
        enough_s = min(GESTURE_ENOUGH_S, GESTURE_ENOUGH * asked_s[name])
        if subject is STROKES and name not in known and name in dropouts and kept_s[name] < enough_s:
            raise DownbowError(f"{dropouts[name]} A new gesture needs {enough_s:.1f} s, so record it again.")
        if cut_s >= 1:
            notes.append(f"{fault} The other {kept_s[name]:.1f} s were taught.")
    return good, dropouts


def _near_labels(take: Take) -> Iterator[Input]:
    """Only samples, since an operator's hold or panic would silence the model."""
    return (sample for sample in near_labels(take, AROUND_S, AROUND_S) if sample.sensor in take.sensors)


def _faults(takes: list[Take], model: Model, after: dict[str, float], rivals: list[Model]) -> Iterator[str]:
    """Each way in which the model, which recognises the takes as in `after`, is worse than a rival."""
    for rival in rivals:
        before = _recognised(takes, rival)
        falls = {name: before.get(name, 0.0) - share for name, share in after.items()}
        if falls and (max(falls.values()) > CLASS_SLACK or np.mean([*falls.values()]) > LESSON_SLACK):
            name = max(falls, key=falls.__getitem__)
            yield (
                f"The new model is worse on the lesson itself: it recognises {name} {after[name]:.0%} of the time, "
                f"and the present one {before[name]:.0%}. Check that each label names what was played."
            )
        if _worse_on_rest(model, rival):
            yield (
                f"The new model is worse on rest: it takes {_false_alarms(model, rival):.0%} of it for playing, and "
                f"the present one {_false_alarms(rival, rival):.0%}. Check that each label holds only playing."
            )


def _worse_on_rest(model: Model, rival: Model) -> bool:
    return _false_alarms(model, rival) > _false_alarms(rival, rival) + REST_SLACK


def _wary(model: Model, before: Model) -> Model:
    """Gentle playing lies close to rest. If learning it took ground from rest, the new heads give that back."""
    for logit in REST_LOGITS:
        networks = dict(model.networks)
        for name, network in model.networks.items():
            if name != "hand" and _is_refitted(network, before.networks.get(name)):
                bias = network.head.bias.copy()
                bias[-1] += logit
                networks[name] = replace(network, head=replace(network.head, bias=bias))
        if not _worse_on_rest(wary := replace(model, networks=networks), before):
            return wary
    return model


def _is_refitted(network: Network, before: Network | None) -> bool:
    return before is None or network.head.examples.tobytes() != before.head.examples.tobytes()


def _recognised(takes: list[Take], model: Model) -> dict[str, float]:
    """For each class, the share of its time for which the rig would be told so."""
    right = defaultdict(list)
    for take in [take for take in takes if take.sensors & model.card.sensors]:
        verdicts = verdicts_on(replace(take, inputs=lambda take=take: _near_labels(take)), model)
        times_s = [verdict.time_s for verdict in verdicts]
        for label in take.labels:
            start_s = label.start_s + min(SETTLED_S, seconds_of([label]) / 2)
            for verdict in verdicts[bisect(times_s, start_s) : bisect(times_s, label.end_s)]:
                # Where only one of the two names a pianist's posture, the technique decides.
                short, long = sorted((verdict.announced, label.name), key=len)
                bare = short not in model.card.classes and long.endswith(f"_{short}")
                right[label.name].append(short == long or bare)
    return {name: float(np.mean(each)) for name, each in right.items()}


def _false_alarms(model: Model, rival: Model) -> float:
    """The share of the examples of rest that the rival's heads keep which the model's heads take for playing.

    Rest includes waves and knocks, and those may be the new classes. So some of it may be taken for them.
    """
    shares = defaultdict(list)
    for name, network in rival.networks.items():
        rest = network.head.examples[network.head.example_labels == rival.card.classes_of(name).index(REST)]
        if len(rest) and name in model.networks and model.networks[name].graph == network.graph:
            said = np.array(model.card.classes_of(name))[model.networks[name].head.logits(rest).argmax(axis=1)]
            new = ~np.isin(said, np.array(rival.card.classes_of(name))[network.head.aware])
            # A string player's sound is judged apart, as it may be the only sensor or the only one not taught.
            shares[name == SOUND and not network.graph].append((said != REST).mean() - min(new.mean(), GESTURE_SHARE))
    return max((float(np.mean(each)) for each in shares.values()), default=0.0)
