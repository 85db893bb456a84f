"""Supervised sensors to test on, a stand-in Kinect's controls, and two computers on a private network."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil

from downbow.drivers.inbox import Inbox
from downbow.drivers.supervisor import Supervisor
from downbow.streams.samples import DepthFrame, ImuSample
from downbow.streams.session import write_take
from downbow.streams.takes import Take


def eventually(condition, timeout_s=30):
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, f"still false after {timeout_s} s"
        time.sleep(0.01)
    return result


def unused_udp_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def bundle(*elements):
    """Dated far in the future, which must delay nothing."""
    return b"#bundle\0" + b"\xff" * 8 + b"".join(len(element).to_bytes(4, "big") + element for element in elements)


def counting_picture(count):
    return (count + np.arange(424 * 512).reshape(424, 512) % 4001).astype(np.uint16)


def write_counting_session(path, seconds):
    """The gyro's x and the first pixel count the samples and the frames."""
    inputs = [ImuSample("violin", n / 50, n / 50, (0, 0.5, 1), (n, 0, 0)) for n in range(round(seconds * 50))]
    inputs += [DepthFrame("violin", n / 30, n / 30, counting_picture(n)) for n in range(round(seconds * 30))]
    inputs.sort(key=lambda sample: sample.arrival_s)
    write_take(path, Take(path.stem, "ada", "violin", frozenset({"imu", "depth"}), (), lambda: iter(inputs)))
    return path


def driver_processes(parent=None):
    found = []
    for child in psutil.Process(parent).children(recursive=True):
        try:
            found += [child] * ("downbow.drivers.child" in child.cmdline())
        except psutil.Error:
            continue
    return found


class Running(Supervisor):
    def __init__(self, driver, sensor=None, part="violin"):
        self.inbox, self.skipped_s = Inbox(), 0.0
        super().__init__(
            part, sensor or driver.sensors[0], driver, lambda: time.monotonic() + self.skipped_s, self.inbox
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.join(10)

    def take(self, count):
        samples = []
        while len(samples) < count:
            samples.append(self.inbox.get(30))
            assert samples[-1], self.status()
        return samples

    def drain(self):
        return list(iter(lambda: self.inbox.get(0), None))

    def becomes(self, state, saying=""):
        try:
            return eventually(lambda: (now := self.status()).state == state and saying in now.detail and now)
        except AssertionError:
            raise AssertionError(self.status()) from None


class StandInKinect:
    def __init__(self, folder):
        self._control, self._settings = folder / "kinect.json", {}
        path = [str(Path(__file__).with_name("kinect_stand_ins")), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.environment = {"STAND_IN_KINECT": str(self._control), "PYTHONPATH": os.pathsep.join(path)}
        self._control.with_suffix(".log").touch()
        self.set()

    def set(self, **settings):
        self._settings |= {**settings, "since_s": time.monotonic()}
        self._control.with_suffix(".new").write_text(json.dumps(self._settings))
        self._control.with_suffix(".new").replace(self._control)

    def noted(self, what):
        """The process and the time of each "look", "open", "steady" or "close"."""
        lines = [line.split() for line in self._control.with_suffix(".log").read_text().splitlines()]
        return [(int(pid), float(time_s)) for name, pid, time_s in lines if name == what]


class TwoComputers:
    """Two network namespaces joined by one cable and to nothing else. The stage's clock is an hour ahead."""

    STAGE, LAPTOP = "10.77.0.1", "10.77.0.2"

    @staticmethod
    def possible():
        trial = (
            "unshare -rn ip link add name near type veth peer name far && nsenter --version && "
            "test $(unshare -rT --boottime 99999999 cut -d. -f1 /proc/uptime) -gt 99999999"
        )
        return subprocess.run(trial, shell=True, capture_output=True).returncode == 0

    def __init__(self):
        self._holders, self._started = {}, []
        self._hold(self.LAPTOP, ["unshare", "-rn"])
        self._hold(self.STAGE, [*self.on(self.LAPTOP), "unshare", "-n"])
        self._ip(self.LAPTOP, f"link add cable type veth peer name cable netns {self._holders[self.STAGE].pid}")
        for computer in self._holders:
            self._ip(
                computer, "link set lo up", f"address add {computer}/24 broadcast + dev cable", "link set cable up"
            )
            self._ip(computer, "route add default dev cable")

    def _hold(self, computer, prefix):
        holder = subprocess.Popen([*prefix, "sh", "-c", "echo; read _"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert holder.stdout.readline()
        self._holders[computer] = holder

    def _ip(self, computer, *commands):
        subprocess.run([*self.on(computer), "ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)

    def on(self, computer):
        """What goes before a command to run it there."""
        enter = ["nsenter", "-t", str(self._holders[computer].pid), "-U", "--preserve-credentials", "-n"]
        return [*enter, "unshare", "-T", "--monotonic", "3600"] if computer == self.STAGE else enter

    def start(self, computer, *python_arguments, **options):
        self._started.append(subprocess.Popen([*self.on(computer), sys.executable, *python_arguments], **options))
        return self._started[-1]

    def cable(self, connected):
        self._ip(
            self.STAGE,
            *(["link set cable up", "route add default dev cable"] if connected else ["link set cable down"]),
        )

    def udp_socket(self, computer):
        """A socket on that computer, for this process to use."""
        here, there = socket.socketpair()
        code = (
            "import socket as s; u = s.socket(type=s.SOCK_DGRAM); s.send_fds(s.socket(fileno=0), [b'.'], [u.fileno()])"
        )
        with here, there:
            self.start(computer, "-c", code, stdin=there).wait()
            return socket.socket(fileno=socket.recv_fds(here, 1, 1)[1][0])

    def close(self):
        for process in [*self._started, *self._holders.values()]:
            process.kill()
            with process:
                pass
