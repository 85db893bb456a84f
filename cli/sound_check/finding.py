"""One line of the sound check."""

from dataclasses import dataclass
from typing import Literal

MIN_IN_VIEW = 0.8


@dataclass(frozen=True)
class Finding:
    verdict: Literal["pass", "note", "FAIL"]
    subject: str
    detail: str
