"""Joins shuffled pieces of takes into one session, to see how soon a change of stroke is announced."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from ..streams.samples import Sample
from ..streams.takes import Label, Take

PIECE_S = 3.0


def pieces_of(take: Take) -> list[tuple[str, list[Sample]]]:
    """Each whole piece of each labelled span: its label, and its samples timed from its own start."""
    starts = sorted(
        (label.start_s + number * PIECE_S, label.name)
        for label in take.labels
        for number in range(int((label.end_s - label.start_s + 1e-6) // PIECE_S))
    )
    pieces: list[tuple[str, list[Sample]]] = [(name, []) for _, name in starts]
    # Inputs come in order of arrival, a little after capture, and the rest of a concert need not be read.
    last_s = max((start_s for start_s, _ in starts), default=0.0) + PIECE_S + 1.0
    for item in takewhile(lambda item: item.time_s <= last_s, take.inputs()):
        index = bisect(starts, item.time_s + 1e-6, key=lambda start: start[0]) - 1
        if isinstance(item, Sample) and index >= 0 and item.time_s + 1e-6 < starts[index][0] + PIECE_S:
            pieces[index][1].append(_moved(item, -starts[index][0]))
    return pieces


def medley(takes: Sequence[Take], seed: int = 0) -> Take:
    """The takes should share a performer, sensors and a calibration. The pieces are held in memory."""
    pieces = [piece for take in takes for piece in pieces_of(take)]
    order = [pieces[index] for index in np.random.default_rng(seed).permutation(len(pieces))]
    part = takes[0].part

    def inputs() -> Iterator[Sample]:
        for number, (_, samples) in enumerate(order):
            yield from (replace(_moved(sample, number * PIECE_S), part=part) for sample in samples)

    labels = tuple(Label(number * PIECE_S, (number + 1) * PIECE_S, name) for number, (name, _) in enumerate(order))
    return replace(takes[0], name=f"medley-{takes[0].performer}", labels=labels, inputs=inputs)


def _moved(sample: Sample, by_s: float) -> Sample:
    return replace(sample, time_s=sample.time_s + by_s, arrival_s=sample.arrival_s + by_s)
