"""What an operator can ask for. OSC, the command line, the pedal and the console all say it in the same words."""

from dataclasses import dataclass

SWITCHES = ("arm", "hold", "panic", "record")
VERBS = (*SWITCHES, "scene", "fire", "mark")
SILENCERS = ("hold", "panic")
"""While one of these switches is on, every part is at rest."""


@dataclass(frozen=True, slots=True)
class Order:
    verb: str
    value: bool | str | None = None
    """A switch is given a position, or None to toggle it. The other verbs are given a name or a text."""
    time_s: float = 0.0
    """When it was obeyed."""
