"""Cuts a pianist's takes into examples, and refits the heads for playing or for hand shapes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..models.embedding import embed
from ..models.fitted import Fitted, assemble
from ..models.labels import classes_of, hold_out, split
from ..models.piano.corpus import PianoCorpus, read_corpus
from ..models.piano.examples import PianoExamples
from ..models.piano.hand import fit_hand
from ..models.refit import Fit, refit
from ..models.settings import Settings
from ..models.tracks import Ints, batches, spread
from ..recognition.card import BranchName
from ..recognition.head import Head
from ..recognition.model import Model
from ..recognition.piano.classes import UNKNOWN, split_classes
from ..streams.errors import DownbowError
from ..streams.samples import Floats
from ..streams.takes import Take

WINDOWS_PER_CLASS, MOST_WINDOWS, MOST_TESTED = 160, 4000, 1500


def fit_hand_shapes(takes: list[Take], base: Model) -> Fit:
    material = split(takes, base.card.seed, base.card.hand_shapes)
    result, shapes = fit_hand(material, Settings.like(base)), material.classes
    model = assemble(result.branches, base, material.held_out, **result.card)
    fitted = result.branches["hand"]
    return Fit(model, shapes, fitted.logits, fitted.labels, [])


@dataclass(frozen=True)
class _Syllabus:
    """The classes after a lesson, and which of them answer each of its labels."""

    classes: list[str]
    labels: list[str]
    """The classes, then bare techniques. A label such as `scale` is no new class: it teaches every posture's scales."""
    answers: NDArray[np.bool_]
    """(labels, classes)"""
    moved_to: Ints
    """Each old class's place among the new."""

    def resolved(self, logits: Floats, labels: Ints) -> Ints:
        """For a label that several classes answer, the one that these logits favour."""
        return np.where(self.answers[labels], logits, -np.inf).argmax(axis=1)

    def refitted(self, head: Head, embeddings: Floats, labels: Ints) -> Head:
        logits = np.zeros((len(labels), len(self.classes)))
        logits[:, self.moved_to] = head.logits(embeddings)
        return refit(head, self.moved_to, len(self.classes), embeddings, self.resolved(logits, labels))


def _syllabus(takes: list[Take], known: list[str]) -> _Syllabus:
    techniques = [technique for _, technique in split_classes(known)]
    bare = sorted(_names(takes) & {*techniques} - {*known})
    classes = [name for name in classes_of(takes, known) if name not in bare]
    moved_to = np.array([classes.index(name) for name in known])
    answers = np.eye(len(classes) + len(bare), len(classes), dtype=bool)
    for row, name in enumerate(bare, len(classes)):
        answers[row, moved_to] = np.array(techniques) == name
    return _Syllabus(classes, [*classes, *bare], answers, moved_to)


def fit_playing(takes: list[Take], base: Model) -> Fit:
    notes = []
    if replaced := _replaced(base.card.classes, _names(takes)):
        notes.append(f"The new postures take the place of {', '.join(replaced)}.")
        base = _without(base, replaced)
    card, syllabus = base.card, _syllabus(takes, base.card.classes)
    new, (held, held_out) = {*syllabus.classes} - {*card.classes}, hold_out(takes, card.seed)
    corpus = read_corpus(takes, syllabus.labels, Settings.like(base), held)
    if not corpus.sensors:
        raise DownbowError("The sessions hold no sound, and no landmarks with an arm in view, within their labels.")
    for sensor in corpus.sensors:
        corpus.require(sensor, syllabus.labels, new)

    fitted = _refitted_branches(base, corpus, syllabus)
    if untaught := [name for name in card.branches if name not in (*fitted, "hand")]:
        if "tensor" in untaught and len(fitted) == 2:
            raise DownbowError("Sound and picture are fused, so teach them from sessions that have both, or just one.")
        lacking = "picture" if "picture" in untaught else "sound"
        if new:
            base = base.narrowed([name for name in card.branches if name not in untaught])
            notes.append(f"The sessions have no {lacking}, which so cannot know the new classes and is left out.")
        else:
            notes.append(f"The sessions have no {lacking}, so what they teach applies only while there is none.")
    model = assemble(fitted, base, held_out, classes=syllabus.classes)
    best = list(fitted.values())[-1]
    return Fit(model, syllabus.classes, best.logits, best.labels, notes)


def _names(takes: list[Take]) -> set[str]:
    return {label.name for take in takes for label in take.labels}


def _refitted_branches(base: Model, corpus: PianoCorpus, syllabus: _Syllabus) -> dict[BranchName, Fitted]:
    """Each head is fitted twice: without the held-out windows, to be scored on them, and then on everything."""
    fitted: dict[BranchName, Fitted] = {}
    tested = _embedded(base, corpus, corpus.held, augmented=False)
    first = _embedded(base, corpus, corpus.clear_of_held(), augmented=True)
    for name, (embeddings, labels) in _embedded(base, corpus, np.ones_like(corpus.held), augmented=True).items():
        network = base.networks[name]
        tests, wanted = tested.get(name, (embeddings[:0], labels[:0]))
        logits = syllabus.refitted(network.head, *first.get(name, (embeddings, labels))).logits(tests)
        taught = replace(network, head=syllabus.refitted(network.head, embeddings, labels))
        fitted[name] = Fitted(taught, np.arange(len(logits)), logits, syllabus.resolved(logits, wanted))
    return fitted


def _replaced(known: list[str], labels: set[str]) -> list[str]:
    """A scale cannot be both `pro` and `balanced`. So a technique taught only in new postures gives up its old ones."""
    names = sorted({*known, *labels})
    halves = dict(zip(names, split_classes(names), strict=True))
    postures = {UNKNOWN, *(halves[name][0] for name in known)}
    renamed = {halves[x][1] for x in labels} - {halves[x][1] for x in labels if halves[x][0] in postures}
    return [name for name in known if halves[name][1] in renamed]


def _without(model: Model, classes: list[str]) -> Model:
    kept = np.array([name not in classes for name in model.card.classes])
    networks = dict(model.networks)
    for name in networks.keys() - {"hand"}:
        head = networks[name].head
        rows, renumbered = kept[head.example_labels], np.cumsum(kept) - 1
        head = replace(head, weights=head.weights[:, kept], bias=head.bias[kept], examples=head.examples[rows])
        head = replace(head, example_labels=renumbered[head.example_labels[rows]])
        networks[name] = replace(networks[name], head=head)
    return Model(
        model.card.model_copy(update={"classes": [x for x in model.card.classes if x not in classes]}), networks
    )


def _embedded(
    model: Model, corpus: PianoCorpus, usable: NDArray[np.bool_], augmented: bool
) -> dict[BranchName, tuple[Floats, Ints]]:
    """For each branch that has any of the usable moments: embeddings and labels."""
    usable = usable & corpus.has_any
    if not usable.any():
        return {}
    if augmented:
        examples = PianoExamples(corpus, usable, np.random.default_rng(model.card.seed))
        count = min(WINDOWS_PER_CLASS * len(np.unique(corpus.label)), MOST_WINDOWS)
        drawn = (examples.draw(len(some)) for some in batches(np.arange(count)))
    else:
        chosen = batches(spread(usable, MOST_TESTED))
        drawn = ((corpus.inputs(some), some) for some in chosen)
    pieces = [(embed(model, features), some) for features, some in drawn]
    moments, found = np.concatenate([some for _, some in pieces]), {}
    for name in pieces[0][0]:
        if (there := corpus.has_branch(name)[moments]).any():
            found[name] = np.vstack([each[name] for each, _ in pieces])[there], corpus.label[moments[there]]
    return found
