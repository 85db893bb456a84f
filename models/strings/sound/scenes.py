"""Training scenes: a few passages and rests, with other sound around them, in a room, through a microphone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import fft
from scipy.signal import fftconvolve

from ....recognition.strings.sound.spectrum import HOP, WINDOW, Analyser
from ....streams.atomic import atomic
from ....streams.samples import AUDIO_RATE_HZ as RATE
from ....streams.samples import Floats
from . import others
from .acoustics import amplitude, coloured, log_uniform, room, unit
from .corpus import INSTRUMENTS, Corpus
from .passages import COLOURS, CorpusPlayer, SoundPassage

HOPS = 800
CLASSES = ("detache", "legato", "spiccato", "tremolo", "pizzicato", "rest")
BOWED = ("detache", "legato")
# The classes that are right for each technique. Players' martelé and staccato sound like either of two.
ALLOWED = {
    **{name: (name,) for name in CLASSES},
    **dict.fromkeys(("bowed", "tenuto", "portato", "major-trill", "glissando", *COLOURS), BOWED),
    **dict.fromkeys(("martele", "staccato", "au-talon"), ("detache", "spiccato")),
    "sustained": ("legato",),
    "snap-pizz": ("pizzicato",),
    "col-legno-battuto": ("spiccato", "pizzicato"),
    "piano": ("rest",),
    "voice": ("rest",),
    "claps": ("rest",),
    "unknown": CLASSES,
}
TECHNIQUES = tuple(ALLOWED)
RARE = tuple(name for name in TECHNIQUES if name not in CLASSES)
PASSAGES = {"detache": 5, "legato": 4, "spiccato": 4, "tremolo": 3, "pizzicato": 4, "bowed": 1.5, "rare": 2.5}
RESTS = {"piano": 7, "voice": 2.5, "claps": 1, "rest": 1.5}
REST_SHARE, NEIGHBOUR_SHARE, MUSIC_SHARE = 0.28, 0.12, 0.36
TRANSPOSED = {"violin": (-14, 3), "cello": (-5, 19), "bass": (0, 22)}  # semitones, to stand in for the others
PITCH_DELAY_S = 0.03  # where the spectrum's window is highest
SETTLING_S, STOPPING_S = 0.3, 0.6  # after a change, the old answer is not yet wrong


@dataclass(frozen=True)
class Scenes:
    """Each array begins (scenes, HOPS), except for `instruments`."""

    cues: np.ndarray
    """As bytes: see `CUE_STEP`."""
    partials: np.ndarray
    """In half decibels below the strongest."""
    techniques: np.ndarray
    colours: np.ndarray
    """Both are indices of `TECHNIQUES`."""
    pitches: np.ndarray
    """0 for none, and NaN where it is not known."""
    ages_s: np.ndarray
    """Seconds since the last note began. It is infinite in a rest, and NaN where it is not known."""
    instruments: np.ndarray

    def save(self, path: Path) -> None:
        with atomic(path) as draft:
            np.savez(draft, **vars(self))

    @staticmethod
    def load(path: Path) -> "Scenes":
        with np.load(path, allow_pickle=False) as arrays:
            return Scenes(**arrays)

    def __add__(self, other: "Scenes") -> "Scenes":
        return Scenes(**{name: np.concatenate([mine, getattr(other, name)]) for name, mine in vars(self).items()})


CUE_STEP = 1 / 80


def backgrounds(corpus: Corpus) -> dict[str, list[Floats]]:
    """Pieces of each kind of sound that is not the player's."""
    rng, keys = np.random.default_rng(0), range(26, 102, 3)
    pianos = [others.rendered(font, 0, keys, force) for font in (others.FLUID, others.MUSESCORE) for force in (45, 100)]
    pianos += [others.rendered(others.FLUID, program, keys, 110) for program in (1, 2, 3)] + [corpus.piano] * 4
    section = others.rendered(others.FLUID, others.SECTION, range(26, 102, 4), 90)
    return {
        "piano": [others.keyboard_music(rng, pianos[number % len(pianos)], 6) for number in range(440)],
        "section": [others.keyboard_music(rng, section, 6, 0.3) for _ in range(15)],
        "voice": [others.speech(rng, corpus.speech, 6) if n % 3 else others.babble(rng, 6) for n in range(120)],
        "claps": [others.claps(rng, 6) for _ in range(40)],
        "rest": [others.noise(rng, 6) for _ in range(60)],
    }


