"""Fits the note finder, on the simulator alone: python -m downbow.models.piano.note_finder

Only models trained from scratch take the new one, so make the starter again afterwards.
"""

import numpy as np

from ...recognition.piano import notes
from ...simulator import piano
from ...streams.samples import Floats
from ..fast_path.fitting import fit_layers

FIRST_SEED, PIANISTS, SECONDS = 500_000, 500, 8.0
EXAMPLES_EACH = 2800
ONSET_SPREAD_S = 0.035


def truth(performance: piano.Performance, frames: int) -> Floats:
    """(frames, keys, 2): whether each key is struck, and whether it sounds."""
    time_s = (np.arange(frames) + 1) / notes.SOUND_RATE_HZ - notes.LAG_S
    wanted = np.zeros((frames, notes.KEYS, 2), np.float32)
    for note in performance.notes:
        struck = np.minimum(1.4 * (1 - np.abs(time_s - note.start_s) / ONSET_SPREAD_S), 1)
        key = wanted[:, note.pitch - notes.LOWEST_KEY]
        key[:] = np.maximum(key, np.c_[struck, (time_s >= note.start_s) & (time_s < note.end_s)])
    return wanted


def examples(seed: int) -> tuple[Floats, Floats]:
    """Most keys are plainly silent most of the time, so those whose partials grow louder are drawn more often."""
    script = piano.random_programme(seed, SECONDS, 0.1)
    performance = piano.perform(script, piano.Pianist.random(seed), piano.Room.random(seed), seed)
    before = notes.LONG + (notes.CONTEXT - 2) * notes.HOP
    context = notes.contexts(notes.spectra(np.pad(performance.pcm.astype(np.float32) / 32768, (before, 0))))
    wanted = truth(performance, len(context))
    level = context[:, notes.LOWEST_KEY - notes.LOWEST_BIN :][:, : notes.KEYS]
    near = np.maximum(wanted[..., 0], np.roll(wanted[..., 0], 1, 0) + np.roll(wanted[..., 0], -1, 0)) > 0
    chance = 0.06 + 0.15 * level[..., 3] + np.maximum(level[..., 4] - level[..., 0], 0) + 1.5 * near
    chosen = np.random.default_rng(seed).choice(chance.size, EXAMPLES_EACH, False, (chance / chance.sum()).ravel())
    frames, keys = np.divmod(chosen, notes.KEYS)
    return notes.key_features(context, frames, keys).astype(np.float16), wanted[frames, keys]


def main() -> None:
    from ..backend import keras

    features, wanted = map(np.concatenate, zip(*map(examples, range(FIRST_SEED, FIRST_SEED + PIANISTS)), strict=True))
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    fit_layers(notes.NOTE_FINDER, features, wanted, loss, epochs=6, widths=(80, 40), batch=512)


if __name__ == "__main__":
    main()
