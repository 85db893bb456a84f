"""Typed events for tests, written as the addresses that a receiver would see."""

from downbow.recognition.instruments import INSTRUMENTS
from downbow.streams.signals import Message, StoredEvents

_STORED = StoredEvents({name: instrument.signals for name, instrument in INSTRUMENTS.items()})


def event_at(time_s, address, args):
    """The part has the name of its instrument."""
    (event,) = _STORED.read([Message(time_s, address, args)])
    return event
