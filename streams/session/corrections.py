"""Labels and markers as corrected in a rehearsal, in a small file beside the session.

A concert is tens of gigabytes and cannot be played again, so it is neither copied nor written to for each correction.
"""

import json
import math
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from pathlib import Path

from ..atomic import atomic
from ..errors import DownbowError
from ..names import clean_name
from ..takes import Label, label_name
from ..text import read_text
from .codec import Header, Marker

FORMAT = 1
_MAX_BYTES = 16 << 20
# Labels that meet may differ by rounding.
_ROUNDING_S = 1e-6


@dataclass(frozen=True)
class Corrections:
    """All of a session's labels, by part, and all of its markers. They stand in for its own."""

    labels: dict[str, list[Label]]
    markers: list[Marker]
    until_s: float
    """The session's length when they were made."""

    def continued(self, own: "Corrections") -> "Corrections":
        """With the labels and markers of what has been recorded since."""
        if own.until_s <= self.until_s:
            return self
        labels = {
            part: each
            + [replace(x, start_s=max(x.start_s, self.until_s)) for x in own.labels[part] if x.end_s > self.until_s]
            for part, each in self.labels.items()
        }
        known = set(self.markers)
        later = [marker for marker in own.markers if marker.time_s > self.until_s and marker not in known]
        return Corrections(labels, in_order(self.markers + later), own.until_s)


def in_order(markers: list[Marker]) -> list[Marker]:
    return sorted(markers, key=lambda marker: marker.time_s)


def corrections_path(session: Path) -> Path:
    return session.resolve().with_suffix(".labels.json")


def write_corrections(session: Path, header: Header, duration_s: float, corrections: Corrections) -> None:
    """Hold `editing(session)` from reading the corrections until they are written."""
    stored = {"format": FORMAT, "session": _identity(header, duration_s), **asdict(corrections)}
    if len(text := json.dumps(stored, indent=1) + "\n") > _MAX_BYTES:
        raise DownbowError(f"{session} has too many labels to correct. Cut it up with `downbow sessions trim`.")
    with atomic(corrections_path(session)) as draft:
        draft.write_bytes(text.encode())


def read_corrections(session: Path, header: Header, duration_s: float | None) -> Corrections | None:
    """`duration_s` is None for a session that may have lost its end."""
    if not (path := corrections_path(session)).exists():
        return None
    remedy = f"Mend it, or move it away to go back to the labels in {session.name}."
    try:
        stored = json.loads(read_text(path, _MAX_BYTES))
        if not isinstance(stored["format"], int | float):
            raise ValueError("its format and its times must be numbers, without quotes")
        if stored["format"] > FORMAT:
            raise DownbowError(f"{path} has format {stored['format']}, from a newer Downbow. Upgrade Downbow.")
        same = duration_s is None or stored["session"] == _identity(header, duration_s)
        if not same or stored["labels"].keys() != header.parts.keys():
            raise DownbowError(f"{path} was made for another session of the same name. Move it away, or rename it.")
        markers = [Marker(_time(x["time_s"]), clean_name(_text(x["text"]))) for x in stored["markers"]]
        labels = {part: _labels(each) for part, each in stored["labels"].items()}
        return Corrections(labels, in_order(markers), _time(stored["until_s"]))
    except json.JSONDecodeError as error:
        raise DownbowError(f"{path}, line {error.lineno}: {error.msg}. {remedy}") from error
    except ValueError as error:
        raise DownbowError(f"{path}: {error}. {remedy}") from error
    except KeyError as error:
        raise DownbowError(f"{path}: the key {error} is missing. {remedy}") from error
    except (TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise DownbowError(f"{path} does not hold labels and markers ({error}). {remedy}") from error


def _identity(header: Header, duration_s: float) -> str:
    """A recording may still be growing, so it is known by its beginning."""
    return header.started or f"{duration_s:.6f} s"


def _labels(stored: list[dict[str, object]]) -> list[Label]:
    labels = [Label(_time(x["start_s"]), _time(x["end_s"]), label_name(_text(x["name"]))) for x in stored]
    labels.sort(key=lambda label: (label.start_s, label.end_s))
    for label in labels:
        if label.end_s < label.start_s or not label.name:
            fault = "must end after it starts" if label.name else "needs a name"
            raise ValueError(f"the label at {label.start_s:g} s {fault}")
    for label, later in pairwise(labels):
        if label.end_s - later.start_s > _ROUNDING_S:
            raise ValueError(f"the label at {label.start_s:g} s overlaps the one at {later.start_s:g} s")
    return labels


def _time(value: object) -> float:
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ValueError(f"{value!r:.60} is no time; write seconds without quotes, as in 12.5")
    return float(value)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"{value!r:.60} is no text; put it in quotes")
    return value
