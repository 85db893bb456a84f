from dataclasses import replace
from itertools import takewhile

import numpy as np
import pytest
from lesson_kit import Dropout
from microphone_kit import announced_at, blocks, events_of, merged, phrase, room_noise, sent, share, starter
from released_kit import RELEASED

from downbow.models.strings.sound.corpus import read_sound
from downbow.recognition.core import Core, Part
from downbow.recognition.fusion import product, softmax
from downbow.recognition.head import UNAWARE
from downbow.recognition.model import load_model, save_model
from downbow.streams.orders import Order
from downbow.streams.samples import Tick

STROKES = "down", "up"


def test_a_microphone_alone_gives_notes_pitch_level_and_a_class_but_no_direction():
    played = phrase("spiccato")
    events = events_of(played.audio_blocks(), [Tick(6.0)])
    onsets_s, notes_s = [x.time_s for x in sent(events, "onset")], [note.time_s for note in played.notes]
    assert np.mean([any(0 <= at - begun < 0.08 for at in onsets_s) for begun in notes_s]) > 0.8
    assert len(onsets_s) <= len(notes_s) + 1
    pitches = sent(events, "pitch")
    errors = [x.value for x in pitches] - played.pitch([x.time_s - 0.03 for x in pitches])
    assert np.nanmedian(np.abs(errors)) < 0.3 and len(pitches) > 50 * 3
    levels = sent(events, "level")
    assert {x.value for x in levels if not 1 < x.time_s < 5.1} == {0} and max(x.value for x in levels) > 0.4
    assert share(events, "spiccato", 2.5, 5) > 0.8 and announced_at(events, 6.0) == "rest"
    assert not sent(events, *STROKES, "speed", "energy")


def test_the_size_of_the_blocks_changes_no_note():
    pcm = phrase("spiccato", 2.0).pcm
    found = [[x.value for x in sent(events_of(blocks(pcm, size=size)), "onset")] for size in (64, 160, 640)]
    assert found[0] == found[1] == found[2] != []


def test_bowing_that_makes_no_sound_starts_no_phrase_and_sends_no_bow_change():
    events = events_of(phrase("detache").imu_samples(), blocks(room_noise(5)))
    assert share(events, "rest", 0, 5) == 1
    assert not sent(events, *STROKES) and {x.value for x in sent(events, "energy", "speed", "level")} == {0}


def test_the_first_stroke_is_sent_as_soon_as_its_sound_confirms_it():
    played = phrase("detache")
    alone = sent(events_of(played.imu_samples()), *STROKES)
    events = events_of(played.imu_samples(), played.audio_blocks())
    heard = sent(events, *STROKES)
    assert [x.signal for x in heard] == [x.signal for x in alone]
    assert alone[0].time_s <= heard[0].time_s <= min(sent(events, "onset")[0].time_s, alone[0].time_s + 0.2)
    assert [x.time_s for x in heard[1:]] == pytest.approx([x.time_s for x in alone[1:]], abs=0.021)


@pytest.mark.parametrize("dead", [0, 700])
def test_a_muted_microphone_leaves_the_armband_as_it_is_alone(dead):
    played = phrase("detache")
    events = events_of(played.imu_samples(), blocks(np.full(5 * 16000, dead)))
    assert len(sent(events, *STROKES)) == len(sent(events_of(played.imu_samples()), *STROKES)) > 3
    assert share(events, "detache", 2.8, 5) == 1


@pytest.mark.parametrize("lost", ["imu", "audio", "muted"])
def test_a_phrase_outlasts_either_sensor(lost):
    played = phrase("spiccato", 5.0)
    pcm = played.pcm * (np.arange(len(played.pcm)) < 3 * 16000) if lost == "muted" else played.pcm
    streams = {"imu": played.imu_samples(), "audio": blocks(pcm)}
    if lost in streams:
        streams[lost] = takewhile(lambda sample: sample.time_s < 3, streams[lost])
    events = events_of(*streams.values())
    assert share(events, "rest", 2, 6) == 0 and share(events, "spiccato", 4, 6) > 0.8
    assert any(x.time_s > 5 for x in sent(events, *STROKES)) == (lost != "imu")


def test_a_frozen_armband_is_not_taken_for_an_idle_arm():
    played = phrase("spiccato", 5.0)
    frozen = Dropout("imu", 2.5, 9.0, frozen=True).spoil(played.imu_samples())
    assert share(events_of(frozen, played.audio_blocks()), "rest", 2, 6) == 0


def test_an_idle_arm_vetoes_bowed_sound_but_not_pizzicato():
    idle = phrase("bow_set")
    bowed, plucked = (events_of(idle.imu_samples(), phrase(x).audio_blocks()) for x in ("spiccato", "pizzicato"))
    assert share(bowed, "rest", 0, 5) == 1
    assert not [x for x in sent(bowed, "onset", "pitch", "level") if x.time_s > 2.5 and x.value]
    assert share(plucked, "pizzicato", 2.5, 5) > 0.8 and not sent(plucked, *STROKES)
    assert len(sent(plucked, "onset")) > 0.7 * len(phrase("pizzicato").notes)


