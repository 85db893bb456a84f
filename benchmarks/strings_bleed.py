"""Whether a string part hears only its own player, on recordings that it was not trained on.

The pianos are by Lena Orsa and from the Matchmaker project. The speech is LibriSpeech's second reader. The applause is
the soundfonts', which training leaves out. Stages with several microphones are simulated by mixing.
"""

import numpy as np
from real_data import row
from scipy.signal import fftconvolve
from strings_kit import RATE, STRINGS, announced, in_hall, over_piano, peaking, real_pianos, unheard_bach, with_noise

from downbow.models.strings.sound import others
from downbow.models.strings.sound.acoustics import amplitude, room, unit
from downbow.models.strings.sound.corpus import envelope, read_sound, trimmed
from downbow.recognition.strings.sound.listener import HOP_S
from downbow.recognition.strings.sound.model import load_sound_model

APART_DB, STAGE_S = 12.0, 30


def resting(model, sound):
    return float(np.mean(announced(model, with_noise(sound))[0].articulations == "rest"))


def others_sound(model):
    applause = [
        others.rendered(font, others.APPLAUSE, range(54, 67, 6), 100, 5) for font in (others.FLUID, others.MUSESCORE)
    ]
    sounds = {
        "ragtime": real_pianos()[0],
        "Mozart": real_pianos()[1],
        "speech": read_sound(STRINGS / "other" / "speech-2.ogg"),
        "applause": np.concatenate([each for keys in applause for each in keys.values()]),
    }
    row("at rest", "full level", "20 dB down", "hall")
    for name, sound in sounds.items():
        sound = peaking(sound)
        row(f"  {name}", *(resting(model, each) for each in (sound, sound * amplitude(-20), in_hall(sound))))


def music():
    def joined(pattern):
        return np.concatenate([peaking(trimmed(read_sound(path))) for path in sorted(STRINGS.glob(pattern))])

    return {
        "Bach": np.concatenate([peaking(each.sound) for each in unheard_bach()]),
        "Haydn": joined("music/haydn-*.mp3"),
        "chorales": joined("music/chorale-0[123].opus"),
        "cello": joined("video/cello-3d.opus"),
    }


def own_music(model, pieces):
    row("playing", "alone", "piano -15", "piano -6", "hall, piano", "s a change")
    for name, sound in pieces.items():
        sounds = sound, over_piano(sound), over_piano(sound, 6), in_hall(over_piano(sound))
        said = [announced(model, with_noise(each))[0].articulations for each in sounds]
        changes = (said[0][1:] != said[0][:-1]).sum()
        row(f"  {name}", *(np.mean(each != "rest") for each in said), f"{len(said[0]) * HOP_S / changes:.1f}")


def stage(model, played, gains_db, echoing):
    """What each part announces. Each microphone hears the other players 12 dB down, and 3 ms later."""
    rng, heard = np.random.default_rng(2000), []
    for part, gain_db in enumerate(gains_db):
        sound = 0
        for source, each in enumerate(played):
            path = room(rng, 1.2, 15 if source == part else 3) if echoing else np.ones(1)
            path = np.pad(path / np.linalg.norm(path), (48 * (source != part), 0))
            sound += fftconvolve(each, path)[: len(each)] * amplitude(-APART_DB * (source != part))
        heard.append(with_noise(sound * amplitude(gain_db), part))
    return [each.articulations for each in announced(model, *heard)]


def neighbours(model, pieces):
    bach, haydn, chorale = (0.03 * unit(pieces[name][: STAGE_S * RATE]) for name in ("Bach", "Haydn", "chorales"))
    silence = 0 * bach
    row("the last part, dry and in a room", "should", "dry", "room")
    for name, played, gains_db in (
        ("silent", [haydn, silence], (0, 0)),
        ("silent, with 6 dB more gain", [bach, silence], (-3, 3)),
        ("silent, in a quartet", [bach, haydn, chorale, silence], (-3, 2, 0, 3)),
        ("12 dB softer, 6 dB less gain", [haydn, chorale * amplitude(-12)], (3, -3)),
        ("18 dB softer", [chorale, bach * amplitude(-18)], (0, 0)),
    ):
        plays = bool(envelope(played[-1]).any())
        shares = [
            np.mean((stage(model, played, gains_db, echoing)[-1] != "rest") == plays) for echoing in (False, True)
        ]
        row(f"  {name}", "play" if plays else "rest", *shares)


if __name__ == "__main__":
    others_sound(load_sound_model())
    own_music(load_sound_model(), music())
    neighbours(load_sound_model(), music())
