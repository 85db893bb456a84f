"""A simulated violinist: depth and IMU from one motion, with the truth about it. See docs/simulator.md."""

from .imu import ImuReadings
from .microphone import Microphone
from .notes import Note
from .performance import DEPTH_SHAPE, HALF_DEPTH_SHAPE, Performance, perform
from .player import PLACES, Band, Player
from .programmes import DEMO_SCRIPT, demo_performances, random_programme
from .room import Box, Room
from .script import ARTICULATIONS, EVERYDAY, NON_PLAYING, PIZZICATO, TUNING, Passage
from .strokes import BowChange

__all__ = [
    "ARTICULATIONS",
    "DEMO_SCRIPT",
    "DEPTH_SHAPE",
    "EVERYDAY",
    "HALF_DEPTH_SHAPE",
    "NON_PLAYING",
    "PIZZICATO",
    "PLACES",
    "TUNING",
    "Band",
    "BowChange",
    "Box",
    "ImuReadings",
    "Microphone",
    "Note",
    "Passage",
    "Performance",
    "Player",
    "Room",
    "demo_performances",
    "perform",
    "random_programme",
]
