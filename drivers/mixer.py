"""Makes one channel of a microphone's several, as they arrive, so that they neither cancel nor go unheard."""

import numpy as np
from numpy.typing import NDArray

from ..streams.input_watch import CLIPS_AT, MOST_CLIPPED

MEMORY_S = 0.25
# A pair that is wired the other way round correlates at about -1, and microphones far apart at about 0.
INVERTED, UPRIGHT = -0.5, 0.1
# A connected microphone picks up more than -65 dBFS of anything that reaches -45 dBFS in another one.
EMPTY_POWER, SOUND_POWER = 10**-6.5, 10**-4.5


class InputMixer:
    """Mixes the first two inputs. The others may be other players', and are used only while those two are empty."""

    def __init__(self, channels: int) -> None:
        self._powers = np.zeros(channels)
        self._product = 0.0
        self._weights = np.where(np.arange(channels) < 2, 0.5, 0.0)
        self._has_had_sound = False
        self._sign = 1.0
        self._clipped_shares = np.zeros(channels)
        self.stand_in: int | None = None
        """The input, from 1, that is used in place of the first two."""

    def mono(self, frames: NDArray[np.float32], rate_hz: int) -> NDArray[np.float32]:
        """From (n, channels)."""
        if frames.shape[1] == 1 or not len(frames):
            return frames[:, 0]
        frames = np.nan_to_num(frames, posinf=0, neginf=0)
        centred, step = frames - frames.mean(axis=0), min(1.0, len(frames) / rate_hz / MEMORY_S)
        self._powers += step * (np.square(centred).mean(axis=0) - self._powers)
        self._product += step * (float(np.mean(centred[:, 0] * centred[:, 1])) - self._product)
        self._clipped_shares += step * ((np.abs(frames) > CLIPS_AT).mean(axis=0) - self._clipped_shares)
        before, self._weights = self._weights, self._choose()
        if np.array_equal(before, self._weights):
            return frames @ before.astype(np.float32)
        # A sudden change would click, and be heard as a note.
        return (frames * np.linspace(before, self._weights, len(frames))).sum(axis=1, dtype=np.float32)

    def trouble(self) -> str:
        """What the user should know about the inputs, if anything."""
        # In the mix, one input's full scale is only half of it, so clipping can no longer be seen there.
        if len(clipped := np.flatnonzero((self._clipped_shares > MOST_CLIPPED) & (self._weights != 0))):
            return f"Input {clipped[0] + 1} is clipped. Turn its gain down."
        remedy = "Set `channel` to this player's input."
        if self.stand_in:
            return f"Inputs 1 and 2 are silent, so input {self.stand_in} is used. {remedy}"
        if self._powers[2:].max(initial=0) < max(SOUND_POWER, self._powers[:2].max()):
            return ""
        return f"Input {self._powers.argmax() + 1} is louder than inputs 1 and 2, but is not used. {remedy}"

    def _choose(self) -> NDArray[np.float64]:
        powers, weights = self._powers, np.zeros(len(self._powers))
        # Between notes a gated microphone is as silent as an empty input, so one that has had sound is kept.
        self._has_had_sound |= bool(powers[:2].max() > EMPTY_POWER)
        if self._has_had_sound:
            self.stand_in = None
        elif self.stand_in is None and powers.max() > SOUND_POWER:
            self.stand_in = int(powers.argmax()) + 1
        if self.stand_in:
            weights[self.stand_in - 1] = 1.0
            return weights
        likeness = self._product / (np.sqrt(powers[0] * powers[1]) + 1e-20)
        self._sign = -1.0 if likeness < INVERTED else 1.0 if likeness > UPRIGHT else self._sign
        weights[:2] = 0.5, 0.5 * self._sign
        return weights
