"""Audacity label tracks: a line for each label, with its start and end in seconds and its name."""

import csv
import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import DownbowError
from ..names import clean_name
from ..session_codec import Marker
from ..takes import REST, Label
from ..text import read_text
from .table import number

_MAX_BYTES = 16 << 20
# Labels drawn by hand end a little after the next one begins.
_OVERLAP_S = 0.1
# A line with a number in a cell of its own, or at its start, is a faulty label and not a title.
_A_TIME = r'^\s*"?[-.\d]|[\t;|,]"?[\d.,]+"?[\t;|,]'


def label_name(text: str) -> str:
    name = clean_name(text)
    return REST if name.casefold() == REST else name


def read_label_track(path: Path) -> tuple[list[Label], list[Marker]]:
    """Regions become labels, and points become markers."""
    regions: list[tuple[Label, int]] = []
    markers: list[Marker] = []
    unread: list[tuple[int, str]] = []
    for line, text in enumerate(read_text(path, _MAX_BYTES).split("\n"), 1):
        if not text.strip('\t ;,|"') or text.startswith(("\\", "# ")):  # A backslash gives a range of frequencies.
            continue
        try:
            start_s, end_s, name = _parse(text.strip())
        except (ValueError, csv.Error):
            if regions or markers or re.search(_A_TIME, text):
                raise _unreadable(path, line, text) from None
            unread.append((line, text))  # A title or a header, if labels follow.
            continue
        if end_s < start_s:
            raise DownbowError(f"{path}, line {line}: the label ends before it starts. Mend its times.")
        if end_s == start_s:
            markers.append(Marker(start_s, name))
        elif name:
            regions.append((Label(start_s, end_s, name), line))
        else:
            raise DownbowError(f"{path}, line {line}: the label has no name. Name it or remove it.")
    if not regions and not markers:
        raise _unreadable(path, *unread[0]) if unread else DownbowError(f"{path} has no labels. Export it again.")
    regions.sort(key=lambda region: region[0].start_s)
    labels = [label for label, _ in regions]
    for index, ((label, line), (later, later_line)) in enumerate(itertools.pairwise(regions)):
        if label.end_s - later.start_s > _OVERLAP_S:
            raise DownbowError(f"{path}: the labels on lines {line} and {later_line} overlap. Shorten or remove one.")
        labels[index] = Label(label.start_s, min(label.end_s, later.start_s), label.name)
    return labels, markers


def _parse(text: str) -> tuple[float, float, str]:
    for separator in "\t;|, ":
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        try:
            start_s, end_s = map(number, cells[:2])
        except ValueError:
            continue
        if separator == "," and any(re.match(r"\d+\b", cell) for cell in cells[2:3]) and len(cells) > 3:
            continue  # Decimal commas between other separators.
        return start_s, end_s, label_name(separator.join(cells[2:]).strip(separator))
    raise ValueError(text)


def _unreadable(path: Path, line: int, text: str) -> DownbowError:
    return DownbowError(
        f"{path}, line {line}: {text.strip()[:60]!r} is not a label. "
        "A line needs a start and an end in seconds and then a name, separated by tabs."
    )


def cut_labels(labels: Iterable[Label], start_s: float, end_s: float) -> list[Label]:
    """What lies between these times, counted from the first."""
    return [
        Label(max(label.start_s, start_s) - start_s, min(label.end_s, end_s) - start_s, label.name)
        for label in labels
        if label.end_s > start_s and label.start_s < end_s
    ]
