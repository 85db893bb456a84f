"""Reads control messages as orders. A push button sends two, with 1 for its press and 0 for its release."""

from collections.abc import Callable, Iterable, Sequence
from urllib.parse import unquote

from ...streams.names import osc_name
from ...streams.orders import SWITCHES, Order, as_text, parse_order, position

# Buttons that began as MIDI send 127.
_LEVELS = (0, 1, 127)

Names = Callable[[str], Iterable[str]]
"""The names that a verb can take in the running show: its scenes, or its cues."""


class OscButtons:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._pressed_mark: str | None = None

    def order(self, verb: str, step: str, values: Sequence[object]) -> Order | None:
        """For `/downbow/VERB` or `/downbow/VERB/STEP`. None is a release. A ValueError says what is wanted."""
        if step:
            return parse_order(verb, [self._name(verb, step)]) if _is_press(verb, values) else None
        if not values or not isinstance(level := values[-1], int | float):
            return parse_order(verb, values)
        words = values[:-1]
        if verb in SWITCHES:  # A number alone is the switch's position.
            is_button = isinstance(values[0], str)
        elif verb == "mark":
            return self._mark(words, level)
        else:  # "act" 1 can be a press of "act", or the name "act 1". A number alone is a name or a position.
            is_button = (level in _LEVELS if words else level == 0) and not self._is_name(verb, as_text(values))
        if not is_button:
            return parse_order(verb, values)
        return parse_order(verb, words) if _is_press(verb, [level]) else None

    def _mark(self, words: Sequence[object], level: float) -> Order | None:
        """Any text can be a marker, as "bar" 1 is. So only a float or a boolean after text is surely a button."""
        text, pressed = as_text(words), self._pressed_mark
        self._pressed_mark = text if level and level in _LEVELS else None
        if isinstance(level, bool) or (words and isinstance(level, float) and level in (0, 1)):
            return parse_order("mark", words) if level else None
        return None if level == 0 and text == pressed else parse_order("mark", [*words, level])

    def _is_name(self, verb: str, text: str) -> bool:
        return text.casefold() in map(str.casefold, self._names(verb))

    def _name(self, verb: str, step: str) -> str:
        """In an address, "Act 2" is written `act_2`."""
        if self._is_name(verb, text := unquote(step)):
            return text
        fitting = [name for name in self._names(verb) if osc_name(name.casefold()) == osc_name(text.casefold())]
        return fitting[0] if len(fitting) == 1 else text


def _is_press(subject: str, values: Sequence[object]) -> bool:
    return not values or values[-1] is None or position(subject, values[-1]) is not False
