"""From a microphone's blocks to onsets, pitch, level and articulation embeddings."""

import math
from dataclasses import dataclass

import numpy as np

from ....streams.samples import AUDIO_RATE_HZ, Floats
from ...graphs import Graph, StreamedGraph
from .pitch import read_pitch
from .spectrum import BANDS, CUES, HOP, HOPS_PER_DECISION, WINDOW, Analyser

HOP_S = HOP / AUDIO_RATE_HZ
QUIETEST_DB = -60.0
LEVEL_SAMPLES = 400  # a whole cycle of the lowest note
# An onset is sent when the network's logit rises above the first, and no other until it has fallen below the second.
ONSET_ABOVE, ONSET_OVER_BELOW = 0.5, -0.3
QUICKEST_HOPS = 5  # from one note to the next


@dataclass(frozen=True)
class Graphs:
    """The LiteRT graphs, as they are stored."""

    pitch: bytes
    onset: bytes
    articulation: bytes


@dataclass(frozen=True, slots=True)
class Heard:
    """One hop. It is about whatever the microphone hears: only the head's `rest` says whether that is the player."""

    ago_s: float
    """How long before the block's end the hop ended."""
    level: float
    """0 to 1, for -60 to 0 dBFS."""
    pitch: float | None
    """A MIDI number, with cents as the fraction."""
    onset: float | None
    """The strength of a note that has just begun: 1 is as loud as the loudest of late, and 0 is 30 dB below that."""
    embedding: Floats | None
    """For the head, in every fourth hop."""
    partials: Floats
    """For `Neighbours`."""


class OnsetPicker:
    def __init__(self, above: float = ONSET_ABOVE) -> None:
        self._above, self._over, self._hops = above, True, QUICKEST_HOPS

    def begins(self, logit: float) -> bool:
        self._hops += 1
        self._over = self._over or logit < self._above + ONSET_OVER_BELOW - ONSET_ABOVE
        if self._over and logit > self._above and self._hops >= QUICKEST_HOPS:
            self._over, self._hops = False, 0
            return True
        return False


class Listener:
    """Causal, and the same however the sound is cut into blocks."""

    def __init__(self, graphs: Graphs) -> None:
        self._pitch = Graph(graphs.pitch)
        self._onset, self._articulation = StreamedGraph(graphs.onset), StreamedGraph(graphs.articulation)
        self.reset()

    def reset(self) -> None:
        """Begin again after silence, as when a microphone comes back."""
        self._analyser, self._picker = Analyser(), OnsetPicker()
        self._samples, self._hops = np.zeros(WINDOW - HOP, np.float32), 0
        _, cues, _, row = self._analysed(np.zeros(WINDOW, np.float32))
        self._cues = np.repeat(cues[:, None], HOPS_PER_DECISION, axis=1)
        self._onset.begin(row)
        self._articulation.begin(self._cues.reshape(BANDS, -1))

    def hear(self, pcm: np.ndarray) -> list[Heard]:
        """The hops that these 16 kHz int16 samples complete."""
        samples = np.concatenate([self._samples, pcm * np.float32(1 / 32768)], dtype=np.float32)
        ends = range(WINDOW, len(samples) + 1, HOP)
        self._samples = samples[len(ends) * HOP :].copy()
        return [self._hop(samples[end - WINDOW : end], (len(samples) - end) / AUDIO_RATE_HZ) for end in ends]

    def _analysed(self, window: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The partials, the cues, the pitch and the onset network's row."""
        spectra = self._analyser.analyse(window[None])
        pitch = read_pitch(self._pitch.run_batch(spectra.partials)[0])[0]
        return spectra.partials[0], spectra.cues[0], pitch, np.concatenate([spectra.cues.reshape(BANDS * CUES), pitch])

    def _hop(self, window: Floats, ago_s: float) -> Heard:
        partials, cues, pitch, row = self._analysed(window)
        midi, _, pitched = pitch.tolist()
        logit, strength = self._onset.step(row).tolist()
        onset = 0.5 + 0.5 * math.tanh(strength / 2) if self._picker.begins(logit) else None
        self._cues[:, self._hops] = cues
        self._hops = (self._hops + 1) % HOPS_PER_DECISION
        embedding = None if self._hops else self._articulation.step(self._cues.reshape(BANDS, -1))
        newest = window[-LEVEL_SAMPLES:]
        level_db = 10 * math.log10(float(newest @ newest) / LEVEL_SAMPLES + 1e-12)
        level = max(1 - level_db / QUIETEST_DB, 0.0)
        return Heard(ago_s, level, midi if pitched > 0.5 else None, onset, embedding, partials)
