"""Reads the recordings that may be trained on. Nothing else in the data folder is opened."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....recognition.strings.sound.spectrum import HOP, hertz
from ....streams.errors import DownbowError, import_extra
from ....streams.samples import AUDIO_RATE_HZ, Floats

INSTRUMENTS = ("violin", "cello", "bass")
# Rule-derived from the scores: the Andante is sustained, the Allegro mixes slurs in, and the others have hardly any.
BACH = {
    "john-garner_bwv1002_mov6.mp3": "detache",
    "john-garner_bwv1002_mov7.mp3": "bowed",
    "john-garner_bwv1002_mov8.mp3": "detache",
    "minji-kim_bwv1003_mov3.opus": "legato",
    "minji-kim_bwv1003_mov4.opus": "bowed",
}
BACH_TRAINED, BACH_VALIDATED = 0.7, 0.8
"""Each movement is trained on up to the first share, and validated on up to the second. The end is for benchmarks."""
KARORYFER = {
    "cello-notes/sus": ("cello", "sustained"),
    "cello-notes/staccato": ("cello", "short"),
    "cello-notes/pizzcato": ("cello", "pizzicato"),
    "bass-notes/arco": ("bass", "sustained"),
    "bass-notes/pizz": ("bass", "pizzicato"),
}
PITCH_NAME = re.compile(r"([A-Ga-g])([#sb]?)(\d)")


@dataclass(frozen=True)
class CorpusSound:
    sound: Floats
    instrument: str
    technique: str
    pitches: Floats | None = None
    """A MIDI number for each hop, or NaN where it is not known. Single notes and music have them."""
    onsets_s: Floats | None = None
    """Only music has them."""


@dataclass(frozen=True)
class Corpus:
    notes: list[CorpusSound]
    phrases: list[CorpusSound]
    music: list[CorpusSound]
    speech: Floats
    piano: dict[int, Floats]
    """By MIDI key."""


def read_sound(path: Path) -> Floats:
    """Mono at the core's rate. It stays in floats, since the quietest notes would lose bits."""
    av = import_extra("av", "piano")
    resampler = av.AudioResampler("flt", "mono", AUDIO_RATE_HZ)
    with av.open(str(path)) as file:
        frames = [*file.decode(audio=0), None]
        return np.concatenate([piece.to_ndarray()[0] for frame in frames for piece in resampler.resample(frame)])


