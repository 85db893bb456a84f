"""A few seconds of one articulation: cut from a real phrase, or joined from single notes."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d

from ....recognition.strings.sound.spectrum import HOP
from ....streams.samples import AUDIO_RATE_HZ as RATE
from ....streams.samples import Floats
from .acoustics import amplitude, coloured, log_uniform, paced, sampled, unit
from .corpus import Corpus, CorpusSound, envelope, trimmed

SUSTAINED = ("sustained", "molto-vibrato", "non-vibrato")
COLOURS = ("sul-ponticello", "sul-tasto", "con-sord", "col-legno-tratto", "artificial-harmonic", "natural-harmonic")
RANGES = {"violin": (55, 98), "cello": (36, 79), "bass": (28, 62)}
# From one note to the next, in seconds.
PACES_S = {"legato": (0.08, 1.3), "detache": (0.1, 0.7), "spiccato": (0.11, 0.55), "pizzicato": (0.16, 0.9)}


@dataclass(frozen=True)
class SoundPassage:
    sound: Floats
    technique: str
    colour: str = ""
    pitches: Floats | None = None
    onsets_s: Floats | None = None
    """When each note rises most quickly."""


class CorpusPlayer:
    """Plays one instrument's recordings in new ways."""

    def __init__(self, corpus: Corpus, instrument: str) -> None:
        self._range = RANGES[instrument]
        self.notes: dict[str, list[CorpusSound]] = defaultdict(list)
        self.phrases: dict[str, list[CorpusSound]] = defaultdict(list)
        self.music = [each for each in corpus.music if each.instrument == instrument]
        for recordings, sorted_out in (corpus.notes, self.notes), (corpus.phrases, self.phrases):
            for each in recordings:
                if each.instrument == instrument:
                    sorted_out["sustained" if each.technique in SUSTAINED else each.technique].append(each)
        self.notes["short"] += [each for each in self.notes["sustained"] if len(each.sound) < 0.8 * RATE]
        self._midis = {name: np.array([_midi(each) for each in notes]) for name, notes in self.notes.items()}
        self._lengths = {name: np.array([len(each.sound) for each in notes]) for name, notes in self.notes.items()}

    def recorded(self, rng: Generator, recordings: list[CorpusSound], technique: str, length: int) -> SoundPassage:
        pieces, pace = [], 2 ** rng.uniform(-0.3, 0.3)
        while (missing := length - sum(map(len, pieces))) > 0:
            sound = recordings[rng.integers(len(recordings))].sound
            if len(sound) > 3 * RATE:
                sound = sound[rng.integers(len(sound) - int(1.5 * RATE)) :]
            piece = paced(trimmed(sound[: 2 * length], end_db=rng.uniform(-40, -20)), pace, missing)
            pieces.append(piece * (log_uniform(rng, 0.6, 1) / envelope(sound).max()))
        return SoundPassage(np.concatenate(pieces), technique, technique)

    def excerpt(self, rng: Generator, length: int) -> SoundPassage:
        shares = np.array([len(each.sound) for each in self.music])
        music, pace = self.music[rng.choice(len(shares), p=shares / shares.sum())], 2 ** rng.uniform(-0.3, 0.45)
        assert music.pitches is not None and music.onsets_s is not None
        first = rng.integers(len(music.sound) - int(length * pace) - 2 * HOP) // HOP
        sound = paced(music.sound[first * HOP :], pace, length)
        pitches = music.pitches[first + (np.arange(length // HOP) * pace).astype(int)] + 12 * np.log2(pace)
        return SoundPassage(sound, music.technique, "", pitches, (music.onsets_s - first * HOP / RATE) / pace)

    def slurred(self, rng: Generator, length: int) -> SoundPassage:
        """Each bow is one long note, retuned in steps. Only the pitch tells where the next note begins."""
        sound, onsets, start = np.zeros(length + 8 * RATE, np.float32), [], 0
        midi, beat = rng.uniform(*self._range), log_uniform(rng, 0.07, 0.6) * RATE
        while start < length:
            steps = np.rint(beat * rng.choice([1, 1, 2], 12) * rng.lognormal(0, 0.1, 12)).astype(int)
            shifts = np.cumsum(rng.choice([-3, -2, -2, -1, -1, 1, 1, 2, 2, 3], 12))
            steps = steps[: np.argmax(abs(np.r_[shifts, 9]) > 6)]
            note, _ = self._note(rng, "sustained", midi, int(1.2 * RATE), 0, True)
            paces = uniform_filter1d(2 ** (shifts[: len(steps)].repeat(steps) / 12), rng.integers(60, 700))
            places = np.cumsum(paces)
            bow = sampled(note, places[places < len(note) - 2004])
            bow *= np.minimum(np.hanning(len(bow)) * 200, 1)
            sound[start : start + len(bow)] += bow
            onsets += [start + 200, *(start + each for each in np.cumsum(steps) if each < len(bow) - 500)]
            start += max(len(bow) - 300, HOP)
        return SoundPassage(sound[:length], "legato", "legato", None, np.array(onsets) / RATE)

    def joined(self, rng: Generator, technique: str, length: int) -> SoundPassage:
        """A random tune. With `bowed`, slurs and separate bows are mixed."""
        sound, pitches, onsets = np.zeros(length + 3 * RATE, np.float32), np.full(length // HOP + 300, np.nan), []
        colours = [name for name in COLOURS if self.notes.get(name)]
        colour = str(rng.choice(colours)) if colours and technique != "pizzicato" and rng.random() < 0.12 else ""
        beat_s = log_uniform(rng, *PACES_S.get(technique, (0.05, 0.1) if technique == "tremolo" else (0.075, 0.3)))
        beats = [1] if technique == "tremolo" or rng.random() < 0.5 else [1, 1, 1, 2, 2 + 2 * (technique == "bowed")]
        midi, start, tuning = rng.uniform(*self._range), 0, rng.uniform(-0.5, 0.5)
        gap = rng.choice([0, 0, rng.uniform(0, 0.2), rng.uniform(0.1, 0.45)]) * (technique != "tremolo")
        bite, ring, ring_s = rng.random(), log_uniform(rng, 0.02, 0.3), log_uniform(rng, 0.04, 0.25)
        bounce_s, fall_s = rng.uniform(0.03, 0.1), log_uniform(rng, 0.008, 0.035)
        plucked_s, scratch = log_uniform(rng, 0.03, 3), rng.choice([0, log_uniform(rng, 0.02, 0.3)])
        double, loudness_db, slurred = rng.random() < 0.1, 0.0, False
        while start < length:
            step = int(min(beat_s * rng.choice(beats), 1.3) * rng.lognormal(0, 0.05) * RATE)
            slurs = technique == "legato" or (technique == "bowed" and rng.random() < 0.55)
            if technique != "tremolo" or rng.random() < 0.12:
                steps = [1, 1, 2, 2, 2, 3, 4, 5, 7, 12] + [0, 0, 0] * (not slurred)
                midi = round(midi) + rng.choice([-1, 1]) * rng.choice(steps)
                midi = midi + 7 * (midi < self._range[0]) - 7 * (midi > self._range[1])
            loudness_db = 0.7 * loudness_db + rng.normal(0, 1.3 if slurred else 2.2)
            if technique == "pizzicato":
                source, held = "pizzicato", int(min(step * rng.choice([1, 1, 2]), plucked_s * RATE))
                rise, fall = 8, 0.05
            elif technique == "spiccato":
                source, held = colour or "short", int(min(bounce_s * RATE, 0.45 * step))
                rise, fall = int(rng.uniform(0.004, 0.025) * RATE), fall_s + 0.01
            else:
                source, fall = colour or "sustained", fall_s
                held = step if slurs else int(step * (1 - gap) - min(rng.uniform(0.01, 0.04) * RATE, 0.3 * step))
                rise = int(min(rng.uniform(0.012, 0.045 if slurred else 0.07) * RATE, 0.5 * step))
            # A slur goes on in the middle of a note. A new bow has the note's own attack, or at least a scrape.
            middle = slurred or (technique != "pizzicato" and rng.random() > bite)
            tail = int(min(4 * ring_s, 0.6) * RATE)
            for number, wanted in enumerate([midi, midi - rng.choice([3, 4, 5, 7, 8, 9])][: 1 + double]):
                note, contour = self._note(rng, source, wanted + tuning + rng.normal(0, 0.08), held, tail, middle)
                after_s = np.maximum(np.arange(len(note), dtype=np.float32) - held, 0) / RATE
                note *= (1 - ring) * np.exp(-after_s / fall) + ring * np.exp(-after_s / ring_s)
                note[:rise] *= np.linspace(0, 1, rise)[: len(note)]
                note[-200:] *= np.linspace(1, 0, 200)
                if middle and not slurred:
                    scrape = np.convolve(rng.normal(size=600), note[rise : rise + 96], "same") * np.hanning(600)
                    note[:600] += (scrape * log_uniform(rng, 0.004, 0.05))[: len(note)]
                sound[start : start + len(note)] += note * amplitude(loudness_db - 3 * number)
                if not double:
                    known = contour[: min(held + 2 * HOP, step) // HOP]
                    pitches[start // HOP + 2 : start // HOP + len(known)] = known[2:]
            if scratch and not slurred and technique != "pizzicato" and (early := rng.integers(1000)) < start:
                scraping = unit(
                    coloured(rng, np.convolve(rng.normal(size=early + 600), np.hanning(9), "same"), 8)
                ) * np.hanning(early + 600)
                sound[start - early : start + 600] += scraping * scratch * rng.random()  # before the string speaks
            onsets.append(start + rise / 2)
            start, slurred = start + step, slurs
        onsets_s = None if technique == "tremolo" else np.array(onsets) / RATE
        return SoundPassage(sound[:length], technique, colour or technique, pitches[: length // HOP], onsets_s)

    def _note(
        self, rng: Generator, source: str, midi: float, held: int, tail: int, middle: bool
    ) -> tuple[Floats, Floats]:
        """A recorded note that is near in pitch and long enough, retuned; and its pitch in each hop."""
        too_short = self._lengths[source] < 1.4 * held + 0.3 * RATE * middle
        distances = abs(self._midis[source] - midi) + 6 * too_short * (source != "pizzicato")
        chosen = np.argmin(distances + rng.uniform(0, 4, len(distances)))
        note, shift = self.notes[source][chosen], midi - self._midis[source][chosen]
        assert note.pitches is not None
        pace, levels = 2 ** (shift / 12), envelope(note.sound)
        loud = np.flatnonzero(levels > (0.5 if middle else 0.15) * levels.max())
        spare = max(loud[-1] - loud[0] - int(held * pace / HOP), 0) if middle else 0
        first = 0 if source == "pizzicato" else loud[0] + rng.integers(spare + 1)
        sound = paced(np.pad(note.sound[first * HOP :], (0, 2000)), pace, held + tail)
        hops = np.arange(first, len(levels) - 1, pace).astype(int)
        contour = np.where(levels[hops] > 0.1, note.pitches[hops] + shift, np.nan)
        return sound / float(levels[first : first + int(held * pace / HOP) + 1].max(initial=0.03)), contour


def _midi(note: CorpusSound) -> float:
    assert note.pitches is not None
    return float(np.median(note.pitches[: max(len(note.pitches) // 2, 1)]))