class SceneMaker:
    def __init__(self, corpus: Corpus, pools: dict[str, list[Floats]]) -> None:
        self.players, self._pools = {name: CorpusPlayer(corpus, name) for name in INSTRUMENTS}, pools

    def scenes(self, seed: int, count: int) -> Scenes:
        rng = np.random.default_rng(seed)
        instruments = rng.choice(len(INSTRUMENTS), count, p=[0.44, 0.3, 0.26])
        made = [self._scene(rng, INSTRUMENTS[each]) for each in instruments]
        return Scenes(*(np.stack(arrays) for arrays in zip(*made, strict=True)), instruments=instruments)

    def other(self, rng: Generator, name: str, length: int) -> Floats:
        pool = self._pools[name]
        pieces = [pool[each] for each in rng.integers(len(pool), size=length // len(pool[0]) + 2)]
        return np.concatenate(pieces)[rng.integers(len(pool[0])) :][:length]

    def passage(self, rng: Generator, instrument: str, length: int) -> SoundPassage:
        player = self.players[instrument]
        if player.music and rng.random() < MUSIC_SHARE:
            return player.excerpt(rng, length)
        technique = _drawn(rng, PASSAGES)
        if technique == "rare":
            found = [(name, each[name]) for each in (player.phrases, player.notes) for name in RARE if each.get(name)]
            technique, recordings = found[rng.integers(len(found))]
            return player.recorded(rng, recordings, technique, length)
        if player.phrases.get(technique) and rng.random() < (0.65 if technique == "tremolo" else 0.5):
            return player.recorded(rng, player.phrases[technique], technique, length)
        if technique in ("legato", "bowed") and rng.random() < 0.45:
            return player.slurred(rng, length)
        return player.joined(rng, technique, length)

    def _scene(self, rng: Generator, instrument: str) -> tuple[np.ndarray, ...]:
        # A large transposition also hurries the sound. Analysing it in shorter hops gives the tempo back.
        far = rng.random() < 0.35
        semitones = rng.uniform(*TRANSPOSED[instrument]) if far else rng.uniform(-1.5, 1.5)
        pace = 2 ** (semitones / 12)
        hop = round(HOP / pace * log_uniform(rng, 0.85, 1.35)) if far else HOP
        heard_length = fft.next_fast_len(HOPS * hop + 1, True) or 0
        length = fft.next_fast_len(int(heard_length * pace), True) or 0
        pace = length / heard_length
        times_s = np.arange(1, HOPS + 1) * hop * pace / RATE  # in the sound as it was played
        accompanied = rng.random() < 0.45
        played, *labels = self._programme(rng, instrument, length, times_s, accompanied)
        labels[2] = np.where(labels[2] > 0, labels[2] + 12 * np.log2(pace), labels[2]).astype(np.float32)

        sound = unit(np.asarray(fft.irfft(fft.rfft(played), heard_length)))
        if accompanied:
            sound += self.other(rng, "piano", heard_length) * amplitude(rng.uniform(-26, -7))
        if rng.random() < 0.72:
            sound = fftconvolve(sound, room(rng, rng.uniform(0.3, 2.5), rng.triangular(-6, 0, 18)))[:heard_length]
        sound = unit(coloured(rng, sound, 4.5, int(rng.integers(4, 30))))
        sound += self.other(rng, "rest", heard_length) * amplitude(rng.uniform(-70, -22))
        if rng.random() < 0.3:
            sound += others.thumps(rng, heard_length) * amplitude(rng.uniform(-35, -8))
        sound[: int(rng.choice([0, 0, 0, 0.5]) * rng.random() * RATE)] = 0
        if rng.random() < 0.05:
            sound = np.clip(sound, -2.5, 2.5)

        analyser = Analyser()
        windows = sliding_window_view(np.pad(0.05 * sound, (WINDOW - hop, 0)), WINDOW)[::hop][:HOPS]
        spectra = [analyser.analyse(some) for some in np.split(windows, HOPS // 50)]  # 50 fit in the processor's cache
        cues, partials = np.concatenate([s.cues for s in spectra]), np.concatenate([s.partials for s in spectra])
        below = -40 * np.log10(partials / (partials.max(axis=1, keepdims=True) + 1e-12) + 1e-6)
        return np.rint(cues / CUE_STEP).astype(np.int8), np.rint(below).astype(np.uint8), *labels

    def _programme(
        self, rng: Generator, instrument: str, length: int, times_s: Floats, accompanied: bool
    ) -> list[np.ndarray]:
        """The dry sound, and the techniques, colours, pitches and ages of notes at these times."""
        sound, unknown = np.zeros(length, np.float32), TECHNIQUES.index("unknown")
        techniques, colours = np.full((2, HOPS), unknown, np.int8)
        pitches, ages_s = np.full((2, HOPS), np.nan, np.float32)
        ends = np.cumsum(rng.uniform(0.5, 1.5, rng.choice([1, 2, 3, 3])))
        ends, start, was = np.rint(ends / ends[-1] * length).astype(int), 0, "rest"
        gain = 1.0
        for end in ends:
            size, since_s = end - start, times_s - start / RATE
            if was != "unknown" and ALLOWED[was] != ("rest",) and rng.random() < NEIGHBOUR_SHARE:
                # A neighbour plays on, far below. That is no onset, but only `Neighbours` can say that it is rest.
                resting, gain = True, gain * amplitude(rng.uniform(-40, -23))
                passage = SoundPassage(self.passage(rng, instrument, size).sound, "unknown")
            elif resting := rng.random() < REST_SHARE:
                name = _drawn(rng, RESTS)
                passage = SoundPassage(self.other(rng, name, size), name, name)
                gain = amplitude(rng.uniform(-60, -15) if name == "rest" else rng.uniform(-18, 4))
            else:
                passage, gain = self.passage(rng, instrument, size), amplitude(rng.normal(0, 4))
            swell = 10 ** (np.interp(np.arange(size), np.linspace(0, size, 4), rng.normal(0, 2.5, 4)) / 20)
            sound[start:end] = unit(passage.sound) * swell * gain
            if not resting and rng.random() < 0.12:
                sound[start:end] += self.other(rng, "section", size) * gain * amplitude(rng.uniform(-24, -10))
            elif not resting and rng.random() < NEIGHBOUR_SHARE:
                neighbour = unit(self.passage(rng, instrument, size).sound)
                sound[start:end] += neighbour * gain * amplitude(rng.uniform(-30, -12))

            settled = since_s > (STOPPING_S if resting and ALLOWED[was] != ("rest",) else SETTLING_S)
            for labels, name in (techniques, passage.technique), (colours, passage.colour or "unknown"):
                labels[since_s > 0], labels[settled] = unknown, TECHNIQUES.index(name)
            pitches[since_s > 0] = ages_s[since_s > 0] = np.nan
            if passage.pitches is not None:
                hops = np.rint((since_s - PITCH_DELAY_S) * RATE / HOP).astype(int)
                inside = (hops >= 0) & (hops < len(passage.pitches))
                pitches[inside] = passage.pitches[hops[inside]]
            elif passage.technique in ("rest", "claps") and not accompanied:
                pitches[since_s > 2 * STOPPING_S] = 0
            if resting:
                ages_s[since_s > 0.1] = np.inf
            elif passage.onsets_s is not None:
                begun_s = np.r_[-np.inf, np.sort(passage.onsets_s)]
                ages_s = np.where(since_s > 0.03, since_s - begun_s[np.searchsorted(begun_s, since_s) - 1], ages_s)
            start, was = end, passage.technique
        return [sound, techniques, colours, pitches, ages_s.astype(np.float16)]


def _drawn(rng: Generator, odds: dict[str, float]) -> str:
    return str(rng.choice(list(odds), p=np.array(list(odds.values())) / sum(odds.values())))
