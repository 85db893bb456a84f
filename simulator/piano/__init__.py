"""A simulated pianist: landmarks and sound from the same notes. See docs/piano.md."""

from .notes import Note
from .performance import Performance, perform
from .pianist import Pianist, Room
from .programmes import DEMO_SCRIPT, demo_performances, random_programme
from .script import FAULTS, PAUSES, TECHNIQUES, Passage

__all__ = [
    "DEMO_SCRIPT",
    "FAULTS",
    "PAUSES",
    "TECHNIQUES",
    "Note",
    "Passage",
    "Performance",
    "Pianist",
    "Room",
    "demo_performances",
    "perform",
    "random_programme",
]
