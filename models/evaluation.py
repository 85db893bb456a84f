"""Scores a model by running takes through the same core that drives the rig."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..recognition.calibration import parse_calibration
from ..recognition.card import groups, key
from ..recognition.core import Core
from ..recognition.fusion import product
from ..recognition.model import Model
from ..recognition.part import Part, Verdict
from ..recognition.piano.signals import POSTURE
from ..streams.errors import DownbowError
from ..streams.signals import REST
from ..streams.takes import Label, Take
from .families import family_of
from .labels import labelled, respelt
from .medley import PIECE_S, medley
from .settings import Report, Settings, portion, silent
from .training import train

FUSED = "fused"
DELAYS_S = tuple(round(0.1 * step, 1) for step in range(1, 30))
# A medley is held in memory, so it is made of at most this much of its takes.
MEDLEY_S = {False: 1800.0, True: 120.0}  # by whether there is depth


@dataclass(frozen=True)
class ScoredSpan:
    """One labelled span of a session, usually the whole take, and what each combination of branches took it for."""

    session: str
    performer: str
    label: Label
    predicted: dict[str, str]
    known: bool
    """Whether the model has a class for the label."""


@dataclass(frozen=True)
class Evaluation:
    spans: list[ScoredSpan]
    after_change: list[list[bool]]
    """For each change of stroke, whether the announcement was right at each of `DELAYS_S`."""
    simulated: bool
    seen_performers: list[str]
    """Those that the model had learnt from, whose figures flatter it."""
    facets: bool = False
    """Whether the classes are a pianist's postures and techniques."""


def verdicts_on(take: Take, model: Model) -> list[Verdict]:
    model.require(take.sensors, take.name)
    model.require_instrument(take.instrument, f"The model given for {take.name}")
    model = replace(model, loaded_for=take.instrument)
    verdicts: list[Verdict] = []
    core = Core({take.part: Part(model, parse_calibration(take.calibration, take.name))}, verdicts.append)
    for item in take.inputs():
        core.push(item)
    return verdicts


def announced_after(verdicts: Sequence[Verdict], labels: Sequence[Label], delay_s: float) -> list[str]:
    """What was last announced `delay_s` after each label began."""
    times_s = np.array([verdict.time_s for verdict in verdicts])
    latest = np.searchsorted(times_s, [label.start_s + delay_s + 1e-6 for label in labels]) - 1
    return [verdicts[index].announced if index >= 0 else REST for index in latest]


def spans_of(take: Take, model: Model) -> list[ScoredSpan]:
    card, verdicts = model.card, verdicts_on(take, model)
    times_s = np.array([verdict.time_s for verdict in verdicts])
    spans, techniques = [], techniques_of(model)
    for label in take.labels:
        during = verdicts[np.searchsorted(times_s, label.start_s) : np.searchsorted(times_s, label.end_s, "right")]
        totals = {}
        for group in groups(card.branches):
            heard = [verdict.opinions for verdict in during if verdict.opinions.keys() >= set(group)]
            if heard:
                logits = [np.array([opinions[name].logits for opinions in heard]) for name in group]
                totals[key(group)] = product(logits, card.fusion[key(group)]).sum(axis=0)
        totals[FUSED] = sum((verdict.probabilities for verdict in during), np.zeros(len(card.classes)))
        # A take of playing is given its likeliest articulation. A take of rest is right if rest is likeliest of all.
        choices = slice(None if label.name == REST else -1)
        names = card.classes
        if label.name not in names and label.name in techniques:
            names = techniques  # The label says nothing of posture, so neither does the answer.
            totals = {name: np.equal.outer(names, names) @ total for name, total in totals.items()}
        predicted = {
            name: names[int(total[choices].argmax())] if total[choices].any() else REST
            for name, total in totals.items()
        }
        spans.append(ScoredSpan(take.name, take.performer, label, predicted, label.name in names))
    return spans


