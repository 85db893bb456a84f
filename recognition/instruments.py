"""Every instrument that Downbow recognises."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..streams.samples import Sensor
from ..streams.signals import Signal
from .bow import signals as strings
from .piano import signals as piano


@dataclass(frozen=True)
class Instrument:
    name: str
    sensors: tuple[Sensor, ...]
    signals: tuple[Signal, ...]
    """All that it can send, in the order shown. Its first facet says whether it is being played."""
    example: str
    """A sensor's line for the show file."""
    calibrates: bool = False
    label_for: Callable[[Mapping[str, str]], str] = lambda said: next(iter(said.values()))
    """The class that a lesson would give to what is announced, which is by the name of each facet."""


INSTRUMENTS = {
    each.name: each
    for each in (
        Instrument(
            "violin", ("imu", "depth"), strings.SIGNALS, 'imu = { driver = "osc", port = 8000, preset = "ngimu" }', True
        ),
        Instrument(
            "piano", ("camera", "audio"), piano.SIGNALS, 'camera = { driver = "opencv" }', False, piano.label_for
        ),
    )
}
