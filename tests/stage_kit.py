"""The daemon as a user runs it, with a sensor that plays to it and a rig that listens, all on loopback."""

import itertools
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from functools import cache

from pythonosc.osc_message import OscMessage
from sensor_bench import eventually, unused_udp_port
from typer.testing import CliRunner

from downbow.cli.main import app
from downbow.daemon.outputs.osc import datagram
from downbow.simulator import Passage, perform
from downbow.simulator.programmes import DEMO_PLAYER, DEMO_ROOM
from downbow.streams.signals import Message

DOWNBOW = [sys.executable, "-m", "downbow.cli"]


def downbow(*arguments, exit_code=0):
    """A command's output, run in this process. A `DownbowError` comes through."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.stdout


@cache
def detache(seconds=6.0):
    return perform([Passage("bow_set", 0.5), Passage("detache", seconds - 0.5, 2.6, 0.7)], DEMO_PLAYER, DEMO_ROOM)


def packet(address, *args):
    return datagram(Message(0.0, address, args))


def ngimu_packet(sample):
    return packet("/sensors", *sample.gyro_dps, *sample.accel_g, 0, 0, 0, 1013)


def send(port, data):
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(data, ("127.0.0.1", port))


class Background:
    """A thread that lasts as long as a `with` block."""

    def __enter__(self):
        self.stopping = threading.Event()
        self._thread = threading.Thread(target=self.run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._thread.join()


class Receiver(Background):
    def __init__(self, port=0):
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        self._socket.bind(("127.0.0.1", port))
        self._socket.settimeout(0.05)
        self.port = self._socket.getsockname()[1]
        self.packets, self.times_s, self.messages = [], [], []

    def run(self):
        with self._socket:
            while True:
                try:
                    data = self._socket.recv(65535)
                except TimeoutError:
                    if self.stopping.is_set():
                        return
                    continue
                self.times_s.append(time.perf_counter())
                self.packets.append(data)
                self.take(data)

    def take(self, data):
        message = OscMessage(data)
        self.messages.append((message.address, message.params))

    def values(self, address, since=0):
        return [args[0] for at, args in self.messages[since:] if at == address]

    def wait_for(self, address, *value, since=None):
        """Waits for a message with this first argument, if one is given."""
        return eventually(lambda: [got for got in self.values(address, since or 0) if not value or got == value[0]])

    def next(self, address, *value):
        return self.wait_for(address, *value, since=len(self.messages))


class Armband(Background):
    """An NGIMU on an arm that plays détaché."""

    def __init__(self, port):
        self._port, self._packets = port, [ngimu_packet(sample) for sample in detache(60.0).imu_samples()]
        self.sent_s = []

    def run(self):
        start_s = time.perf_counter()
        for count, data in enumerate(itertools.cycle(self._packets)):
            if self.stopping.wait(max(0.0, start_s + count / 50 - time.perf_counter())):
                return
            self.sent_s.append(time.perf_counter())
            send(self._port, data)


def write_show(folder, output_port, part="", more=""):
    """Returns the file, the IMU's port and the control port."""
    imu = control = unused_udp_port()
    while control == imu:
        control = unused_udp_port()
    (folder / "show.toml").write_text(
        f'[parts.violin]\nimu = {{ driver = "osc", port = {imu}, preset = "ngimu" }}\n{part}\n'
        f"[outputs.rig]\nport = {output_port}\n[control]\nport = {control}\n{more}\n"
    )
    return folder / "show.toml", imu, control


class Daemon:
    """`downbow run` with no terminal."""

    def __init__(self, folder, output_port, part="", more="", **environment):
        self.show, self.imu_port, self.control_port = write_show(folder, output_port, part, more)
        self._log, self._environment = (
            folder / "daemon.log",
            os.environ | {"STATE_DIRECTORY": str(folder / "state")} | environment,
        )

    def __enter__(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*DOWNBOW, "run", self.show], stdin=subprocess.DEVNULL, stderr=log, env=self._environment
            )
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        assert "Traceback" not in self.log(), self.log()

    def log(self):
        return self._log.read_text()

    def control(self, name, *args):
        send(self.control_port, packet(f"/downbow/{name}", *args))

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(30)

    def recordings(self):
        return sorted(self.show.parent.glob("sessions/*.mcap"))
