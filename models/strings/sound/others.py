"""Sound that is not the player's: pianos, string sections, voices, applause and noise."""

import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve, lfilter, resample_poly

from ....streams.errors import DownbowError
from ....streams.samples import AUDIO_RATE_HZ as RATE
from ....streams.samples import Floats
from .acoustics import coloured, log_uniform, paced, unit
from .corpus import read_sound

FLUID = Path("/usr/share/sounds/sf2/FluidR3_GM.sf2")
MUSESCORE = Path("/usr/share/sounds/sf3/MuseScore_General_Lite.sf3")
SECTION, APPLAUSE = 48, 126  # General MIDI programs
Keys = dict[int, Floats]


def rendered(font: Path, program: int, keys: range, velocity: int, seconds: int = 3) -> Keys:
    """Single notes of a soundfont, without its effects."""
    if not (shutil.which("fluidsynth") and font.is_file()):
        raise DownbowError(
            "Training needs fluidsynth and two soundfonts: "
            "apt install fluidsynth fluid-soundfont-gm musescore-general-soundfont-small"
        )
    track = bytes([0, 0xC0, program])
    for key in keys:  # A tick is half a second, and each note is silenced a second before the next.
        track += bytes([0, 0x90, key, velocity, 2 * seconds, 0x80, key, 0, 1, 0xB0, 120, 0, 1, 0xB0, 120, 0])
    track += bytes([0, 0xFF, 0x2F, 0])
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder, "notes.mid"), Path(folder, "notes.wav")
        score.write_bytes(struct.pack(">4sI3H4sI", b"MThd", 6, 0, 1, 1, b"MTrk", len(track)) + track)
        options = f"-niq -R 0 -C 0 -r {2 * RATE} -O float -o synth.dynamic-sample-loading=1 -F".split()
        subprocess.run(["fluidsynth", *options, sound, font, score], check=True, capture_output=True)
        whole = read_sound(sound)
    return {key: whole[number * (seconds + 1) * RATE :][: seconds * RATE] for number, key in enumerate(keys)}


def keyboard_music(rng: Generator, keys: Keys, seconds: float, slowest_s: float = 0.07) -> Floats:
    """Two hands that play runs, chords and broken chords, with or without the pedal."""
    sound, recorded = np.zeros(int((seconds + 4) * RATE), np.float32), np.array(list(keys))
    beat_s, tonic, pedal = log_uniform(rng, slowest_s, 0.5), rng.integers(12), rng.random() < 0.3
    scale = np.array([key for key in range(26, 102) if (key - tonic) % 12 in (0, 2, 4, 5, 7, 9, 11)])
    # Another piano is made by taking each note from a higher or lower key, and letting it die sooner.
    borrowed, dying, damper = rng.integers(-5, 6), rng.choice([0, rng.uniform(0, 5)]), log_uniform(rng, 200, 1500)
    for low, high in [(0, 24), (16, len(scale) - 1)][rng.random() < 0.12 :]:
        place, time_s, loudness = rng.integers(low, high), 0.0, log_uniform(rng, 0.4, 1)
        chords, leap, held = rng.choice([0, 0.3, 0.9]), rng.choice([1, 2, 7, 12]), rng.choice([0.2, 0.4, 0.7, 1.1])
        beats = rng.choice([1, 1, 2, 2, 3, 4], rng.integers(1, 4))
        while time_s < seconds:
            place, length_s = np.clip(place + rng.integers(-leap, leap + 1), low, high), beat_s * rng.choice(beats)
            for below in [0, *rng.choice([2, 3, 4, 5, 7], rng.integers(1, 4), False)] if rng.random() < chords else [0]:
                key = scale[max(place - below, 0)] + rng.normal(0, 0.03)
                nearest = int(recorded[abs(recorded - key - borrowed).argmin()])
                down = int(max(rng.uniform(0.5, 2.5) if pedal else length_s * held, 0.05) * RATE)
                note = paced(keys[nearest], 2 ** ((key - nearest) / 12), min(down + int(6 * damper), 3 * RATE))
                ages = np.arange(len(note), dtype=np.float32)
                note *= np.exp(-ages * float(dying / RATE) - np.maximum(ages - down, 0) / damper)
                start = int((time_s + rng.uniform(0, 0.02)) * RATE)
                sound[start : start + len(note)] += note * (loudness * log_uniform(rng, 0.5, 1))
            time_s += length_s
    return unit(coloured(rng, sound[: int(seconds * RATE)], 4))


