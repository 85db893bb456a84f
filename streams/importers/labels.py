"""Labels and markers from a label file: regions become labels, and points become markers."""

import itertools
from collections.abc import Iterable
from pathlib import Path

from ..errors import DownbowError
from ..session.codec import Marker
from ..takes import Label, label_name
from .label_formats import read_spans

# Labels drawn by hand end a little after the next one begins.
_OVERLAP_S = 0.1


def read_label_track(path: Path) -> tuple[list[Label], list[Marker]]:
    regions: list[tuple[Label, int]] = []
    markers: list[Marker] = []
    for line, start_s, end_s, text in read_spans(path):
        name = label_name(text)
        if end_s < start_s:
            raise DownbowError(f"{path}, line {line}: the label ends before it starts. Mend its times.")
        if end_s == start_s:
            markers.append(Marker(start_s, name))
        elif name:
            regions.append((Label(start_s, end_s, name), line))
        else:
            raise DownbowError(f"{path}, line {line}: the label has no name. Name it or remove it.")
    if not regions and not markers:
        raise DownbowError(f"{path} has no labels. Export it again.")
    regions.sort(key=lambda region: region[0].start_s)
    labels = [label for label, _ in regions]
    for index, ((label, line), (later, later_line)) in enumerate(itertools.pairwise(regions)):
        if label.end_s - later.start_s > _OVERLAP_S:
            raise DownbowError(f"{path}: the labels on lines {line} and {later_line} overlap. Shorten or remove one.")
        labels[index] = Label(label.start_s, min(label.end_s, later.start_s), label.name)
    return labels, markers


def cut_labels(labels: Iterable[Label], start_s: float, end_s: float) -> list[Label]:
    """What lies between these times, counted from the first."""
    return [
        Label(max(label.start_s, start_s) - start_s, min(label.end_s, end_s) - start_s, label.name)
        for label in labels
        if label.end_s > start_s and label.start_s < end_s
    ]
