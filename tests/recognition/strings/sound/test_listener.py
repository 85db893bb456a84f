from dataclasses import replace

import numpy as np
import pytest

from downbow.recognition.decision import Decider
from downbow.recognition.fusion import softmax
from downbow.recognition.strings.sound.listener import HOP_S, Listener
from downbow.recognition.strings.sound.model import STARTER, load_sound_model
from downbow.recognition.strings.sound.neighbours import Neighbours
from downbow.recognition.strings.sound.spectrum import HOP, hertz
from downbow.simulator import Passage, Player, perform
from downbow.streams.samples import AUDIO_RATE_HZ as RATE

MODEL = load_sound_model()
NOTE_S = 0.4


def tune(midis, peak=0.3):
    """Sawtooth notes with a little vibrato, each with an attack and a release, after a note's time of silence."""
    times_s = np.arange(round(NOTE_S * RATE)) / RATE
    shape = np.clip(np.minimum(times_s / 0.02, (0.9 * NOTE_S - times_s) / 0.04), 0, 1)
    notes = [0 * times_s]
    for midi in midis:
        phase = 2 * np.pi * np.cumsum(hertz(midi + 0.05 * np.sin(2 * np.pi * 6 * times_s))) / RATE
        notes.append(shape * sum(np.sin(n * phase) / n for n in range(1, int(7000 / hertz(midi)) + 1)))
    sound = np.concatenate(notes)
    sound += np.random.default_rng(0).normal(0, 0.003, len(sound))
    return sound * peak / abs(sound).max()


def pcm(sound):
    return np.rint(sound * 32767).astype(np.int16)


def heard(sound):
    return Listener(MODEL.graphs).hear(pcm(sound))


def told(hops):
    return [(h.level, h.pitch, h.onset, None if h.embedding is None else h.embedding.tolist()) for h in hops]


def onsets_s(hops):
    return np.array([HOP_S * number for number, hop in enumerate(hops, 1) if hop.onset is not None])


@pytest.mark.parametrize("seed", range(3))
def test_the_result_is_the_same_however_the_blocks_are_cut(seed):
    sound, listener = tune([60, 67, 72]), Listener(MODEL.graphs)
    cuts = np.sort([0, 0, 1, *np.random.default_rng(seed).integers(len(sound), size=10 ** (seed + 1))])
    hops, ends_s = [], []
    for block, end in zip(np.split(pcm(sound), cuts), [*cuts, len(sound)], strict=True):
        hops += (some := listener.hear(block))
        ends_s += [end / RATE - hop.ago_s for hop in some]
    assert told(hops) == told(heard(sound))
    assert ends_s == pytest.approx(HOP_S * np.arange(1, len(sound) // HOP + 1))


def test_later_sound_changes_nothing_earlier():
    sound, other = tune([60, 67, 72]), tune([60, 67, 72])
    other[100 * HOP :] = 0.9
    assert told(heard(sound)[:100]) == told(heard(other)[:100])
    assert told(heard(sound)[100:101]) != told(heard(other)[100:101])


def test_a_reset_listener_is_like_a_new_one():
    listener = Listener(MODEL.graphs)
    listener.hear(pcm(tune([50, 80]))[:-77])
    listener.reset()
    assert told(listener.hear(pcm(tune([60])))) == told(heard(tune([60])))


def test_only_the_level_depends_on_the_gain():
    loud, soft = heard(tune([48, 55, 76], 0.9)), heard(tune([48, 55, 76], 0.09))
    assert onsets_s(soft) == pytest.approx(onsets_s(loud))
    assert (soft[60].pitch, soft[60].level) == pytest.approx((loud[60].pitch, loud[60].level - 20 / 60), abs=0.01)
    shares = [[softmax(MODEL.head.logits(h.embedding)) for h in hops[3::4]] for hops in (loud, soft)]
    assert np.array(shares[0]) == pytest.approx(np.array(shares[1]), abs=0.03)


@pytest.mark.parametrize("a_hz", [415, 440, 445])
def test_pitch_is_found_from_the_lowest_note_to_the_highest(a_hz):
    midis = np.arange(28, 101, 6) + 12 * np.log2(a_hz / 440)
    middles = heard(tune(midis))[60::40]
    assert [hop.pitch for hop in middles] == pytest.approx(list(midis), abs=0.15)


def test_each_tone_has_one_prompt_onset():
    midis = [62, 62, 69, 81, 80]
    hops = heard(tune(midis))
    assert onsets_s(hops) == pytest.approx(NOTE_S * np.arange(1, len(midis) + 1) + 0.025, abs=0.026)
    assert all(0.5 < hop.onset <= 1 for hop in hops if hop.onset is not None)


@pytest.mark.parametrize("instrument", ["violin", "viola", "cello", "bass"])
def test_a_simulated_player_s_notes_have_onsets(instrument):
    script = [Passage(name, 3.0, 3.0) for name in ("detache", "spiccato", "martele")]
    played = perform(script, replace(Player(), instrument=instrument), seed=100_000)
    late_s = onsets_s(Listener(MODEL.graphs).hear(played.pcm))[:, None] - [note.time_s for note in played.notes]
    hits = (late_s > 0) & (late_s < 0.075)
    assert hits.any(axis=0).mean() > 0.85
    assert hits.any(axis=1).mean() > 0.85


@pytest.mark.parametrize(("rms", "level"), [(0.0, 0.0), (1e-4, 0.0), (10**-1.5, 0.5)])
def test_silence_and_hiss_are_rest_with_no_notes(rms, level):
    hops, decider = heard(np.random.default_rng(0).normal(0, rms, 3 * RATE)), Decider(len(MODEL.classes))
    for hop in hops[3::4]:
        decider.update(softmax(MODEL.head.logits(hop.embedding)))
        assert not decider.playing
    assert all(hop.pitch is None and hop.onset is None for hop in hops[10:])
    assert hops[-1].level == pytest.approx(level, abs=0.02)


def doubts(*sounds):
    parts, neighbours = (
        [sound is not None and heard(sound) for sound in sounds],
        Neighbours(MODEL.neighbours, len(sounds)),
    )
    steps = [neighbours.update([hops[n].partials if hops else None for hops in parts]) for n in range(3, 200, 4)]
    return np.mean(steps[15:], axis=0)


@pytest.mark.parametrize("gain", [0.5, 1.0, 2.0])
def test_a_microphone_that_hears_only_a_neighbour_is_doubted_but_a_soft_player_is_not(gain):
    loud, soft = tune([62, 64, 66, 69]), tune([71, 73, 75, 72]) / 5
    assert doubts(loud, gain * loud / 4, None)[:2] == pytest.approx([0, 1], abs=0.2)
    assert doubts(loud + soft / 4, gain * (soft + loud / 4)) == pytest.approx([0, 0], abs=0.2)


def test_the_only_working_microphone_is_never_doubted():
    assert doubts(tune([62, 64, 66, 69]), None).tolist() == [0, 0]


def test_the_starter_is_small_and_credits_what_its_notice_does():
    notice = " ".join((STARTER / "NOTICE").read_text(encoding="utf-8").split())
    assert notice.endswith(" ".join(f"- {credit}" for credit in MODEL.credits))
    assert len(MODEL.credits) == 7
    assert sum(file.stat().st_size for file in STARTER.iterdir()) < 3e6
