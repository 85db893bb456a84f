"""Labelled material to teach, train or evaluate with: from sessions, or from arrays."""

from collections.abc import Iterable
from dataclasses import astuple
from itertools import pairwise
from os import PathLike
from typing import Any

from numpy.typing import ArrayLike

from ..streams.errors import DownbowError
from ..streams.importers.labels import cut_labels
from ..streams.names import clean_name
from ..streams.session import find_sessions, read_takes
from ..streams.takes import Label, Take, label_name
from .arguments import Camera, Depth, PathName, as_path
from .arrays import ArrayReader, streams_in
from .recogniser import CalibrationGiven, instrument_for, read_calibration, usable

Material = PathName | Take | Iterable[PathName | Take]


def take(
    *,
    labels: str | Iterable[Label | tuple[float, float, str]],
    imu: ArrayLike | None = None,
    audio: ArrayLike | None = None,
    depth: Depth | None = None,
    camera: Camera | None = None,
    instrument: str | None = None,
    performer: str = "player",
    name: str = "arrays",
    calibration: CalibrationGiven = None,
    **options: Any,
) -> Take:
    """Arrays, as `recognise` takes them, with one label for the whole or (start_s, end_s, name) on their clock."""
    streams, reader = streams_in(imu, depth, camera, audio), ArrayReader(**options)
    part = instrument_for(instrument, streams)
    streams = usable(part, streams)
    inputs = list(reader.read(part, streams, whole=True))
    if reader.origin_s is None or not inputs:
        raise DownbowError(f"{name} has no samples. Pass imu=, audio=, depth= or camera=.")
    start_s, end_s = reader.origin_s, reader.origin_s + inputs[-1].time_s
    spans = _labels([(start_s, end_s, labels)] if isinstance(labels, str) else labels)
    for label in spans:
        if not (label.name and label.start_s < label.end_s and cut_labels([label], start_s, end_s)):
            raise DownbowError(
                f"{name}: the label {astuple(label)} needs a name, and a stretch of the samples, which run from "
                f"{start_s:.13g} to {end_s:.13g} s. Give its start and end on their clock."
            )
    for label, later in pairwise(spans):
        if label.end_s > later.start_s + 1e-6:
            raise DownbowError(f"{name}: the labels {astuple(label)} and {astuple(later)} overlap. Shorten one.")
    stored = None if calibration is None else read_calibration(calibration).model_dump(mode="json")
    cut = tuple(cut_labels(spans, start_s, end_s))
    return Take(name, clean_name(performer), part, frozenset(streams), cut, inputs.__iter__, stored, instrument=part)


def _labels(given: Iterable[Label | tuple[float, float, str]]) -> list[Label]:
    try:
        rows = [astuple(each) if isinstance(each, Label) else each for each in given]
        labels = [Label(float(start_s), float(end_s), label_name(text)) for start_s, end_s, text in rows]
    except (TypeError, ValueError) as error:
        raise DownbowError("labels takes one name, or a list of (start_s, end_s, name).") from error
    return sorted(labels, key=lambda label: label.start_s)


def takes_in(material: Material, part: str | None) -> list[Take]:
    """A session of several parts gives those that have labels."""
    given = [material] if isinstance(material, str | PathLike | Take) else list(material)
    if not given:
        raise DownbowError("No sessions were given. Name session files or folders, or make takes with api.take.")
    takes = [each for each in given if isinstance(each, Take) and part in (None, each.part)]
    for path in dict.fromkeys(find_sessions(as_path(each) for each in given if not isinstance(each, Take))):
        parts = [each for each in read_takes(path) if part in (None, each.part)]
        takes += [each for each in parts if each.labels] or parts
    if part and not takes:
        raise DownbowError(f"No session has a part named {part!r}. `downbow sessions` lists the parts.")
    return takes
