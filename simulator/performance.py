"""A script, performed: one motion, what the sensors make of it, and the truth."""

import heapq
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..streams.errors import DownbowError
from ..streams.samples import (
    AUDIO_RATE_HZ,
    DEPTH_RATE_HZ,
    DEPTH_SHAPE,
    AudioBlock,
    DepthFrame,
    ImuSample,
    Input,
    Sample,
    Sensor,
)
from ..streams.takes import Label, Take
from . import depth, imu, landmarks, pose, sound
from .curves import RATE_HZ, Array, Rng, seeded
from .imu import ImuReadings
from .motion import add_unsteadiness, move
from .notes import Note, compose
from .player import Player
from .room import Room
from .script import LONGEST_S, TUNING, Passage
from .strokes import BowChange

SENSORS: tuple[Sensor, ...] = ("imu", "depth")  # unless others are asked for
AUDIO_BLOCK, AUDIO_DELAY_S = 160, 0.003
HALF_DEPTH_SHAPE = (DEPTH_SHAPE[0] // 2, DEPTH_SHAPE[1] // 2)
DEPTH_DELAY_S = (0.015, 0.03)


@dataclass(frozen=True, eq=False)
class Performance:
    script: tuple[Passage, ...]
    player: Player
    room: Room
    seed: int
    start_s: float
    labels: tuple[Label, ...]  # one for each passage
    bow_changes: tuple[BowChange, ...]
    motion: Array = field(repr=False)

    @property
    def end_s(self) -> float:
        return self.labels[-1].end_s

    def bow_speed_mps(self, time_s: ArrayLike) -> Array:
        """The true speed of the bow over the string, positive in a down bow."""
        grid_s = self.start_s + np.arange(len(self.motion)) / RATE_HZ
        return np.interp(np.asarray(time_s, dtype=np.float64), grid_s, self.motion[:, pose.BOW_SPEED])

    @cached_property
    def imu(self) -> ImuReadings:
        return imu.read(self.motion, self.player, self.start_s, _rng(self.seed, self.player, 4))

    def imu_samples(self, part: str = "violin") -> Iterator[ImuSample]:
        read = self.imu
        for time_s, arrival_s, accel, gyro in zip(
            read.time_s, read.arrival_s, read.accel_g, read.gyro_dps, strict=True
        ):
            yield ImuSample(part, float(time_s), float(arrival_s), tuple(accel.tolist()), tuple(gyro.tolist()))

    def depth_frames(self, shape: tuple[int, int] = DEPTH_SHAPE, part: str = "violin") -> Iterator[DepthFrame]:
        """Rendered as they are asked for, and the same on each call."""
        rng = _rng(self.seed, self.player, 5)
        seconds = (len(self.motion) - 1) / RATE_HZ
        times_s = np.arange(np.ceil(seconds * DEPTH_RATE_HZ - 1e-6)) / DEPTH_RATE_HZ
        delays_s = rng.uniform(*DEPTH_DELAY_S, len(times_s))
        pictures = depth.frames(self.motion, times_s - self.room.lag_s, self.player, self.room, shape, rng)
        for time_s, delay_s, picture in zip((self.start_s + times_s).tolist(), delays_s, pictures, strict=True):
            yield DepthFrame(part, time_s, time_s + float(delay_s), picture)

    @cached_property
    def _sounded(self) -> list[Note]:
        rng = _rng(self.seed, self.player, 11)
        return compose(self.script, self.bow_changes, self.motion, self.start_s, self.player, rng)

    @property
    def notes(self) -> tuple[Note, ...]:
        """The music's notes, in order: one for each stroke, slurred change of pitch and pluck."""
        return tuple(note for note in self._sounded if note.activity != TUNING)

    def pitch(self, time_s: ArrayLike) -> Array:
        """The MIDI pitch of the note being played, with its vibrato, or NaN where there is none."""
        times_s = np.asarray(time_s, dtype=np.float64)
        pitch = np.full(times_s.shape, np.nan)
        for note in self.notes:
            inside = (times_s >= note.time_s) & (times_s < note.end_s)
            pitch[inside] = note.pitch_after(times_s[inside] - note.time_s)
        return pitch

    @cached_property
    def pcm(self) -> NDArray[np.int16]:
        """What the room's microphone hears, from `start_s` on."""
        rng = _rng(self.seed, self.player, 12)
        on_stage = sound.play(self._sounded, self.motion, self.start_s, self.player, rng)
        on_stage += sound.of_resting(self.script, self.motion, rng)
        return self.room.microphone.record(on_stage, rng)

    def audio_blocks(self, part: str = "violin") -> Iterator[AudioBlock]:
        for index, block in enumerate(self.pcm.reshape(-1, AUDIO_BLOCK), 1):
            time_s = self.start_s + index * AUDIO_BLOCK / AUDIO_RATE_HZ
            yield AudioBlock(part, time_s, time_s + AUDIO_DELAY_S, block)

    def take(
        self,
        sensors: Collection[Sensor] = SENSORS,
        depth_shape: tuple[int, int] = DEPTH_SHAPE,
        part: str = "violin",
        name: str | None = None,
    ) -> Take:
        streams: dict[Sensor, Callable[[], Iterator[Sample]]] = {
            "imu": lambda: self.imu_samples(part),
            "depth": lambda: self.depth_frames(depth_shape, part),
            "camera": lambda: landmarks.frames(
                self.motion, self.player, self.room, self.start_s, part, _rng(self.seed, self.player, 20)
            ),
            "audio": lambda: self.audio_blocks(part),
        }
        chosen = frozenset(sensors)
        if not chosen or not chosen <= streams.keys():
            raise DownbowError(f"The simulator cannot give the sensors {sensors!r}. List any of {', '.join(streams)}.")

        def inputs() -> Iterator[Input]:
            opened = (stream() for sensor, stream in streams.items() if sensor in chosen)
            return iter(heapq.merge(*opened, key=lambda item: item.arrival_s))

        name = name or f"{self.player.name}-take-{self.seed}"
        return Take(
            name, self.player.name, part, chosen, self.labels, inputs, simulated=True, instrument=self.player.instrument
        )


def _rng(seed: int, player: Player, stream: int) -> Rng:
    """Two players given the same seed still play differently."""
    return seeded(seed, stream, *player.name.encode())


def perform(
    script: Sequence[Passage],
    player: Player | None = None,
    room: Room | None = None,
    seed: int = 0,
    after: Performance | None = None,
) -> Performance:
    """With `after`, this carries on from the time and posture at which that performance ended."""
    if not script or sum(passage.seconds for passage in script) > LONGEST_S:
        raise DownbowError(
            f"A script needs at least one passage and may last {LONGEST_S:g} s. Join longer ones with after=."
        )
    player, room = player or (after.player if after else Player()), room or (after.room if after else Room())
    start_s, rng = after.end_s if after else 0.0, _rng(seed, player, 3)
    motion, changes = move(script, player, rng, start_s, after.motion[-1] if after else None)
    add_unsteadiness(motion, player, rng)
    if after:
        motion[:, pose.RIGHT_ARM] += _closing(after.motion[-1] - motion[0], len(motion))
    edges_s = list(accumulate((passage.seconds for passage in script), initial=start_s))
    labels = tuple(Label(a, b, passage.label) for a, b, passage in zip(edges_s, edges_s[1:], script, strict=False))
    return Performance(tuple(script), player, room, seed, start_s, labels, tuple(changes), motion)


def _closing(gap: Array, count: int) -> Array:
    """Fades out the step that fresh tremor would make where two performances meet."""
    return gap[pose.RIGHT_ARM] * np.exp(-((np.arange(count)[:, None] / (0.3 * RATE_HZ)) ** 2))
