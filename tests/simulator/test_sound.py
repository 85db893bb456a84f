from dataclasses import replace

import numpy as np
import pytest

from downbow.simulator import ARTICULATIONS, PIZZICATO, TUNING, Microphone, Passage, Player, Room, perform

RATE = 16_000
DRY = Room(microphone=Microphone(reverberation_db=-60.0, noise_db=-70.0))


def level_db(performance, from_s, to_s):
    return 20 * np.log10(performance.pcm[round(from_s * RATE) : round(to_s * RATE)].std() / 32768 + 1e-9)


def test_sound_comes_in_blocks_of_10_ms_and_only_when_asked_for():
    performance = perform([Passage("detache", 1.0), Passage("clap", 1.0)], Player.random(2), Room.random(2))
    blocks = list(performance.take(["audio"]).inputs())
    assert [len(block.pcm) for block in blocks] == [160] * 200
    assert blocks[-1].time_s == pytest.approx(2.0)
    assert "audio" not in performance.take().sensors
    assert np.array_equal(replace(performance).pcm, performance.pcm)


@pytest.mark.parametrize("name", [*ARTICULATIONS, PIZZICATO])
def test_playing_is_heard_and_a_bow_at_rest_on_the_string_is_not(name):
    performance = perform([Passage("bow_set", 1.0), Passage(name, 3.0, dynamics=0.5)], room=DRY)
    assert level_db(performance, 0.0, 0.98) < -80
    assert -40 < level_db(performance, 1.0, 4.0) < -15
    assert performance.notes[0].time_s == pytest.approx(1.0, abs=0.15)


@pytest.mark.parametrize("instrument", ["violin", "viola", "cello", "bass"])
def test_the_true_pitch_is_the_one_that_sounds(instrument):
    performance = perform([Passage("detache", 6.0, 2.0)], Player(instrument=instrument), DRY)
    for note in performance.notes:
        middle_s = note.time_s + 0.3
        sound = performance.pcm[round((middle_s - 0.03) * RATE) :][:1600].astype(float)
        period = RATE / (440 * 2 ** ((performance.pitch([middle_s])[0] - 69) / 12))
        shifted = np.interp(np.arange(800) + period, np.arange(1600), sound)
        assert np.corrcoef(sound[:800], shifted)[0, 1] > 0.7


def test_a_martele_stroke_stops_and_a_slur_changes_note_without_a_bow_change():
    martele = perform([Passage("martele", 5.0, 1.0)], room=DRY)
    for note in martele.notes:
        loud_db = level_db(martele, note.time_s, note.time_s + 0.2)
        assert level_db(martele, note.end_s - 0.05, note.end_s - 0.01) < loud_db - 20
    legato = perform([Passage("legato", 10.0, 0.3)])
    assert sum(not note.slurred for note in legato.notes) == len(legato.bow_changes) < len(legato.notes) / 2


def test_pizzicato_has_notes_without_bow_changes_and_tuning_the_reverse():
    plucked, tuned = (perform([Passage(name, 5.0)], room=DRY) for name in (PIZZICATO, TUNING))
    assert (plucked.labels[0].name, plucked.bow_changes) == (PIZZICATO, ())
    assert len(plucked.notes) > 2
    assert (tuned.labels[0].name, tuned.notes) == ("rest", ())
    assert tuned.bow_changes and level_db(tuned, 0.0, 5.0) > -40
