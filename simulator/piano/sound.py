"""What the microphone hears: the piano, whatever else is on stage, the hall, and noise."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ...streams.samples import AUDIO_RATE_HZ
from ..curves import Array, Rng, log_uniform
from ..microphone import Microphone
from ..noises import knocks, talk, violin
from .notes import Note
from .pianist import Room
from .strings import Piano


def record(notes: Sequence[Note], seconds: float, room: Room, rng: Rng) -> NDArray[np.int16]:
    samples = round(seconds * AUDIO_RATE_HZ)
    sound = Piano(room.piano).play(notes, samples, rng) + _company(samples, room.company, rng)
    microphone = Microphone(
        room.piano, room.reverberation_s, room.reverberation_db, room.level_db, room.noise_db, room.colouring_db
    )
    return microphone.record(sound, rng)


def _company(samples: int, share: float, rng: Rng) -> Array:
    sound, start = np.zeros(samples, np.float32), 0
    while start < samples:
        span = sound[start : start + round(rng.uniform(1.5, 5.0) * AUDIO_RATE_HZ)]
        if rng.random() < share and len(span) > AUDIO_RATE_HZ / 2:
            made = (violin, violin, violin, talk, knocks)[rng.integers(5)](len(span), rng)
            span += made * (log_uniform(rng, 0.1, 0.9) / (made.std() + 1e-9))
        start += len(span)
    return sound
