"""A script, played: its notes, and the sound and landmarks that they give."""

import heapq
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ...streams.errors import DownbowError
from ...streams.samples import AUDIO_BLOCK, AUDIO_RATE_HZ, AudioBlock, Input, Landmarks, Sensor
from ...streams.takes import Label, Take
from ..curves import Rng, seeded
from .landmarks import FRAME_RATE_HZ, film
from .notes import Note, compose
from .pianist import Pianist, Room
from .script import LONGEST_S, Passage
from .skeleton import move
from .sound import record

CAMERA_DELAY_S, AUDIO_DELAY_S = 0.04, 0.005


@dataclass(frozen=True, eq=False)
class Performance:
    """Sound and landmarks are made when they are asked for, and are the same each time."""

    script: tuple[Passage, ...]
    pianist: Pianist
    room: Room
    seed: int
    start_s: float = 0.0
    notes: tuple[Note, ...] = field(default=(), repr=False)
    """Timed from this performance's own start."""

    @property
    def labels(self) -> tuple[Label, ...]:
        edges_s = list(accumulate((passage.seconds for passage in self.script), initial=self.start_s))
        return tuple(Label(edges_s[n], edges_s[n + 1], passage.label) for n, passage in enumerate(self.script))

    @property
    def end_s(self) -> float:
        return self.labels[-1].end_s

    @property
    def pcm(self) -> NDArray[np.int16]:
        return record(self.notes, self.end_s - self.start_s, self.room, _rng(self.seed, self.pianist, 26))

    def audio_blocks(self, part: str = "piano") -> Iterator[AudioBlock]:
        pcm = self.pcm
        for start in range(0, len(pcm), AUDIO_BLOCK):
            block = pcm[start : start + AUDIO_BLOCK]
            time_s = self.start_s + (start + len(block)) / AUDIO_RATE_HZ
            yield AudioBlock(part, time_s, time_s + AUDIO_DELAY_S, block)

    def landmarks(self, part: str = "piano") -> Iterator[Landmarks]:
        rng, room = _rng(self.seed, self.pianist, 27), self.room
        times_s = np.arange(np.ceil((self.end_s - self.start_s) * FRAME_RATE_HZ - 1e-6)) / FRAME_RATE_HZ
        body = move(self.script, self.notes, self.pianist, room.side == "right", rng)
        for time_s, pose, hand in zip((self.start_s + times_s).tolist(), *film(body, times_s, room, rng), strict=True):
            yield Landmarks(part, time_s, time_s + CAMERA_DELAY_S, pose, hand, room.side, room.aspect)

    def take(self, sensors: Collection[Sensor] = ("camera", "audio"), part: str = "piano", name: str = "") -> Take:
        chosen, sources = frozenset(sensors), {"camera": self.landmarks, "audio": self.audio_blocks}
        if not chosen or not chosen <= sources.keys():
            raise DownbowError(f"The simulated pianist has no sensors {sensors!r}. List camera, audio or both.")

        def inputs() -> Iterator[Input]:
            return iter(heapq.merge(*(sources[each](part) for each in sorted(chosen)), key=lambda x: x.arrival_s))

        performer = self.pianist.name
        return Take(
            name or f"{performer}-take-{self.seed}", performer, part, chosen, self.labels, inputs, None, True, "piano"
        )


def _rng(seed: int, pianist: Pianist, stream: int) -> Rng:
    return seeded(seed, stream, *pianist.name.encode())


def perform(
    script: Sequence[Passage],
    pianist: Pianist | None = None,
    room: Room | None = None,
    seed: int = 0,
    start_s: float = 0.0,
) -> Performance:
    starts_s = list(accumulate((passage.seconds for passage in script), initial=0.0))
    if not 0 < starts_s[-1] <= LONGEST_S:
        raise DownbowError(f"A pianist's script lasts above 0 and up to {LONGEST_S:g} s. Join more with start_s=.")
    pianist, room = pianist or Pianist(), room or Room()
    rng, right = _rng(seed, pianist, 25), room.side == "right"
    notes = [x for at, each in zip(starts_s, script, strict=False) for x in compose(each, at, pianist, right, rng)]
    return Performance(tuple(script), pianist, room, seed, start_s, tuple(notes))
