"""Receivers for what cues send, each built on another project's reading of the protocol, and a count of flashes."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir
from types import SimpleNamespace
from unittest.mock import patch

from sacn.messages.data_packet import DataPacket
from sensor_bench import eventually, unused_udp_port
from stage_kit import Receiver
from stupidArtnet import StupidArtnetServer


def cue(**keys):
    return "[[cues]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


class Universe:
    """`frames` are (time, levels). Channels count from 1."""

    def levels(self, channel):
        return [levels[channel - 1] for _, levels in self.frames]

    def becomes(self, channel, level):
        eventually(lambda: self.levels(channel)[-1:] == [level])


class SacnReceiver(Receiver, Universe):
    """Decoded by the `sacn` library, whose own socket would listen on every interface."""

    def __init__(self):
        super().__init__()
        self.frames = []

    def take(self, data):
        self.messages.append(packet := DataPacket.make_data_packet(tuple(data)))
        if not packet.option_StreamTerminated:
            self.frames.append((self.times_s[-1], packet.dmxData))


class _OnLoopback(socket.socket):
    def bind(self, address):
        super().bind(("127.0.0.1", address[1]))


class ArtnetReceiver(Universe):
    """stupidArtnet's server, kept to loopback."""

    def __init__(self, universe=0):
        self.port, self.frames, self._universe = unused_udp_port(), [], universe

    def __enter__(self):
        sockets = SimpleNamespace(**vars(socket) | {"socket": _OnLoopback})
        with patch.dict(StupidArtnetServer.__init__.__globals__, socket=sockets):
            self._server = server = StupidArtnetServer(self.port)
            eventually(lambda: server.socket_server and server.socket_server.getsockname()[1])
        server.listeners = []  # Its class shares one list.
        server.register_listener(self._universe, callback_function=self._take)
        return self

    def _take(self, levels):
        self.frames.append((time.perf_counter(), levels))

    def __exit__(self, *_):
        self._server.close()
        with socket.socket(type=socket.SOCK_DGRAM) as waker:
            waker.sendto(b"", ("127.0.0.1", self.port))


@contextmanager
def jack_server(jackd):
    """A private JACK server with no sound card, which gives real MIDI ports.

    Only one runs at a time on this computer. A client joins through a socket that is named after the client and not the
    server, so two that have one name and join different servers at the same moment take each other's socket.
    """
    import fcntl

    import rtmidi

    name = f"downbow-{os.getpid()}"
    settings = {"JACK_DEFAULT_SERVER": name, "JACK_NO_AUDIO_RESERVATION": "1", "JACK_NO_START_SERVER": "1"}
    command = [jackd, "--no-realtime", "--sync", "--timeout", "2000", "-n", name, "-d", "dummy", "-p", "256"]

    def answers():
        try:
            probe = rtmidi.MidiOut(rtmidi.API_UNIX_JACK, "probe")
            probe.open_virtual_port("probe")
            probe.delete()
        except rtmidi.RtMidiError:
            return time.sleep(0.2)
        return True

    with Path(gettempdir(), f"downbow-jack-{os.getuid()}.lock").open("w") as lock, patch.dict(os.environ, settings):
        fcntl.flock(lock, fcntl.LOCK_EX)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                eventually(answers)
                yield
            finally:
                server.terminate()


class Synth:
    """A MIDI input on the JACK server. `heard` are (time, bytes)."""

    def __enter__(self):
        import rtmidi

        self.heard, self._port = [], rtmidi.MidiIn(rtmidi.API_UNIX_JACK, "Synth")
        self._port.open_virtual_port("in")
        self._port.set_callback(lambda got, _: self.heard.append((time.perf_counter(), tuple(got[0]))))
        return self

    def __exit__(self, *_):
        self._port.close_port()
        self._port.delete()

    def messages(self):
        return [message for _, message in self.heard]

    def wait_for(self, *message):
        eventually(lambda: message in self.messages())


def most_flashes_in_a_second(times_s, levels, step=0.1):
    """As WCAG 2 counts them: pairs of opposing changes of a tenth of full. `levels` run from 0 to 1."""
    changes_s, rising, extreme = [], False, 0.0
    for time_s, level in zip(times_s, levels, strict=True):
        if level > extreme if rising else level < extreme:
            extreme = level
        elif abs(level - extreme) >= step:
            changes_s.append(time_s)
            rising, extreme = not rising, level
    return max((sum(start_s <= x <= start_s + 1 for x in changes_s) for start_s in changes_s), default=0) / 2
