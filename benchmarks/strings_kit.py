"""What the benchmarks of string sound share. `announced` is the only function that drives the core."""

import csv
from dataclasses import dataclass
from functools import cache

import numpy as np
from real_data import DATA
from scipy.signal import fftconvolve

from downbow.models.assemble_starter import sound_model
from downbow.models.strings.sound.acoustics import amplitude, room, unit
from downbow.models.strings.sound.corpus import BACH, BACH_VALIDATED, read_bach, read_sound, trimmed
from downbow.recognition.core import Core, Part
from downbow.recognition.model import Model
from downbow.recognition.strings.signals import ONSET, PITCH
from downbow.recognition.strings.sound.listener import HOP_S
from downbow.recognition.strings.sound.spectrum import HOP
from downbow.streams.samples import AUDIO_RATE_HZ as RATE
from downbow.streams.samples import AudioBlock
from downbow.streams.signals import Facet

STRINGS = DATA / "strings"
FIVE = ("legato", "detache", "spiccato", "tremolo", "pizzicato")
HALL_DECAY_S, HALL_DIRECT_DB = 1.8, 0.0  # The echo is as loud as the direct sound.


@dataclass
class Sent:
    """What one part would send, for each hop."""

    articulations: np.ndarray
    onsets: np.ndarray
    pitches: np.ndarray
    """The last that was sent."""

    @property
    def times_s(self):
        return HOP_S * np.arange(1, len(self.onsets) + 1)


def pcm_of(sound):
    return np.clip(np.rint(sound * 32768), -32768, 32767).astype(np.int16)


def announced(model, *sounds):
    """Play each sound to a part of its own, all on one stage, in blocks of 10 ms."""
    model = model if isinstance(model, Model) else sound_model(model)
    core = Core({str(part): Part(model) for part in range(len(sounds))})
    sent, said, pitches = [[] for _ in sounds], ["rest"] * len(sounds), [0.0] * len(sounds)
    cut = (pcm_of(each[: len(each) // HOP * HOP]).reshape(-1, HOP) for each in sounds)
    for number, blocks in enumerate(zip(*cut, strict=True), 1):
        time_s, onsets = number * HOP_S, set()
        for part, block in enumerate(blocks):
            for event in core.push(AudioBlock(str(part), time_s, time_s, block)):
                if event.signal is PITCH:
                    pitches[part] = event.value
                elif event.signal is ONSET:
                    onsets.add(part)
                elif isinstance(event.signal, Facet):
                    said[int(event.part)] = event.label
        for part, own in enumerate(sent):
            own.append((said[part], part in onsets, pitches[part]))
    return [Sent(*map(np.array, zip(*each, strict=True))) for each in sent]


def peaking(sound, peak=0.3):
    return sound * (peak / np.abs(sound).max())


def with_noise(sound, seed=0):
    return (sound + np.random.default_rng(seed).normal(0, amplitude(-70), len(sound))).astype(np.float32)


@cache
def real_pianos():
    return [read_sound(STRINGS / "other" / name) for name in ("piano-ragtime.ogg", "piano-mozart.mp3")]


def over_piano(sound, below_db=15.0):
    piano = np.resize(np.concatenate([unit(each) for each in real_pianos()]), len(sound))
    return sound + piano * (sound.std() * amplitude(-below_db))


def in_hall(sound, seed=1000):
    """A simulated hall."""
    response = room(np.random.default_rng(seed), HALL_DECAY_S, HALL_DIRECT_DB)
    return fftconvolve(sound, response / np.linalg.norm(response))[: len(sound)]


@cache
def unheard_bach(start=BACH_VALIDATED, end=1.0):
    """The last fifth of each movement. Training hears the same players, earlier in the same movements."""
    return [read_bach(STRINGS, name, start, end) for name in BACH]


@cache
def technique_sounds(instrument, techniques=FIVE):
    """For each technique, its phrases joined. Single notes count for those that are plucked or struck."""
    with (STRINGS / "technique" / "index.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["instrument"] == instrument]
    found = {name: [] for name in techniques}
    for row in rows:
        if row["technique"] in found and (row["kind"] == "phrase" or row["technique"] not in FIVE[:4]):
            sound = trimmed(peaking(read_sound(STRINGS / "technique" / row["file"])), -35, -35)
            found[row["technique"]].append(sound if row["kind"] == "phrase" else sound[: RATE // 2])
    return {name: np.concatenate(sounds) for name, sounds in found.items()}


def medley(sounds, seed):
    """3 s pieces, shuffled and joined, and the technique of each."""
    pieces = [
        (name, piece)
        for name, sound in sounds.items()
        for piece in sound[: -(len(sound) % (3 * RATE)) or None].reshape(-1, 3 * RATE)
    ]
    names, shuffled = zip(*(pieces[each] for each in np.random.default_rng(seed).permutation(len(pieces))), strict=True)
    return np.concatenate(shuffled), np.array(names)
