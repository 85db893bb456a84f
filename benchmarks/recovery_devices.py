"""The emulated devices of recovery.py, each with the ways in which it can be broken and mended."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from pythonosc.osc_message_builder import build_msg

from downbow.simulator import Passage, perform
from downbow.streams.session import write_take

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from emulated_myo import Armband, BlueZ, Dongle
from sensor_bench import StandInKinect, TwoComputers, driver_processes, unused_udp_port

OUTAGE_S = 2.0
LOOP_S = 4
now = time.monotonic


@dataclass
class Fault:
    name: str
    cause: Callable[[], object]
    mend: Callable[[], object] = lambda: None


@dataclass
class Device:
    """It starts absent, and the first fault's `mend` makes it present."""

    name: str
    table: str
    faults: list[Fault]
    steady_s: Callable[[], float | None] = lambda: None


class OscSensor:
    """An NGIMU that sends what an emulated armband would."""

    def __init__(self, armband, sender, port):
        self.running, self.garbled = True, False
        armband.connect()
        armband.subscribed = True
        armband.command(bytes([1, 3, 0, 1, 0]))
        self._thread = threading.Thread(target=self._send, args=(armband, sender, port), daemon=True)
        self._thread.start()

    def _send(self, armband, sender, port):
        while self.running:
            time.sleep(0.004)
            for packet in armband.packets():
                counts = np.frombuffer(packet, "<i2") * (np.nan if self.garbled else 1.0)
                row = [*counts[7:] / 16, *counts[4:7] / 2048, 0.0, 0.0, 0.0, 1013.0]
                sender.sendto(build_msg("/sensors", row).dgram, ("127.0.0.1", port))

    def close(self):
        self.running = False
        self._thread.join()


def switched(setter, *names):
    return [Fault(name, partial(setter, name), partial(setter, None)) for name in names]


class Devices:
    """An IMU and a depth camera for these two drivers. `daemon` is the process that reads them, once it runs."""

    def __init__(self, stack, material, drivers):
        self.stack, self.material, self.daemon = stack, material, None
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.environment = dict(os.environ)
        self.network = self.keep(TwoComputers()) if "lsl" in drivers else None
        self.devices = {"imu": self.imu(drivers[0]), "depth": self.depth(drivers[1])}

    def keep(self, thing):
        return self.stack.enter_context(closing(thing))

    def socket_on(self, computer):
        return self.keep(self.network.udp_socket(computer) if self.network else socket.socket(type=socket.SOCK_DGRAM))

    def driver_faults(self, sensor):
        def send(number):
            children = driver_processes(self.daemon.pid)
            (child,) = (child for child in children if sensor in child.cmdline())
            child.send_signal(number)
            # A stopped child would outlive a run that is interrupted.
            self.stack.callback(lambda: child.is_running() and child.kill())

        return [Fault("hung", partial(send, signal.SIGSTOP)), Fault("crashed", partial(send, signal.SIGSEGV))]

    def imu(self, driver):
        if driver == "session":
            return self.played("imu")
        rows = np.load(self.material / "imu.npy")
        armband = Armband(motion=lambda number: rows[number % len(rows)])
        armband_faults = partial(switched, partial(setattr, armband, "fault"))
        if driver in ("osc", "lsl"):
            port = unused_udp_port()
            sensor = self.keep(OscSensor(armband, self.socket_on(TwoComputers.STAGE), port))
            if driver == "lsl":
                return self.published("imu", ["osc", "preset=ngimu", f"port={port}"], armband_faults("frozen"))
            armband.fault = "stalled"
            garbled = Fault("NaN", *(partial(setattr, sensor, "garbled", on) for on in (True, False)))
            faults = [*armband_faults("stalled", "frozen", "held up"), garbled]
            return Device("osc", f'driver = "osc", preset = "ngimu", port = {port}', faults)
        faults = armband_faults("out of range", "stalled", "frozen", "held up") + self.driver_faults("imu")
        if driver == "myo":
            dongle = self.keep(Dongle(self.folder / "dongle", armband))
            dongle.close()
            faults.insert(0, Fault("unplugged", dongle.close, dongle.plug_in))
            return Device(driver, f'driver = "myo", port = "{dongle.port}"', faults, lambda: armband.steady_s)
        armband.fault = "out of range"
        self.environment["DBUS_SYSTEM_BUS_ADDRESS"] = self.keep(BlueZ(self.folder, armband)).address
        return Device(driver, 'driver = "myo-ble"', faults, lambda: armband.steady_s)

    def depth(self, driver):
        if driver == "session":
            return self.played("depth")
        kinect = StandInKinect(self.folder)
        kinect.set(pictures=str(self.material / "depth.npy"), fault=None if driver == "lsl" else "unplugged")
        self.environment |= kinect.environment
        kinect_faults = partial(switched, lambda fault: kinect.set(fault=fault))
        if driver == "lsl":
            return self.published("depth", ["kinect"], kinect_faults("frozen"))
        faults = kinect_faults("unplugged", "stalled", "frozen", "held up", "hung", "crashed")
        table = f'driver = "kinect", binding = "{driver}"'
        return Device(driver, table, faults, lambda: kinect.noted("steady")[-1][1])

    def published(self, sensor, source, source_faults):
        publishers, receiving_s = [], [0.0]

        def start():
            command = ["-m", "downbow.cli", "sensor", *source, "--name", f"stage-{sensor}"]
            publishers.append(
                self.network.start(TwoComputers.STAGE, *command, env=self.environment, stderr=subprocess.PIPE)
            )
            next(line for line in publishers[-1].stderr if b"receiving" in line)
            receiving_s[0] = now()

        def send(number):
            return lambda: publishers[-1].send_signal(number)

        faults = [
            Fault("publisher crashed", send(signal.SIGKILL), start),
            Fault("publisher hung", send(signal.SIGSTOP), send(signal.SIGCONT)),
            *source_faults,
            *self.driver_faults(sensor),
        ]
        return Device(f"lsl {sensor}", f'driver = "lsl", name = "stage-{sensor}"', faults, lambda: receiving_s[0])

    def played(self, sensor):
        path = self.folder / f"{sensor}.mcap"
        gap = Fault("gap in the file", lambda: None, lambda: path.exists() or path.symlink_to(self.material / "gaps"))
        return Device(f"session {sensor}", f'driver = "session", path = "{path}"', [gap])


def make_material(folder):
    take = perform([Passage("detache", LOOP_S + 2, strokes_per_s=2.0)]).take()
    loop = [sample for sample in take.inputs() if 2 <= sample.time_s < LOOP_S + 2]
    np.save(folder / "imu.npy", [(*s.accel_g, *s.gyro_dps) for s in loop if s.sensor == "imu"])
    np.save(folder / "depth.npy", [s.depth_mm for s in loop if s.sensor == "depth"])
    gaps_s = {"imu": (6, 16), "depth": (11, 16)}

    def with_gaps():
        for start_s in range(-2, 20, LOOP_S):
            for sample in loop:
                time_s = sample.time_s + start_s
                if not any(0 < time_s - gap_s < OUTAGE_S for gap_s in gaps_s[sample.sensor]):
                    yield replace(sample, time_s=time_s, arrival_s=sample.arrival_s + start_s)

    write_take(folder / "gaps", replace(take, labels=(), inputs=with_gaps))