def envelope(sound: Floats) -> Floats:
    """The RMS of each hop."""
    return np.sqrt(np.square(sound[: len(sound) // HOP * HOP]).reshape(-1, HOP).mean(axis=1))


def trimmed(sound: Floats, start_db: float = -30.0, end_db: float = -35.0) -> Floats:
    levels_db = 20 * np.log10(envelope(sound) / envelope(sound).max() + 1e-9)
    return sound[np.argmax(levels_db > start_db) * HOP : (np.flatnonzero(levels_db > end_db)[-1] + 1) * HOP]


def midi_of(name: str) -> int | None:
    if not (parts := PITCH_NAME.match(name)):
        return None
    return "c d ef g a b".index(parts[1].lower()) + {"": 0, "b": -1}.get(parts[2], 1) + 12 * (int(parts[3]) + 1)


def read_corpus(data: Path) -> Corpus:
    """`data` is the folder that holds `technique/index.csv`."""
    index = data / "technique" / "index.csv"
    if not index.is_file():
        raise DownbowError(f"{index} is missing. Give the folder that holds technique, music and the notes.")
    notes, phrases = [], []
    with index.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["instrument"] in INSTRUMENTS:
                sound, kind = read_sound(index.parent / row["file"]), (row["instrument"], row["technique"])
                if row["kind"] == "phrase":
                    phrases.append(CorpusSound(trimmed(sound), *kind))
                else:
                    notes.append(_note(sound, *kind, midi_of(row["pitch"]) or 0))
    for folder, (instrument, technique) in KARORYFER.items():
        for path in sorted((data / folder).iterdir()):
            if midi := midi_of(path.name):  # The cello's names are an octave low.
                notes.append(_note(read_sound(path), instrument, technique, midi + 12 * (instrument == "cello")))
    keys = sorted((data / "other" / "piano-notes").iterdir())
    piano = {midi_of(path.name) or 0: trimmed(read_sound(path), end_db=-60) for path in keys}
    music = [read_bach(data, name, 0.0, BACH_TRAINED) for name in BACH]
    # The second reader is left for benchmarks.
    return Corpus(notes, phrases, music, read_sound(data / "other" / "speech-1.ogg"), piano)


def read_bach(data: Path, name: str, start: float, end: float) -> CorpusSound:
    """The part of a movement between two shares of its length."""
    path = data / "music" / name
    sound, notes = read_sound(path), np.loadtxt(path.with_suffix(".notes.csv"), delimiter=",", skiprows=1)
    first_s, last_s = notes[0, 0] + np.array([start, end]) * (notes[-1, 0] - notes[0, 0])
    sound = sound[round(first_s * AUDIO_RATE_HZ) : round(last_s * AUDIO_RATE_HZ)]
    notes[:, :2] -= first_s
    spectra = _spectra(sound, 768)
    times_s = np.arange(len(spectra)) * HOP / AUDIO_RATE_HZ
    pitches, sounding, onsets_s = np.full(len(spectra), np.nan), np.zeros(len(spectra)), []
    for start_s, end_s, midi in notes:
        sounding += (times_s > start_s) & (times_s < end_s)
        if (held := (times_s > start_s + 0.04) & (times_s < end_s - 0.02)).any():
            pitches[held] = _followed(spectra[held], midi)
    for start_s in np.unique(notes[:, 0]):
        if (near := np.flatnonzero(abs(times_s[2:-2] - start_s) < 0.065) + 2).size:
            # A machine aligned the score, in steps of 32 ms. The note begins where its own partials rise most.
            partials = np.concatenate([_harmonics(midi) for midi in notes[notes[:, 0] == start_s, 2]])
            own = np.sqrt(spectra[near[0] - 2 : near[-1] + 3, partials])
            rise = np.maximum(own[3:-1] - own[1:-3], 0).sum(axis=1)
            onsets_s.append(times_s[near[np.argmax(rise * (1 - 40 * (times_s[near] - start_s) ** 2))]])
    return CorpusSound(sound, "violin", BACH[name], np.where(sounding == 1, pitches, np.nan), np.array(onsets_s))


def _note(sound: Floats, instrument: str, technique: str, midi: int) -> CorpusSound:
    sound = trimmed(sound[: 4 * AUDIO_RATE_HZ], -24.0, -45.0)
    pitches = _followed(_spectra(sound, 2048 if midi < 48 else 1024)[::2], midi).repeat(2)
    return CorpusSound(sound / envelope(sound).max(), instrument, technique, pitches)


def _spectra(sound: Floats, length: int) -> Floats:
    """(hops, 2049), each centred on its hop's start."""
    windows = sliding_window_view(np.pad(sound, length // 2), length)[::HOP]
    return np.abs(np.fft.rfft(windows * np.hanning(length).astype(np.float32), 4096, norm="forward"))


def _harmonics(midi: Floats) -> np.ndarray:
    """(..., 10): the bins of the first ten."""
    return np.minimum(hertz(midi)[..., None] * np.arange(1, 11) * 4096 / AUDIO_RATE_HZ + 0.5, 2048).astype(int)


def _followed(spectra: Floats, midi: float) -> Floats:
    """The exact pitch in each spectrum, near the written one."""
    candidates = midi + np.linspace(-0.7, 0.7, 57)
    return candidates[spectra[:, _harmonics(candidates)].sum(axis=-1).argmax(axis=1)]
