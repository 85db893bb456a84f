"""Checks the labels of the real hands against each other: two cameras filmed each performance at once.

A film from behind is matched to the film from the front whose fingers move at the same moments. Unrelated films
correlate by under 0.2. The landmarks are from ShakyaAbeytunge/Piano_playing_gesture_evaluator.
"""

import numpy as np
from piano_hands import HANDS, PIANISTS

SAME_PERFORMANCE = 0.4
SIZE = 8192  # frames: over twice the longest film, so that correlation does not wrap round


def keystrokes(path):
    """The spectrum of each finger's quick rises and falls."""
    with np.load(path) as stored:
        hands = stored["landmarks"].astype(float)
    bones = hands[:, 6::4] - hands[:, 5::4]
    slopes = bones[..., 1] / np.linalg.norm(bones, axis=-1)
    slopes = np.nan_to_num(slopes - np.nanmean(slopes, axis=0)).T
    quick = np.array([each - np.convolve(each, np.full(30, 1 / 30), "same") for each in slopes])
    quick = np.tanh(quick / quick.std(axis=1, keepdims=True))
    return np.fft.rfft(quick / np.linalg.norm(quick), SIZE)


def main():
    for pianist in PIANISTS:
        back, front = (
            {path.stem.split("-")[1]: keystrokes(path) for path in sorted(HANDS.glob(f"{pianist}-*-{camera}.npz"))}
            for camera in ("back", "front")
        )
        for label, one in back.items():
            likeness = {name: np.fft.irfft((one * other.conj()).sum(axis=0)).max() for name, other in front.items()}
            match = max(likeness, key=likeness.get)
            verdict = "agrees" if match == label else f"is {match} from the front"
            print(
                f"{pianist} {label:<20} {likeness[match]:.2f}",
                verdict if likeness[match] > SAME_PERFORMANCE else "no match",
            )


if __name__ == "__main__":
    main()