@pytest.mark.parametrize("name", ["martele", "sautille"])
def test_sound_is_neutral_about_strokes_that_it_cannot_name(name):
    events = events_of(phrase(name).imu_samples(), phrase(name).audio_blocks())
    assert share(events, name, 3, 5) >= share(events_of(phrase(name).imu_samples()), name, 3, 5) - 0.1 > 0.5


def test_a_class_that_one_branch_is_unaware_of_keeps_the_other_branchs_share():
    seen, heard = np.array([1.0, 0.5, 2.0, -9.0]), np.array([-3.0, 3.0, UNAWARE, -9.0])
    shares = product([seen, heard], [0.5, 0.5])
    assert shares[2] == pytest.approx(softmax(seen)[2]) and shares[1] > 10 * shares[0]
    assert product([np.tile(seen, (3, 1)), np.tile(heard, (3, 1))], [0.5, 0.5])[1] == pytest.approx(shares)


def test_a_released_model_that_is_given_a_microphone_gives_notes_and_keeps_its_classes():
    model, played = load_model(RELEASED / "models" / "violin-taught"), phrase("detache")
    events = events_of(played.imu_samples(), played.audio_blocks(), model=model)
    assert len(sent(events, "onset")) > 3 and len(sent(events, "pitch")) > 150
    assert max(x.value for x in sent(events, "level")) > 0.4
    assert announced_at(events, 4.9) == announced_at(events_of(played.imu_samples(), model=model), 4.9) != "rest"


def test_a_saved_starter_holds_its_own_network_for_sound(tmp_path):
    save_model(starter(), tmp_path / "copy")
    assert (tmp_path / "copy" / "sound.front.tflite").read_bytes() == starter().front("sound") != b""
    assert load_model(tmp_path / "copy").digest == starter().digest


def test_a_hold_silences_the_microphone():
    events = events_of(phrase("spiccato").audio_blocks())
    core = Core({"violin": Part(starter())})
    held = [x for item in [Order("hold", True), *phrase("spiccato").audio_blocks()] for x in core.push(item)]
    assert sent(events, "onset") and not any(x.value for x in sent(held, "onset", "pitch", "level"))


def duo(first, second, apart_db=12):
    """Each microphone hears the other player more softly, and 3 ms later."""
    far = [np.pad(each, (48, 0))[:-48] * 10 ** (-apart_db / 20) for each in (second, first)]
    return blocks(first + far[0], "one"), blocks(second + far[1], "two")


def test_a_part_does_not_answer_for_its_neighbour():
    events = events_of(*duo(phrase("spiccato").pcm, room_noise(5)), parts=("one", "two"))
    assert share(events, "rest", 2, 5, "one") == 0 and share(events, "rest", 0, 5, "two") == 1
    assert len(sent(events, "onset", part="one")) > 10 and not sent(events, "onset", part="two")
    assert not [x for x in sent(events, "pitch", "level", part="two") if x.time_s > 1.5 and x.value]


def test_two_parts_on_one_microphone_both_play():
    pcm = phrase("spiccato").pcm
    events = events_of(blocks(pcm, "one"), blocks(pcm, "two"), parts=("one", "two"))
    assert share(events, "rest", 2, 5, "one") == share(events, "rest", 2, 5, "two") == 0
    assert len(sent(events, "onset", part="one")) == len(sent(events, "onset", part="two")) > 10


def test_a_neighbour_that_is_replaced_or_removed_disturbs_nobody():
    core, events = Core({name: Part(starter()) for name in ("one", "two")}), []
    for number, item in enumerate(merged(*duo(phrase("spiccato").pcm, room_noise(5)))):
        if number in (400, 800):
            events += core.remove_part("two")
        if number == 400:
            events += core.add_part("two", Core({"two": Part(starter())}))
        events += core.push(item)
    assert share(events, "rest", 2, 5, "one") == 0 and share(events, "rest", 0, 4, "two") == 1


def test_a_part_lists_only_the_signals_of_its_sensors():
    names = [signal.name for signal in Part(starter(), sensors=frozenset({"audio"})).signals]
    assert names == ["articulation", "onset", "level", "pitch"]


def test_a_camera_vetoes_a_strangers_bowing_but_an_empty_picture_does_not():
    seen, sound = list(phrase("bow_set").take(["camera"]).inputs()), phrase("spiccato")
    empty = [replace(frame, pose=np.full_like(frame.pose, np.nan)) for frame in seen]
    assert share(events_of(seen, sound.audio_blocks()), "rest", 0, 5) == 1
    assert share(events_of(empty, sound.audio_blocks()), "spiccato", 2.5, 5) > 0.8


def test_speech_and_a_piano_start_no_phrase_and_give_hardly_an_onset(shared_data):
    pytest.importorskip("av")
    for name in ("speech-2.ogg", "piano-ragtime.ogg"):
        sound = read_sound(shared_data / "strings" / "other" / name)[: 8 * 16000]
        events = events_of(blocks(sound * (9000 / abs(sound).max())))
        assert share(events, "rest", 0, 8) == 1 and len(sent(events, "onset")) <= 3
