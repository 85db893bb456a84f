"""The classes in a set of takes, and which of their labelled spans are kept back for validation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..recognition.card import Material
from ..streams.errors import DownbowError
from ..streams.names import osc_name, require_distinct
from ..streams.signals import REST
from ..streams.takes import Label, Take

MAX_CLASSES = 500


@dataclass(frozen=True)
class Split:
    """Takes, their classes, and what is kept back for validation."""

    takes: Sequence[Take]
    classes: list[str]
    held: list[list[Label]]
    """For each take."""
    held_out: str
    """The same in words."""

    @property
    def labels(self) -> set[str]:
        return {label.name for take in self.takes for label in take.labels}


def split(takes: Sequence[Take], seed: int, known: Sequence[str] = ()) -> Split:
    return Split(takes, classes_of(takes, known), *hold_out(takes, seed))


def labelled(takes: Sequence[Take]) -> list[Take]:
    """The takes with `rest` spelt one way. Each must have labels."""
    for take in takes:
        if not take.labels:
            raise DownbowError(
                f"{take.name}: this session has no labels. Give its row a label and import it again, "
                "label it with `downbow sessions label`, or leave it out."
            )
    return [
        replace(take, labels=tuple(replace(x, name=REST) if x.name.casefold() == REST else x for x in take.labels))
        for take in takes
    ]


def respelt(take: Take, known: Sequence[str]) -> Take:
    """A label typed "Détaché" is the model's `detache`, and so keeps the rig's addresses."""
    spelling = {osc_name(name.casefold()): name for name in known}
    names = (spelling.get(osc_name(label.name.casefold()), label.name) for label in take.labels)
    return replace(take, labels=tuple(replace(x, name=name) for x, name in zip(take.labels, names, strict=True)))


def classes_of(takes: Sequence[Take], known: Sequence[str] = ()) -> list[str]:
    """The `known` classes, then the labels' others in alphabetical order, then rest."""
    names = {label.name for take in takes for label in take.labels}
    classes = [*(name for name in known if name != REST), *sorted(names - {REST, *known}), REST]
    require_distinct(classes, "The labels")
    if len(classes) < 2:
        raise DownbowError("Every label is rest. Add a take of something to recognise.")
    if len(classes) > MAX_CLASSES:
        raise DownbowError(f"There are {len(classes)} different labels; the most is {MAX_CLASSES}. Merge some.")
    return classes


def hold_out(takes: Sequence[Take], seed: int) -> tuple[list[list[Label]], str]:
    """For each take, the spans to validate on; and the choice in words. Whole performers are best."""
    everyone = sorted({take.performer for take in takes})
    shuffled = [everyone[index] for index in np.random.default_rng(seed).permutation(len(everyone))]
    everything = _learnable(takes)
    chosen: set[str] = set()
    for performer in shuffled if len(everyone) >= 3 else ():
        others = [take for take in takes if take.performer not in chosen | {performer}]
        if len(chosen) < max(1, len(everyone) // 8) and _learnable(others) == everything:
            chosen.add(performer)
    if chosen:
        held = [list(take.labels) if take.performer in chosen else [] for take in takes]
        return held, f"performer {', '.join(sorted(chosen))}" if len(chosen) < 5 else f"{len(chosen)} performers"

    totals, seen = Counter((take.sensors, label.name) for take in takes for label in take.labels), Counter()
    held = [[] for _ in takes]
    for spans, take in zip(held, takes, strict=True):
        for label in take.labels:
            kind = take.sensors, label.name
            seen[kind] += 1
            if totals[kind] < 4:
                spans.append(replace(label, start_s=label.end_s - (label.end_s - label.start_s) / 4))
            elif seen[kind] % 4 == 0:
                spans.append(label)
    return held, "a quarter of each class, from the same performers"


def _learnable(takes: Sequence[Take]) -> set[tuple[str, str]]:
    """Each sensor's networks need every class, so validation must leave them some of each."""
    return {(sensor, label.name) for take in takes for sensor in take.sensors for label in take.labels}


def material_of(takes: Sequence[Take], kind: Literal["trained", "taught"]) -> Material:
    return Material(
        kind=kind,
        takes=[take.name for take in takes],
        performers=sorted({take.performer for take in takes}),
        seconds=round(sum(label.end_s - label.start_s for take in takes for label in take.labels), 1),
        simulated=all(take.simulated for take in takes),
    )
