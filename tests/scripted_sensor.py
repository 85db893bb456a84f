"""A supervised driver that follows a script, on a clock that it moves itself."""

import threading

import numpy as np

from downbow.drivers.driver import Driver, Imu
from downbow.drivers.inbox import Inbox
from downbow.drivers.supervisor import Supervisor


class Stage(threading.Event):
    """Runs one script for each opening of the device. As the supervisor's stop signal, it turns waits into time."""

    def __init__(self, *scripts, sensor="imu", **traits):
        super().__init__()
        self.now_s, self.opened_s, self.states, self.inbox = 0.0, [], [], Inbox()
        waiting = list(scripts)

        def readings(_, sensor):
            self.opened_s.append(self.now_s)
            if not waiting:
                self.set()
                return
            for step in waiting.pop(0):
                if isinstance(step, Exception):
                    raise step
                self.now_s += step[0]
                yield step[1]
                if not self.states or self.states[-1][0] != self.supervisor.status().state:
                    self.states.append((self.supervisor.status().state, self.now_s))

        driver = type("Scripted", (Driver,), {"readings": readings, "__module__": __name__, **traits})()
        self.supervisor = Supervisor("violin", sensor, driver, lambda: self.now_s, self.inbox)
        self.supervisor._stopping = self
        self.supervisor.start()
        self.supervisor.join(30)
        self.samples = list(iter(lambda: self.inbox.get(0), None))

    def wait(self, timeout):
        self.now_s += timeout
        return self.is_set()


def arm(seconds, gyro=lambda turn, angles: turn, vigour=1.0, rate_hz=50):
    """Steps of a bow arm. `gyro` chooses what is sent in the gyro's place."""
    w = 2 * np.pi * np.arange(round(seconds * rate_hz)) / rate_hz * 4 / 3
    noise = np.random.default_rng(0).normal(size=(len(w), 6))
    accel = vigour * np.c_[0.2 * np.sin(w), 0.4 * np.sin(w), 0.1 * np.cos(2 * w)] + 0.005 * noise[:, :3] + [0, 0, 1]
    turn = vigour * np.outer(np.cos(w), [30, 20, 90]) + 0.5 * noise[:, 3:]
    sent = gyro(turn, np.outer(np.sin(w), [10.7, 2.4, 3.6]) + np.array([180, 10, -20]))
    return [(1 / rate_hz, Imu(tuple(a), tuple(g))) for a, g in zip(accel.tolist(), sent.tolist(), strict=True)]
