"""Scenes of the simulator's players, so that the demo is recognised by its sound."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from .... import simulator
from ....recognition.strings.sound.spectrum import HOP
from ....streams.samples import AUDIO_RATE_HZ as RATE
from .acoustics import unit
from .passages import SoundPassage
from .scenes import SceneMaker

DRY = simulator.Room(microphone=simulator.Microphone(reverberation_db=-60, noise_db=-70))
NOISY_RESTS = ("clap", "talk", "page_turn", "walk")
LEAD_S = 0.3  # while the bow comes to the string


class SimulatedScenes(SceneMaker):
    def passage(self, rng: Generator, instrument: str, length: int) -> SoundPassage:
        seed = int(rng.integers(100_000))  # Benchmarks use the seeds above.
        instrument = "viola" if instrument == "violin" and rng.random() < 0.25 else instrument
        activity = str(rng.choice([*simulator.ARTICULATIONS, simulator.PIZZICATO, rng.choice(NOISY_RESTS)]))
        script = [simulator.Passage(activity, length / RATE + 2 * LEAD_S)]
        played = simulator.perform(script, replace(simulator.Player.random(seed), instrument=instrument), DRY, seed)
        sound = unit(played.pcm[int(LEAD_S * RATE) :][:length].astype(np.float32))
        if activity in NOISY_RESTS:
            return SoundPassage(sound, "rest", "unknown", None, np.empty(0))
        onsets_s = np.array([note.time_s for note in played.notes]) - LEAD_S + 0.01
        technique = "spiccato" if activity == "sautille" else activity
        pitches = played.pitch(LEAD_S + np.arange(length // HOP) * HOP / RATE)
        return SoundPassage(sound, technique, technique, pitches, None if activity == "tremolo" else onsets_s)
