"""The technique of an instrument that training never heard, dry and in a simulated hall with a real piano.

Every recording of the instrument is left out: for the violin that includes the Bach, and for the others their notes.
The networks are kept in benchmarks/out; delete them there to train afresh. MiniRocket gets the 1.5 s before the moment
that is scored. It is trained once on 40 log-mel bands of the clean phrases, and once on our own scenes and cues.
"""

from dataclasses import replace

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from numpy.lib.stride_tricks import sliding_window_view
from real_data import OUT, row
from scipy.signal import stft
from strings_kit import FIVE, RATE, STRINGS, announced, in_hall, medley, over_piano, technique_sounds, with_noise

from downbow.models.strings.sound.corpus import INSTRUMENTS, read_corpus
from downbow.models.strings.sound.make_starter import SCENES, save_articulation
from downbow.models.strings.sound.scenes import CUE_STEP, HOPS, TECHNIQUES, SceneMaker, Scenes, backgrounds
from downbow.models.strings.sound.training import articulation_net, train_articulation
from downbow.recognition.head import Head
from downbow.recognition.strings.sound.model import load_sound_model
from downbow.recognition.strings.sound.spectrum import HOP, WINDOW, Analyser, triangles
from downbow.streams.atomic import atomic

SCORED, PEER_WINDOWS = 150, 1200  # hops into each piece; windows of our scenes
STEPS = 1100  # half of the starter's, to save time


def scenes():
    path = OUT / "strings" / "scenes.npz"
    if not path.is_file():
        corpus = read_corpus(STRINGS)
        SceneMaker(corpus, backgrounds(corpus)).scenes(0, SCENES).save(path)
    return Scenes.load(path)


def without(instrument, material):
    """The shipped model, with an articulation network that has not heard the instrument. It reads no other network."""
    folder, model = OUT / "strings" / f"without-{instrument}", load_sound_model()
    if not folder.is_dir():
        with atomic(folder) as draft:
            draft.mkdir()
            chosen = np.flatnonzero(material.instruments != INSTRUMENTS.index(instrument))
            net = articulation_net()
            train_articulation(net, material, chosen, STEPS, np.random.default_rng(0))
            save_articulation(draft, net, material, chosen)
    graphs = replace(model.graphs, articulation=(folder / "articulation.tflite").read_bytes())
    return replace(model, graphs=graphs, head=Head(**np.load(folder / "articulation.head.npz")))


def recalls(names, verdicts):
    """The mean recall of five classes and of four."""
    merged = [np.where(each == "legato", "detache", each) for each in (names, verdicts)]
    return [np.mean([(said[true == n] == n).mean() for n in set(true)]) for true, said in ((names, verdicts), merged)]


def openings(sound):
    return sound.reshape(-1, 3 * RATE)[:, : SCORED * HOP]


def log_mel(windows):
    """(windows, samples) to (windows, 40, frames)"""
    bank = triangles(700 * (np.geomspace(1 + 30 / 700, 1 + 8000 / 700, 42) - 1), 257, RATE / 512)
    power = np.abs(stft(windows.astype(np.float32), nperseg=512, noverlap=512 - HOP)[2]) ** 2
    return np.log(bank.T @ power + 1e-10).astype(np.float32)


def mel_peer(instrument):
    windows, names = [], []
    for other in set(INSTRUMENTS) - {instrument}:
        for name, sound in technique_sounds(other).items():
            windows += list(some := sliding_window_view(with_noise(sound), SCORED * HOP)[:: SCORED * HOP])
            names += [name] * len(some)
    peer = MiniRocketClassifier(random_state=0).fit(log_mel(np.array(windows)), np.array(names))
    return lambda sound: peer.predict(log_mel(openings(sound)))


def cue_peer(instrument, material):
    def channels(cues):
        return np.ascontiguousarray(cues.reshape(len(cues), SCORED, -1).swapaxes(1, 2), np.float32)

    rng, indices = np.random.default_rng(0), [TECHNIQUES.index(name) for name in FIVE]
    which = rng.choice(np.flatnonzero(material.instruments != INSTRUMENTS.index(instrument)), 10 * PEER_WINDOWS)
    hops = rng.integers(HOPS - SCORED, size=(len(which), 1)) + np.arange(SCORED)
    labels = material.techniques[which[:, None], hops[:, 30:]]
    kept = np.flatnonzero((labels == labels[:, -1:]).all(axis=1) & np.isin(labels[:, -1], indices))[:PEER_WINDOWS]
    windows = channels(material.cues[which[kept, None], hops[kept]]) * np.float32(CUE_STEP)
    peer = MiniRocketClassifier(random_state=0).fit(windows, np.array(TECHNIQUES)[labels[kept, -1]])

    def predict(sound):
        frames = sliding_window_view(np.pad(openings(sound), [(0, 0), (WINDOW - HOP, 0)]), WINDOW, axis=1)[:, ::HOP]
        return peer.predict(channels(np.array([Analyser().analyse(each.astype(np.float32)).cues for each in frames])))

    return predict


def main():
    material, scores = scenes(), {}
    row("five; four", "dry", "dry", "hall, piano", "hall, piano")
    for instrument in INSTRUMENTS:
        model, (sound, names) = without(instrument, material), medley(technique_sounds(instrument), 0)
        rivals = {
            "Downbow": lambda sound, model=model: announced(model, sound)[0].articulations[SCORED - 1 :: 300],
            "MiniRocket": mel_peer(instrument),
            "MiniRocket, our scenes": cue_peer(instrument, material),
        }
        sounds = with_noise(sound), with_noise(in_hall(over_piano(sound)))
        for rival, verdicts in rivals.items():
            scores.setdefault(rival, []).append(np.ravel([recalls(names, verdicts(each)) for each in sounds]))
            row(f"{instrument}: {rival}", *scores[rival][-1])
    for rival, each in scores.items():
        row(f"mean: {rival}", *np.mean(each, axis=0))


if __name__ == "__main__":
    main()
