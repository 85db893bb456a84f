"""Real performances as labelled sound: labelled by rule from their notes, and rendered by FluidSynth."""

import hashlib
import re
import subprocess
import tempfile
from itertools import groupby
from pathlib import Path

import mido
import numpy as np

from downbow.streams.atomic import atomic
from downbow.streams.samples import AUDIO_BLOCK, AUDIO_RATE_HZ, AudioBlock
from downbow.streams.takes import Label, Take

MIDI = Path(__file__).resolve().parents[2] / "shared" / "data" / "piano-midi"
CACHE = Path(tempfile.gettempdir()) / "downbow-piano-midi"
# Three pianos, from Debian's fluid-soundfont-gm, timgm6mb-soundfont and musescore-general-soundfont-small.
SOUNDFONTS = {
    "training": "/usr/share/sounds/sf2/FluidR3_GM.sf2",
    "validation": "/usr/share/sounds/sf2/TimGM6mb.sf2",
    "test": "/usr/share/sounds/sf3/MuseScore_General_Lite.sf3",
}
WINDOW_S, TOGETHER_S, LEAD_IN_S = 1.0, 0.035, 1.5
CLEAR = 0.75  # the share of a window's strikes or intervals that must fit a pattern
MOST_PER_PIECE = 20  # windows of one technique, so that chords and long pieces do not swamp the rest


def notes_of(path):
    """(notes, 4) of start, the damper's fall, pitch and velocity."""
    notes, sounding, down, pedal, now_s = [], {}, set(), False, 0.0
    for message in mido.MidiFile(path):
        now_s += message.time
        struck = message.type == "note_on" and message.velocity > 0
        if message.type in ("note_on", "note_off"):
            down.discard(message.note)
        elif message.is_cc(64):
            pedal = message.value >= 64
        for pitch in [x for x in sounding if (struck and x == message.note) or not (pedal or x in down)]:
            sounding.pop(pitch)[1] = now_s
        if struck:
            notes.append([now_s, now_s + 3.0, message.note, message.velocity])
            sounding[message.note] = notes[-1]
            down.add(message.note)
    return np.array(notes)


def technique_of(notes):
    """The one pattern that a window's notes fit, or None if they fit none or several."""
    if len(notes) < 3:
        return None
    strikes = np.split(notes, np.flatnonzero(np.diff(notes[:, 0]) > TOGETHER_S) + 1)
    sizes, starts_s = np.array([len(x) for x in strikes]), np.array([x[0, 0] for x in strikes])
    if starts_s[-1] - starts_s[0] < 0.45 * WINDOW_S:
        return None
    if np.mean(sizes >= 3) >= CLEAR:
        return "chord"
    if np.mean(sizes >= 3) > 1 - CLEAR or len(strikes) < 3:
        return None
    found, gaps_s = set(), np.diff(starts_s)
    lengths_s = np.array([x[:, 1].max() - x[0, 0] for x in strikes[:-1]])
    if np.mean((lengths_s < 0.45 * gaps_s) & (gaps_s > 0.12)) >= CLEAR:
        found.add("staccato")
    for line in ([x[:, 2].max() for x in strikes], [x[:, 2].min() for x in strikes]) if len(strikes) >= 5 else ():
        steps = np.diff(line)
        size, onward = np.abs(steps), steps[1:] * steps[:-1] > 0
        if np.mean((size >= 1) & (size <= 2)) >= CLEAR and onward.mean() >= 0.5:
            found.add("scale")
        if np.mean((size >= 3) & (size <= 9)) >= CLEAR and onward.mean() >= 0.5:
            found.add("arpeggio")
        back = np.abs(steps[1:] + steps[:-1]) <= 2
        if np.mean((size >= 3) & (size <= 14)) >= CLEAR and np.mean(back & ~onward) >= CLEAR:
            found.add("rotation")
    return found.pop() if len(found) == 1 else None


def windows_of(notes):
    """Clear windows that do not overlap, as their starts and techniques."""
    found, start_s = [], 0.0
    while start_s < notes[-1, 0]:
        name = technique_of(notes[slice(*np.searchsorted(notes[:, 0], [start_s, start_s + WINDOW_S]))])
        found += [(start_s, name)] if name else []
        start_s += WINDOW_S if name else WINDOW_S / 4
    kept = []
    for _, group in groupby(sorted(found, key=lambda window: window[1]), key=lambda window: window[1]):
        own = list(group)
        kept += [own[index] for index in np.unique(np.linspace(0, len(own) - 1, MOST_PER_PIECE).round().astype(int))]
    return sorted(kept)


