import logging
from types import SimpleNamespace

import pytest

from downbow.daemon.config.outputs import MidiDeviceConfig
from downbow.daemon.outputs import midi_port
from downbow.daemon.outputs.midi_port import MidiPort

rtmidi = pytest.importorskip("rtmidi")


class System:
    """A MIDI system and a clock, with a port that is kept open on them."""

    def __init__(self, monkeypatch):
        self.up, self.ports, self.now_s, self.attempts_s, self.opened_s = True, [], 0.0, [], []
        monkeypatch.setattr(rtmidi, "MidiIn", self._client)
        monkeypatch.setattr(midi_port, "time", SimpleNamespace(monotonic=lambda: self.now_s))
        self._port = MidiPort("pedal", MidiDeviceConfig(device="Foot"), "MidiIn")

    def _client(self, *_):
        self.attempts_s.append(self.now_s)
        if not self.up:
            raise rtmidi.SystemError("no server")
        return SimpleNamespace(get_ports=lambda: self.ports, open_port=lambda *_: None)

    def run(self, seconds):
        for _ in range(round(seconds / 0.25)):
            self._port.keep_open(lambda: self.opened_s.append(self.now_s))
            self.now_s += 0.25


@pytest.fixture
def system(monkeypatch):
    return System(monkeypatch)


def test_one_failure_of_the_system_costs_a_second_and_does_not_hide_the_next_cause(system, caplog):
    caplog.set_level(logging.WARNING)
    system.up = False
    system.run(0.5)
    system.up = True
    system.run(3)
    assert "no server" in caplog.messages[0] and "No MIDI port is called" in caplog.messages[1]
    assert len(caplog.messages) == 2
    system.ports = ["Foot:out"]
    system.run(1)
    assert system.opened_s == [4.0]


def test_a_computer_without_midi_is_asked_less_and_less_often(system):
    system.up = False
    system.run(40)
    assert system.attempts_s == [0, 1, 3, 7, 15, 25, 35]


def test_a_device_that_is_unplugged_for_a_moment_is_connected_again(system):
    for ports, seconds in ((["Foot:out"], 1.25), ([], 0.5), (["Foot:out"], 1)):
        system.ports = ports
        system.run(seconds)
    assert system.opened_s == [0.0, 2.25]
