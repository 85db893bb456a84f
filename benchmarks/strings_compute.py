"""The processor time of a decision from sound, beside MiniRocket's on one window. Both include their features.

Ours is four hops, with their onsets, pitch and level. The two take turns, so that a slow spell falls on both.
"""

import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier
from strings_kit import RATE, announced, peaking, unheard_bach
from strings_technique import log_mel

from downbow.recognition.decision import DECISION_RATE_HZ
from downbow.recognition.strings.sound.model import load_sound_model

SECONDS, ROUNDS = 8, 5


def cpu_ms(job, count):
    started_s = time.process_time()
    job()
    return (time.process_time() - started_s) * 1000 / count


def main():
    model, sound = load_sound_model(), peaking(unheard_bach()[0].sound)[: SECONDS * RATE]
    windows = np.lib.stride_tricks.sliding_window_view(sound, int(1.5 * RATE))[::1000]
    peer = MiniRocketClassifier(random_state=0).fit(log_mel(windows), np.arange(len(windows)) % 5)
    jobs = (
        (lambda: announced(model, sound), SECONDS * DECISION_RATE_HZ),
        (lambda: announced(model, *[sound] * 4), SECONDS * 1000),
        (lambda: [peer.predict(log_mel(each[None])) for each in windows[:50]], 50),
    )
    ours, quartet, theirs = np.median([[cpu_ms(*job) for job in jobs] for _ in range(ROUNDS)], axis=0)
    print(
        f"Downbow {ours:.2f} ms a decision ({ours / 4:.2f} a hop), MiniRocket {theirs:.2f}: {ours / theirs:.2f} of it"
    )
    print(f"Four microphones on one stage take {quartet:.0%} of a core")


if __name__ == "__main__":
    main()
