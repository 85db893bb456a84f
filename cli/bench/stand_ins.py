"""Outputs that do the same work as the show's, but send only to this process."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

from ...daemon.config.outputs import MidiConfig, OutputConfig
from ...daemon.config.show import Show
from ...daemon.outputs.midi import MidiOutput
from ...daemon.outputs.output import Output
from ...daemon.outputs.registry import open_output

LOOPBACK = "127.0.0.1"


class _NoMidi(MidiOutput):
    """Opens no port."""

    def __init__(self) -> None:
        pass

    def put(self, packet: bytes) -> None:
        pass

    def close(self) -> None:
        pass


@contextmanager
def stand_ins(show: Show) -> Iterator[dict[str, Output]]:
    """Packets go to a port that is held here, so that no program can be listening on it."""
    with socket.socket(type=socket.SOCK_DGRAM) as sink:
        sink.bind((LOOPBACK, 0))
        yield {name: _stand_in(name, table, sink.getsockname()[1]) for name, table in show.outputs.items()}


def _stand_in(name: str, table: OutputConfig, port: int) -> Output:
    if isinstance(table, MidiConfig):
        return _NoMidi()
    here = {"host": LOOPBACK, "port": port, "broadcast": False, "multicast_from": None}
    return open_output(
        name, table.model_copy(update={key: here[key] for key in here.keys() & type(table).model_fields})
    )
