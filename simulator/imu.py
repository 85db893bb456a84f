"""What an armband reads from a motion, and when its samples arrive."""

from dataclasses import dataclass

import numpy as np

from . import pose
from .arm import FOREARM_M, UPPER_ARM_M
from .bowing import HAND_M
from .curves import RATE_HZ, Array, Rng, acceleration_of, rate_of, resonate, wander
from .geometry import UP, apply, dot, turn, unit
from .player import Band, Player

G_MPS2 = 9.81
# A Myo's steps and ranges.
ACCEL_STEP_G, ACCEL_RANGE_G = 1.0 / 2048.0, 16.0
GYRO_STEP_DPS, GYRO_RANGE_DPS = 1.0 / 16.0, 2000.0
SKIN_M = 0.04  # from the forearm's axis to the sensor
RADIO_DELAY_S = 0.004
# Turns the band about the forearm so that z is up, on average, while playing.
USUAL_ROLL = 0.75


@dataclass(frozen=True)
class ImuReadings:
    """(n,) times and (n, 3) readings."""

    time_s: Array
    arrival_s: Array
    accel_g: Array
    gyro_dps: Array


def _mounting(band: Band) -> Array:
    """From the sensor's axes to the forearm's."""
    tilt = turn(1, np.radians(band.tilt_deg[0])) @ turn(2, np.radians(band.tilt_deg[1]) + np.pi * band.reversed)
    return turn(0, np.radians(band.roll_deg)) @ tilt


def _limb(motion: Array, player: Player) -> tuple[Array, Array, Array]:
    """In the axes of the limb: its acceleration in g, the direction of up, and its spin in degrees a second."""
    band = player.band
    pelvis_m, trunk = pose.trunk(motion, player)
    shoulder_m, upper, fore, hinge = pose.right_arm(motion, player, pelvis_m, trunk)
    # The skin by the elbow takes part in less of the pronation than the wrist does.
    roll = (USUAL_ROLL + (0.2 + 0.8 * band.along) * (motion[:, pose.PRONATE] - 0.8))[:, None]
    z = np.cos(roll) * hinge + np.sin(roll) * np.cross(hinge, fore)
    x = -fore
    place_m = shoulder_m + player.scale * (UPPER_ARM_M * upper + band.along * FOREARM_M * fore)
    if band.on_hand:
        # The hand points between the forearm's line and the frog, and rolls a little with the stick.
        share = band.on_hand * motion[:, pose.VIOLIN_UP, None]
        x = -unit((1.0 - share) * fore + share * apply(trunk, motion[:, pose.GRIP]) / (player.scale * HAND_M))
        stick = apply(trunk, motion[:, pose.STICK])
        z -= share * dot(z, stick) * stick
        z = unit(z - dot(z, x) * x)
        place_m -= 0.8 * player.scale * HAND_M * x
    y = np.cross(z, x)
    side = np.radians(band.roll_deg)
    place_m += SKIN_M * player.girth * (np.cos(side) * z - np.sin(side) * y)
    axes = np.stack([x, y, z], 1)
    spin = np.hstack([dot(rate_of(y), z), dot(rate_of(z), x), dot(rate_of(x), y)])
    return np.einsum("nij,nj->ni", axes, acceleration_of(place_m) / G_MPS2), axes @ UP, np.degrees(spin)


def read(motion: Array, player: Player, start_s: float, rng: Rng) -> ImuReadings:
    band = player.band
    accel_g, up, gyro_dps = _limb(motion, player)

    jolts = motion[:, pose.JOLT, None] * (rng.normal(0.0, 0.6, 3) + 0.5 * wander(rng, len(motion), 0.3, 3))
    accel_g += 2.0 * resonate(jolts, rng.uniform(12.0, 22.0), 0.25)
    flesh_g = resonate(2.0 * np.tanh(accel_g / 2.0), band.wobble_hz, band.wobble_damping)
    wobble_deg = flesh_g @ np.array(band.wobble_deg_per_g).T
    gyro_dps += rate_of(wobble_deg)
    accel_g += 0.25 * (flesh_g - 2.0 * np.tanh(accel_g / 2.0)) + band.gravity * up

    every = round(RATE_HZ / band.rate_hz)
    mounting = _mounting(band)
    accel_g, gyro_dps = accel_g[:-1:every] @ mounting, gyro_dps[:-1:every] @ mounting
    count = len(accel_g)
    # String vibration is far above half the sample rate, so it folds down to what looks like noise.
    resonant = np.clip(wander(rng, len(motion), 1.5)[:-1:every] - 0.2, 0.0, 1.0)
    buzz_g = band.buzz_g * resonant * motion[:-1:every, pose.SOUNDING, None] * rng.uniform(0.6, 1.6, 3)
    rattle_g = rng.uniform(0.0, 0.04) * np.tanh(np.linalg.norm(gyro_dps, axis=1, keepdims=True) / 100.0)
    accel_g += band.accel_bias_g + (band.accel_noise_g + buzz_g + rattle_g) * rng.standard_normal((count, 3))
    gyro_dps += band.gyro_bias_dps + (band.gyro_noise_dps + 60.0 * rattle_g + 8.0 * buzz_g) * rng.standard_normal(
        (count, 3)
    )

    time_s = start_s + np.arange(count) / band.rate_hz
    frozen = _freezes(count, band, rng)
    return ImuReadings(
        time_s,
        _arrivals(time_s, band, rng),
        _digitise(accel_g, ACCEL_STEP_G, ACCEL_RANGE_G)[_held(frozen, band, rng)],
        _digitise(gyro_dps, GYRO_STEP_DPS, GYRO_RANGE_DPS)[_held(frozen, band, rng)],
    )


def _digitise(values: Array, step: float, limit: float) -> Array:
    return np.clip(np.round(values / step) * step, -limit, limit)


def _freezes(count: int, band: Band, rng: Rng) -> np.ndarray:
    frozen = np.zeros(count, dtype=bool)
    for start in np.flatnonzero(rng.random(count) < band.freezes_per_min / 60.0 / band.rate_hz):
        frozen[start : start + round(band.rate_hz * 0.06 * 8.0 ** rng.random())] = True
    return frozen


def _held(frozen: np.ndarray, band: Band, rng: Rng) -> np.ndarray:
    """Which sample each one shows. Software that polls a radio repeats the last reading when the next is late."""
    fresh = ~frozen & (rng.random(len(frozen)) >= band.repeat_share)
    return np.maximum.accumulate(np.where(fresh, np.arange(len(frozen)), 0))


def _arrivals(time_s: Array, band: Band, rng: Rng) -> Array:
    """A packet that has to be sent again holds up those behind it."""
    retries_s = rng.uniform(5.0, 12.0, len(time_s)) * band.jitter_s * (rng.random(len(time_s)) < 0.005)
    return np.maximum.accumulate(time_s + RADIO_DELAY_S + rng.exponential(band.jitter_s, len(time_s)) + retries_s)
