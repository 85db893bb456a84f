import numpy as np
import pytest

from downbow.streams.axes import forearm_first
from downbow.streams.imu_faults import imu_fault, is_moving

W = 2 * np.pi * np.arange(250) / 50 * 4 / 3
NOISE = np.random.default_rng(0).normal(size=(250, 6)) * np.repeat([0.005, 0.5], 3)
ACCEL = np.c_[0.2 * np.sin(W), 0.4 * np.sin(W), 1 + 0.1 * np.cos(2 * W)] + NOISE[:, :3]
GYRO = np.outer(np.cos(W), [30, 20, 90]) + NOISE[:, 3:]
ANGLES = np.outer(np.sin(W), [10.7, 2.4, 3.6])
YAW = np.radians(40 + 20 * np.sin(W))


@pytest.mark.parametrize("axis", "xyz")
def test_the_named_axis_comes_to_lie_along_the_forearm_without_mirroring(axis):
    turn = np.eye(3)[list(forearm_first(axis))]
    assert np.linalg.det(turn) == 1 and turn[0, "xyz".index(axis)] == 1


FAULTS = {
    "zeros": (ACCEL, 0 * GYRO, "dead-gyro", "reads 0"),
    "constant": (ACCEL, 0 * GYRO + 0.3, "dead-gyro", "does not change"),
    "noise": (ACCEL, NOISE[:, 3:], "dead-gyro", "only noise"),
    "gyro axis": (ACCEL, GYRO * [1, 1, 0], "dead-gyro", "one axis"),
    "accelerometer": (0 * ACCEL, GYRO, "dead-accel", "accelerometer is dead"),
    "accelerometer axis": (ACCEL * [1, 0, 1], GYRO, "dead-accel", "one axis"),
    "Euler": (ACCEL, ANGLES + np.array([180, 10, -20]), "not-a-gyro", "Euler"),
    "Euler at rest": (NOISE[:, :3], NOISE[:, 3:] + [180, 10, -20], "not-a-gyro", "Euler"),
    "Euler round 0": (ACCEL, ANGLES, "not-a-gyro", "Euler"),
    "Euler round north": (ACCEL, ANGLES % 360, "not-a-gyro", "Euler"),
    "Euler round south": (ACCEL, ANGLES % 360 - 180, "not-a-gyro", "Euler"),
    "Euler in radians": (ACCEL, np.radians(ANGLES + np.array([100, 10, -20])), "not-a-gyro", "Euler"),
    "magnetometer": (ACCEL, np.c_[40 * np.cos(YAW), 40 * np.sin(YAW), NOISE[:, 3] - 20], "not-a-gyro", "magnetometer"),
    "quaternion": (ACCEL, np.c_[np.cos(YAW / 2), ANGLES[:, 1:] / 115], "not-a-gyro", "quaternion"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_dead_or_misread_sensor_is_named(name):
    accel, gyro, cause, words = FAULTS[name]
    fault = imu_fault(np.c_[accel, gyro])
    assert fault.cause == cause and words in fault.text and fault.one_axis == ("axis" in name)


def test_a_sound_sensor_is_not_blamed_whether_still_biased_or_slow():
    still = NOISE + np.array([0, 0, 1, 0, 0, 0])
    tilt = np.radians(10) * np.arange(250) / 50
    slow_bow = NOISE + np.c_[np.sin(tilt), 0 * tilt, np.cos(tilt), np.tile([0, 10, 0], (250, 1))]
    bias, gated = np.repeat([0, 20], 3), np.repeat([1, 0], 3)
    for rows in (np.c_[ACCEL, GYRO], np.c_[ACCEL, GYRO] + bias, still, still + bias, still * gated, slow_bow, []):
        assert imu_fault(rows) is None
    assert is_moving(np.c_[ACCEL, GYRO]) and not is_moving(still)


def test_no_stretch_of_a_real_recording_is_blamed(shared_data):
    def read(path):
        return np.loadtxt(path, delimiter=",", skiprows=1)

    takes = [read(x)[:, 1:] for x in (*shared_data.glob("bowing/p*.csv"), *shared_data.glob("actions/a*.csv"))]
    takes += [read(x)[:, [9, 10, 11, 6, 7, 8]] for x in shared_data.glob("myo-logs/s10*.csv")]
    for gyro in shared_data.glob("myo-logs/*gyro*.csv"):
        takes.append(np.c_[read(gyro.with_name(gyro.name.replace("gyro", "accelerometer")))[:, 1:], read(gyro)[:, 1:]])
    assert len(takes) == 683
    for take in takes:
        stretches = [take[start : start + n] for n in (100, 250) for start in range(0, len(take) - n, 50)]
        assert not any(map(imu_fault, (take, *stretches)))
