import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from downbow.models.strings.sound import training
from downbow.models.strings.sound.corpus import midi_of, read_corpus
from downbow.models.strings.sound.networks import OnsetNet, PitchNet
from downbow.models.strings.sound.scenes import CUE_STEP
from downbow.recognition.strings.sound.listener import Listener, OnsetPicker
from downbow.recognition.strings.sound.model import STARTER, load_sound_model
from downbow.recognition.strings.sound.pitch import read_pitch
from downbow.recognition.strings.sound.spectrum import HOP, WINDOW, Analyser
from downbow.simulator import Passage, perform
from downbow.streams.errors import DownbowError


def trained(net, name):
    net.load((STARTER / f"{name}.weights.npz").read_bytes())
    return net


def test_the_streamed_listener_gives_what_the_keras_networks_give_for_the_whole_sound():
    silent_hops, pcm = 100, perform([Passage("detache", 3.6, 4.0)], seed=100_000).pcm
    hops = Listener(load_sound_model().graphs).hear(pcm)

    sound = np.pad(pcm / np.float32(32768), (WINDOW + (silent_hops - 1) * HOP, 0))
    spectra = Analyser().analyse(sliding_window_view(sound, WINDOW)[::HOP])
    pitch = read_pitch(trained(PitchNet(), "pitch").embeddings(spectra.partials))
    wanted = [midi if pitched > 0.5 else None for midi, _, pitched in pitch[silent_hops:].tolist()]
    assert [hop.pitch for hop in hops] == pytest.approx(wanted, abs=1e-3)

    rows, picker = np.c_[spectra.cues.reshape(len(pitch), -1), pitch], OnsetPicker()
    logits = trained(OnsetNet(), "onset").whole(rows[None]).numpy()[0, silent_hops:, 0]
    assert [hop.onset is not None for hop in hops] == [picker.begins(logit) for logit in logits]
    assert sum(hop.onset is not None for hop in hops) > 6

    rows = training.rows_of(spectra.cues[None])
    embedding = trained(training.articulation_net(), "articulation").embed(rows).numpy()[0]
    assert hops[-1].embedding == pytest.approx(embedding, abs=5e-3)
    assert abs(spectra.cues).max() / CUE_STEP < 127  # Training keeps them in bytes.


def test_every_set_s_names_of_notes_are_read():
    assert [midi_of(name) for name in ("A#3", "Ds1.mp3", "Eb4_mf_1", "bb2_vl1", "b2", "perc7")] == [
        58,
        27,
        63,
        46,
        47,
        None,
    ]


def test_a_wrong_data_folder_is_named(tmp_path):
    with pytest.raises(DownbowError, match=r"index\.csv is missing"):
        read_corpus(tmp_path)