def techniques_of(model: Model) -> list[str]:
    """Each class without its posture, if it has one."""
    return [technique for _, technique in family_of(model.card.instrument).split_classes(model.card.classes)]


def evaluate(takes: Sequence[Take], model: Model, report: Report = silent, hand: bool = False) -> Evaluation:
    """With `hand`, a pianist's labels are hand shapes."""
    takes = [respelt(take, [*techniques_of(model), *model.card.all_classes]) for take in labelled(takes)]
    divided = family_of(model.card.instrument).scored_apart(takes, model, hand)
    return _joined([_evaluate(own, narrowed, report) for own, narrowed in divided])


def _evaluate(takes: Sequence[Take], model: Model, report: Report) -> Evaluation:
    spans, after_change = [], []
    for number, take in enumerate(takes):
        report("Recognising", 0.8 * number / len(takes))
        spans += spans_of(take, model)
    # One medley goes through one core, so its takes must agree on who plays and how the sensors sit.
    sittings = defaultdict(list)
    for take in takes:
        sittings[take.performer, take.sensors, parse_calibration(take.calibration, take.name)].append(take)
    for number, sitting in enumerate(sittings.values()):
        report("Timing changes", 0.8 + 0.2 * number / len(sittings))
        after_change += _after_changes(sitting, model)
    known = {performer for material in model.card.material for performer in material.performers}
    simulated, facets = any(take.simulated for take in takes), POSTURE in model.facets
    return Evaluation(spans, after_change, simulated, sorted(known & {take.performer for take in takes}), facets)


def _after_changes(takes: list[Take], model: Model) -> list[list[bool]]:
    left_s, chosen = MEDLEY_S["depth" in takes[0].sensors], []
    for index in np.random.default_rng(0).permutation(len(takes)):
        labels = []
        for label in takes[index].labels:
            length_s = min(label.end_s - label.start_s, left_s) + 1e-6
            if length_s >= PIECE_S:
                labels.append(replace(label, end_s=label.start_s + length_s))
                left_s -= length_s
        if labels:
            chosen.append(replace(takes[index], labels=tuple(labels)))
    if not chosen:
        return []
    joined = medley(chosen)
    verdicts, names = verdicts_on(joined, model), np.array([label.name for label in joined.labels])
    said = np.array([announced_after(verdicts, joined.labels, delay) for delay in DELAYS_S])
    right = said == names
    if POSTURE in model.facets:  # Where only one of the two names a posture, the technique decides.
        right |= np.strings.endswith(said, "_" + names) & ~np.isin(names, model.card.classes)
        right |= np.strings.endswith(names, "_" + said) & ~np.isin(said, model.card.classes)
    return right.T[names != np.append(REST, names[:-1])].tolist()  # A piece like the one before it is no change.


def leave_one_out(takes: Sequence[Take], settings: Settings, report: Report = silent) -> Evaluation:
    """Each performer is scored by a model trained on all the others."""
    takes, performers = labelled(takes), sorted({take.performer for take in takes})
    if len(performers) < 2:
        raise DownbowError(
            f"--leave-one-out needs at least two performers, and every session is by {performers[0]!r}. "
            "Add another player's sessions, or use --model."
        )
    folds = []
    for number, performer in enumerate(performers):

        def fold(stage: str, done: float, number: int = number) -> None:
            report(f"Without {performers[number]}: {stage.lower()}", (number + done) / len(performers))

        model = train([take for take in takes if take.performer != performer], settings, portion(fold, 0, 0.9))
        own = [take for take in takes if take.performer == performer]
        folds.append(evaluate(own, model, portion(fold, 0.9, 0.1), settings.hand))
    return _joined(folds)


def _joined(folds: Sequence[Evaluation]) -> Evaluation:
    return Evaluation(
        [span for each in folds for span in each.spans],
        [change for each in folds for change in each.after_change],
        any(each.simulated for each in folds),
        list(dict.fromkeys(performer for each in folds for performer in each.seen_performers)),
        folds[0].facets,
    )
