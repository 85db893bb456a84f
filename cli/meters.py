"""Bars for a terminal: the probabilities of a facet's classes, and the values that a part sends."""

from collections.abc import Mapping, Sequence

from rich.bar import Bar
from rich.table import Table
from rich.text import Text

from ..recognition.strings.signals import LEVEL, PITCH
from ..streams.signals import REST, Event, Facet, Signal, Value
from ..streams.sound import level_text, nearest_note

Latest = Mapping[Signal, Event]
"""One part's newest event of each signal."""
Meter = tuple[str, Bar, str]
# A pitch is sent every 10 ms while it sounds. Its name stays long enough to be read.
PITCH_SHOWN_S = 0.3


def announced(latest: Latest, facet: Signal) -> str:
    return latest[facet].label if facet in latest else REST


def probability_meters(latest: Latest, facet: Facet) -> list[Meter]:
    shares = {x.title: event.value for x, event in latest.items() if x == facet.probability(x.title)}
    return [
        (name, Bar(1, 0, share, color="green" if name == announced(latest, facet) else "blue"), f"{share:.0%}")
        for name, share in shares.items()
    ]


def value_meter(latest: Latest, signal: Value, now_s: float) -> Meter:
    """A pitch's bar shows how far it is from the nearest note."""
    name, event = signal.name.rpartition("/")[2], latest.get(signal)
    if event is None or (signal == PITCH and now_s - event.time_s > PITCH_SHOWN_S):
        return name, Bar(1, 0, 0), ""
    if signal == PITCH:
        note, cents = nearest_note(event.value)
        return name, signed_bar(cents / 50), f"{note} {cents:+d}¢"
    (low, high), value = signal.usual, event.value
    bar = signed_bar(value / high) if low == -high else Bar(high - low, 0, value - low, color="yellow")
    return name, bar, level_text(value) if signal == LEVEL else f"{value:.{2 if high <= 1 else 1}f}{signal.unit}"


def signed_bar(value: float) -> Bar:
    return Bar(2, min(1, max(0, 1 + value)), max(1, min(2, 1 + value)), color="yellow")


def meter_table(rows: Sequence[Meter]) -> Table:
    table = Table.grid(expand=True, padding=(0, 1))
    table.add_column(no_wrap=True)
    table.add_column(ratio=1)
    table.add_column(width=9, justify="right", no_wrap=True)
    for name, bar, value in rows:
        table.add_row(Text(name), bar, value)
    return table