def speech(rng: Generator, reading: Floats, seconds: float) -> Floats:
    """One reader's syllables in another order, and with a higher or lower voice."""
    pieces, pace = [], log_uniform(rng, 0.55, 1.7)
    while sum(map(len, pieces)) < seconds * RATE:
        piece = paced(reading[rng.integers(len(reading) - 2 * RATE) :], pace, int(rng.uniform(0.3, 1.5) * RATE))
        pieces.append(piece[:: rng.choice([1, 1, -1])] * np.minimum(np.hanning(len(piece)) * 30, 1))
    return unit(np.concatenate(pieces)[: int(seconds * RATE)])


def babble(rng: Generator, seconds: float) -> Floats:
    """A made-up voice: a gliding buzz through changing vowels, with hisses and pauses."""
    pieces, voice_hz, size = [], log_uniform(rng, 85, 260), rng.uniform(0.9, 1.2)
    while sum(map(len, pieces)) < seconds * RATE:
        length = int(log_uniform(rng, 0.09, 0.4) * RATE)
        glide = np.interp(np.arange(length), np.linspace(0, length, 3), rng.normal(0, 0.12, 3))
        cycles = np.cumsum(voice_hz * np.exp(glide) / RATE)
        buzz, vowel = np.diff(np.minimum(cycles % 1, 0.6) ** 2 * np.minimum(8 - 8 * (cycles % 1), 1), prepend=0), 0
        for fade in np.linspace(0, 1, length), np.linspace(1, 0, length):
            shaped = buzz + rng.normal(0, 0.0005, length)
            for formant_hz in rng.uniform([280, 850, 2300, 3300], [800, 2200, 3000, 4000]) * size:
                radius = np.exp(-np.pi * (70 + 0.04 * formant_hz) / RATE)
                shaped = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * formant_hz / RATE), radius**2], shaped)
            vowel += unit(np.asarray(shaped)) * fade
        pieces.append(vowel * np.hanning(length) ** 0.4 * log_uniform(rng, 0.3, 1))
        hiss = np.diff(rng.normal(size=int(log_uniform(rng, 0.01, 0.15) * RATE)))
        pieces.append(hiss * np.hanning(len(hiss)) * rng.choice([0, 0.02, 0.15]))
    return unit(np.concatenate(pieces)[: int(seconds * RATE)])


def claps(rng: Generator, seconds: float) -> Floats:
    """From one pair of hands, or knocks, to a full house."""
    length, sound, rate_hz = int(seconds * RATE), 0, log_uniform(rng, 0.3, 100)
    for _ in range(5):
        clap = coloured(rng, rng.normal(size=1024), 10) * np.exp(np.arange(1024) / -log_uniform(rng, 30, 250))
        sound += fftconvolve((rng.random(length) < rate_hz / RATE) * rng.lognormal(0, 0.6, length), clap)[:length]
    return unit(np.asarray(sound))


def thumps(rng: Generator, length: int) -> Floats:
    """Feet, and the bow's weight, as they reach a microphone through its stand."""
    pushes = rng.normal(size=length // 64 + 1) * np.exp(lfilter([0.35], [1, -0.95], rng.normal(size=length // 64 + 1)))
    return unit(np.asarray(resample_poly(pushes, 64, 1))[:length])


def noise(rng: Generator, seconds: float) -> Floats:
    """Hiss or rumble, sometimes with the hum of mains or a fan."""
    length = int(seconds * RATE)
    sound = unit(coloured(rng, np.asarray(lfilter([1], [1, -rng.choice([0, 0.9, 0.99])], rng.normal(size=length))), 5))
    if rng.random() < 0.3:
        cycle = np.arange(length) * (rng.choice([50, 60, 100, 120, log_uniform(rng, 100, 1000)]) * 2 * np.pi / RATE)
        hum = sum(np.sin(number * cycle) * rng.lognormal(0, 1) / number for number in range(1, rng.integers(2, 8)))
        sound += unit(np.asarray(hum)) * log_uniform(rng, 0.3, 10)
    return unit(sound)
