"""The units that inertial sensors use, as factors to g and to °/s."""

import math

ACCEL_UNITS = {"g": 1.0, "m/s2": 1 / 9.80665, "mg": 0.001}
GYRO_UNITS = {"deg/s": 1.0, "rad/s": math.degrees(1), "kdeg/s": 1000.0}