def pieces(split):
    """The movements of one work, and a prelude and its fugue, stay together."""

    def work(path):
        return re.sub(r"Prelude|Fugue|(?<=\d)-\d.*|_\d(st|nd|rd|th)", "", path.stem)

    works = sorted({work(path) for path in MIDI.glob("*.mid")})
    turns = ("training", "test", "training", "validation", "training", "test", "training")
    return [path for path in sorted(MIDI.glob("*.mid")) if turns[works.index(work(path)) % len(turns)] == split]


def excerpts(path):
    """The piece's clear windows, each with what leads into it, joined end to end: notes, labels and length."""
    notes, played, labels, length_s = notes_of(path), [], [], 0.0
    windows = windows_of(notes)
    cuts = np.flatnonzero(np.diff([start_s for start_s, _ in windows]) > WINDOW_S + LEAD_IN_S) + 1
    for run in np.split(np.arange(len(windows)), cuts) if windows else ():
        first_s, last_s = windows[run[0]][0] - LEAD_IN_S, windows[run[-1]][0] + WINDOW_S
        shift_s = length_s - first_s
        for start_s, end_s, pitch, velocity in notes[(notes[:, 0] >= first_s) & (notes[:, 0] < last_s)]:
            played.append((start_s + shift_s, min(end_s, last_s + 0.05) + shift_s, int(pitch), int(velocity)))
        labels += [Label(windows[n][0] + shift_s, windows[n][0] + shift_s + WINDOW_S, windows[n][1]) for n in run]
        length_s = last_s + shift_s + 0.25
    return played, labels, length_s


def render(played, length_s, soundfont):
    events = [(start_s, pitch, velocity) for start_s, _, pitch, velocity in played]
    events += [(max(end_s - 0.002, start_s + 0.002), pitch, 0) for start_s, end_s, pitch, _ in played]
    track, now_ms = mido.MidiTrack(), 0
    for time_s, pitch, velocity in [*sorted(events), (length_s, 0, 0)]:
        track.append(mido.Message("note_on", note=pitch, velocity=velocity, time=round(1000 * time_s) - now_ms))
        now_ms = round(1000 * time_s)
    with tempfile.TemporaryDirectory() as folder:
        mido.MidiFile(ticks_per_beat=500, tracks=[track]).save(f"{folder}/in.mid")
        options = f"-niq -C0 -g 0.7 -r {2 * AUDIO_RATE_HZ} -T raw -O s16 -o synth.dynamic-sample-loading=1 -F".split()
        subprocess.run(["fluidsynth", *options, f"{folder}/out", soundfont, f"{folder}/in.mid"], check=True)
        stereo = np.fromfile(f"{folder}/out", np.int16)
    return stereo[: len(stereo) // 4 * 4].reshape(-1, 4).mean(axis=1, dtype=np.float32).round().astype(np.int16)


def takes(split, soundfont=None):
    """One take for each piece, with a label for each clear window. Its performer is the piece."""
    found = []
    for path in pieces(split):
        font = SOUNDFONTS[soundfont or split]
        cached = (
            CACHE / f"{path.stem}-{hashlib.sha256(Path(__file__).read_bytes() + font.encode()).hexdigest()[:12]}.npz"
        )
        if not cached.exists():
            played, labels, length_s = excerpts(path)
            with atomic(cached) as draft:
                starts_s, names = [x.start_s for x in labels], [x.name for x in labels]
                np.savez(draft, pcm=render(played, length_s, font) if labels else [], starts_s=starts_s, names=names)
        with np.load(cached) as stored:
            labels = tuple(
                Label(at, at + WINDOW_S, str(x)) for at, x in zip(stored["starts_s"], stored["names"], strict=True)
            )

        def inputs(cached=cached):
            with np.load(cached) as stored:
                pcm = stored["pcm"]
            for end in range(AUDIO_BLOCK, len(pcm), AUDIO_BLOCK):
                yield AudioBlock("piano", end / AUDIO_RATE_HZ, end / AUDIO_RATE_HZ, pcm[end - AUDIO_BLOCK : end])

        found += (
            [Take(path.stem, path.stem, "piano", frozenset({"audio"}), labels, inputs, instrument="piano")]
            if labels
            else []
        )
    return found
