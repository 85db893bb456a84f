"""Labels and markers as corrected in a rehearsal, in a small file beside the session.

A concert is tens of gigabytes and cannot be played again, so it is neither copied nor written to for each correction.
"""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

from .atomic import atomic
from .errors import DownbowError
from .session_codec import Header, Marker
from .takes import Label
from .text import read_text

FORMAT = 1
_MAX_BYTES = 16 << 20


@dataclass(frozen=True)
class Corrections:
    """All of a session's labels, by part, and all of its markers. They stand in for its own."""

    labels: dict[str, list[Label]]
    markers: list[Marker]


def corrections_path(session: Path) -> Path:
    return session.resolve().with_suffix(".labels.json")


def write_corrections(session: Path, header: Header, duration_s: float, corrections: Corrections) -> None:
    stored = {"format": FORMAT, "session": _identity(header, duration_s), **asdict(corrections)}
    with atomic(corrections_path(session)) as draft:
        draft.write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8")


def read_corrections(session: Path, header: Header, duration_s: float | None) -> Corrections | None:
    """`duration_s` is None for a session that may have lost its end."""
    if not (path := corrections_path(session)).exists():
        return None
    remedy = f"Mend it, or move it away to go back to the labels in {session.name}."
    try:
        stored = json.loads(read_text(path, _MAX_BYTES))
        if stored["format"] > FORMAT:
            raise DownbowError(f"{path} has format {stored['format']}, from a newer Downbow. Upgrade Downbow.")
        same = duration_s is None or stored["session"] == _identity(header, duration_s)
        if not same or stored["labels"].keys() != header.parts.keys():
            raise DownbowError(f"{path} was made for another session of the same name. Move it away, or rename it.")
        labels = {
            part: [Label(_time(x["start_s"]), _time(x["end_s"]), str(x["name"])) for x in each]
            for part, each in stored["labels"].items()
        }
        return Corrections(labels, [Marker(_time(x["time_s"]), str(x["text"])) for x in stored["markers"]])
    except json.JSONDecodeError as error:
        raise DownbowError(f"{path}, line {error.lineno}: {error.msg}. {remedy}") from error
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise DownbowError(f"{path} does not hold labels and markers ({error!r}). {remedy}") from error


def _identity(header: Header, duration_s: float) -> str:
    """A recording may still be growing, so it is known by its beginning."""
    return header.started or f"{duration_s:.6f} s"


def _time(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{value} is no time")
    return float(value)
