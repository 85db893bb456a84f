"""Runs the fast path by itself, without the networks' hint unless a test gives one."""

import math

import numpy as np
from bow_scoring import Sent

from downbow.recognition.calibration import Calibration
from downbow.recognition.strings.bow.follower import BowFollower
from downbow.recognition.strings.depth import DepthFeed
from downbow.simulator import Band, Passage, Player, perform
from downbow.streams.samples import ImuSample

UNCALIBRATED = Calibration()


def phrase(name="detache", strokes_per_s=2.5, dynamics=0.7, seconds=6.0, seed=0, **band):
    """Starts with a down bow at 1.5 s, from a set bow."""
    script = [Passage("bow_set", 1.5), Passage(name, seconds, strokes_per_s, dynamics)]
    return perform(script, Player(band=Band(**band)), seed=seed)


def rows_of(performance):
    return np.column_stack([performance.imu.time_s, performance.imu.accel_g, performance.imu.gyro_dps])


def samples_of(rows):
    return [ImuSample("violin", t, t, tuple(rest[:3]), tuple(rest[3:])) for t, *rest in rows.tolist()]


def messages(inputs, calibration=UNCALIBRATED, playing_from_s=math.inf, follower=None):
    """(time, name, value) for each. The IMU counts as alive once it has been heard."""
    follower, camera = follower or BowFollower(calibration), DepthFeed(calibration, "live")
    sent, imu_alive = [], False
    for item in inputs:
        playing = item.time_s >= playing_from_s
        if isinstance(item, ImuSample):
            imu_alive, fresh = True, follower.imu(item, playing)
        else:
            fresh = follower.depth(camera.see(item)[1], item.time_s, playing, imu_alive)
        sent += [(item.time_s, signal.name, value) for signal, value in fresh]
    return sent


def changes(*arguments, **options):
    return [Sent(t, name == "down") for t, name, _ in messages(*arguments, **options) if name in ("down", "up")]
