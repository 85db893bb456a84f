"""Onsets on the Haydn and pitch on the chorales, as they would be sent, beside aubio.

aubio comes from Debian's python3-aubio, so it runs in the system's Python. The Haydn is from Virtuoso Strings (ARME
project) and the chorales are from Bach10 (Duan, Pardo and Zhang, 2010). Neither is trained on.
"""

import json
import subprocess

import numpy as np
from real_data import row
from strings_kit import RATE, STRINGS, announced

from downbow.models.strings.sound.corpus import read_sound
from downbow.recognition.strings.sound.model import load_sound_model

EARLIEST_S, LATEST_S, PITCH_BY_S = -0.025, 0.075, 0.05
AUBIO_HOP = 128
# The onset settings are the best of 108 on these same takes.
AUBIO = f"""
import aubio, json, numpy, sys
sound = numpy.frombuffer(sys.stdin.buffer.read(), "float32")
onset, pitch = aubio.onset("specflux", 1024, {AUBIO_HOP}, {RATE}), aubio.pitch("yinfft", 1024, {AUBIO_HOP}, {RATE})
onset.set_threshold(0.8)
pitch.set_unit("midi")
hops = sound[: len(sound) // {AUBIO_HOP} * {AUBIO_HOP}].reshape(-1, {AUBIO_HOP}).copy()
print(json.dumps([(float(onset(hop)[0]), float(pitch(hop)[0])) for hop in hops]))
"""


def aubio(sound):
    """The time of each hop's end, whether an onset was sent then, and the last pitch sent."""
    done = subprocess.run(["/usr/bin/python3", "-c", AUBIO], input=sound.tobytes(), capture_output=True, check=True)
    onsets, pitches = np.array(json.loads(done.stdout)).T
    last = np.maximum.accumulate(np.where(pitches > 0, np.arange(len(pitches)), 0))
    return np.arange(1, len(onsets) + 1) * AUBIO_HOP / RATE, onsets > 0, pitches[last]


def onset_score(sent_s, true_s):
    """The F-measure, precision, recall, and each hit's delay."""
    free, delays_s = list(sent_s), []
    for time_s in true_s:
        if hits := [each for each in free if EARLIEST_S <= each - time_s <= LATEST_S]:
            free.remove(hits[0])
            delays_s.append(hits[0] - time_s)
    hit = len(delays_s)
    return 2 * hit / (len(sent_s) + len(true_s)), hit / max(len(sent_s), 1), hit / len(true_s), delays_s


def main(model):
    def downbow(sound):
        (sent,) = announced(model, sound)
        return sent.times_s, sent.onsets, sent.pitches

    for name, listen in ("Downbow", downbow), ("aubio", aubio):
        row(name, "F", "precision", "recall", "median ms")
        scores, right = [], []
        for path in sorted(STRINGS.glob("music/haydn-*.mp3")):
            times_s, onsets, _ = listen(read_sound(path))
            *shares, delays_s = onset_score(times_s[onsets], np.loadtxt(path.with_suffix(".onsets.txt")))
            scores.append(shares[0])
            row(f"  {path.stem}", *shares, round(1000 * np.median(delays_s)))
        row("  onsets, mean", np.mean(scores))
        for path in sorted(STRINGS.glob("music/chorale-*.opus")):
            times_s, _, pitches = listen(read_sound(path))
            true_s, true = np.loadtxt(path.with_suffix(".pitch.csv"), delimiter=",", skiprows=1).T
            last = pitches[np.searchsorted(times_s, true_s + PITCH_BY_S, "right") - 1]
            right += list((abs(last - true) <= 0.5)[true > 0])
        row("  pitch", np.mean(right))


if __name__ == "__main__":
    main(load_sound_model())
