"""The stage and the camera's place in it. The player stands at the origin and faces forwards."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np

from ..streams.samples import Vector
from .camera import NEAREST_M, CameraView, Picture
from .curves import seeded
from .geometry import UP, turn, unit
from .microphone import Microphone
from .player import Player


@dataclass(frozen=True)
class Box:
    centre_m: Vector
    size_m: Vector
    yaw_deg: float = 0.0
    pitch_deg: float = 0.0
    dark: bool = False  # black cloth and lacquer return little light


@dataclass(frozen=True)
class Room:
    """The defaults are an empty hall with the camera straight ahead."""

    camera_distance_m: float = 2.4
    camera_height_m: float = 1.3
    camera_yaw_deg: float = 0.0  # positive is round to the player's right
    camera_roll_deg: float = 0.0
    aim_m: tuple[float, float] = (0.0, 1.1)  # to the right of the player in the picture, and above the floor
    back_wall_m: float = 2.0
    side_walls_m: tuple[float, float] = (3.5, 3.5)
    ceiling_m: float = 4.0
    furniture: tuple[Box, ...] = ()
    noise: float = 1.0  # relative to a Kinect V2
    lag_s: float = 0.0  # depth frames show the scene this long before their time stamps
    background: bool = True  # False leaves only the player, as in data sets with the background removed
    microphone: Microphone = field(default_factory=Microphone)

    @staticmethod
    def random(seed: int) -> "Room":
        rng = seeded(seed, 2)
        back_wall_m = rng.uniform(0.7, 4.5)
        furniture: list[Box] = []
        if rng.random() < 0.7:
            x, y, top = rng.uniform(-0.75, -0.2), rng.uniform(0.7, 1.0), rng.uniform(0.8, 1.15)
            furniture += [
                Box((x, y, top), (0.48, 0.02, 0.32), rng.uniform(0.0, 40.0), -20.0, dark=rng.random() < 0.4),
                Box((x, y, 0.5 * top), (0.025, 0.025, top)),
            ]
        for _ in range(rng.integers(1, 7)):
            width, depth, height = rng.uniform((0.2, 0.2, 0.3), (1.2, 0.7, 1.9)).tolist()
            # Clear of the player and of the camera's view of them.
            x, y = rng.uniform(-3.0, 3.0), -rng.uniform(0.3, back_wall_m)
            if np.hypot(x, y) > 0.75 + 0.5 * np.hypot(width, depth):
                yaw_deg = rng.uniform(0.0, 180.0)
                furniture.append(Box((x, y, 0.5 * height), (width, depth, height), yaw_deg, dark=rng.random() < 0.2))
        return Room(
            camera_distance_m=rng.uniform(1.6, 3.4),
            camera_height_m=rng.uniform(0.8, 1.9),
            camera_yaw_deg=rng.uniform(-35.0, 50.0),
            camera_roll_deg=rng.normal(0.0, 1.5),
            aim_m=(rng.uniform(-0.35, 0.35), rng.uniform(0.95, 1.35)),
            back_wall_m=back_wall_m,
            side_walls_m=(rng.uniform(2.7, 6.0), rng.uniform(2.9, 6.0)),
            ceiling_m=rng.uniform(2.6, 6.0),
            furniture=tuple(furniture),
            noise=rng.uniform(0.7, 2.0),
            microphone=Microphone.random(seed),
        )

    def camera(self, shape: tuple[int, int]) -> CameraView:
        swing = turn(2, -np.radians(self.camera_yaw_deg))
        place_m = swing @ np.array([0.0, self.camera_distance_m, self.camera_height_m])
        sight = unit(swing @ np.array([-self.aim_m[0], 0.0, self.aim_m[1]]) - place_m)
        right = unit(np.cross(sight, UP))
        axes = turn(2, np.radians(self.camera_roll_deg)) @ np.stack([right, np.cross(sight, right), sight])
        return CameraView(place_m, axes, shape)


def draw_room(room: Room, player: Player, camera: CameraView) -> tuple[Picture, np.ndarray]:
    """The depth of all that stands still (infinite where there is nothing), and where it is dark."""
    dark = np.zeros(camera.shape, dtype=bool)
    if not room.background:
        return np.full(camera.shape, np.inf, dtype=np.float32), dark
    rays = camera.rays()
    low, high = (-room.side_walls_m[0], -room.back_wall_m, 0.0), (room.side_walls_m[1], 50.0, room.ceiling_m)
    picture = _crossings(rays, np.subtract(low, camera.place_m), np.subtract(high, camera.place_m))[1]
    seat_m = 0.42 * player.scale
    chair = (Box((0.0, 0.05, seat_m), (0.44, 0.42, 0.05)), Box((0.0, -0.2, seat_m), (0.42, 0.04, 2.0 * seat_m)))
    for box in room.furniture + chair * player.on_chair:
        rotation = turn(2, np.radians(box.yaw_deg)) @ turn(0, np.radians(box.pitch_deg))
        half_m = 0.5 * np.array(box.size_m)
        corners = camera.project(box.centre_m + (half_m * list(product((-1, 1), repeat=3))) @ rotation.T)
        left, top, right, bottom = camera.window(corners[:, :2].min(0), corners[:, :2].max(0))
        window = np.s_[top:bottom, left:right]
        centre_m = (box.centre_m - camera.place_m) @ rotation
        local = np.einsum("ji,jhw->ihw", rotation.astype(np.float32), rays[:, top:bottom, left:right])
        near, far = _crossings(local, centre_m - half_m, centre_m + half_m)
        hit = (near < far) & (near > NEAREST_M) & (near < picture[window])
        picture[window][hit], dark[window][hit] = near[hit], box.dark
    return picture, dark


def _crossings(rays: Picture, low_m: np.ndarray, high_m: np.ndarray) -> tuple[Picture, Picture]:
    """The depths at which rays from the origin enter and leave a box that is square to their axes."""
    with np.errstate(divide="ignore", invalid="ignore"):
        a, b = (bound.astype(np.float32)[:, None, None] / rays for bound in (low_m, high_m))
    return np.fmin(a, b).max(0), np.fmax(a, b).min(0)
