"""DMX levels: each cue fades on its own, the highest takes a channel, and the flash limit has the last word."""

from dataclasses import dataclass, field

from ..outputs.dmx import DmxOutput
from .flashes import FlashLimit


@dataclass(eq=False, slots=True)
class _Lamp:
    output: DmxOutput
    key: tuple[str, int]
    asked: dict["Glow", float] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Glow:
    """One cue's light. Its brightness, from 0 to 1, scales each channel's level."""

    lamps: list[tuple[_Lamp, float]]
    start: float = 0.0
    target: float = 0.0
    begun_s: float = 0.0
    fade_s: float = 0.0

    def brightness(self, now_s: float) -> float:
        if now_s >= self.begun_s + self.fade_s:
            return self.target
        return self.start + (self.target - self.start) * (now_s - self.begun_s) / self.fade_s


class Mixer:
    """Works only on what is fading or held back, so lights at rest cost nothing."""

    def __init__(self, flashes: FlashLimit) -> None:
        self._flashes = flashes
        self._lamps: dict[tuple[DmxOutput, int], _Lamp] = {}
        # Dictionaries, since the order of a set would differ from run to run.
        self._fading: dict[Glow, None] = {}
        self._stale: dict[_Lamp, None] = {}

    def glow(self, name: str, output: DmxOutput, levels: dict[int, int]) -> Glow:
        """`levels` are by channel."""
        lamps = [self._lamps.setdefault((output, channel), _Lamp(output, (name, channel))) for channel in levels]
        return Glow([(lamp, level / 255) for lamp, level in zip(lamps, levels.values(), strict=True)])

    def allows(self, glow: Glow, now_s: float) -> bool:
        return all(self._flashes.allows(lamp.key, now_s) for lamp, level in glow.lamps if level)

    def fade(self, glow: Glow, target: float, fade_s: float, now_s: float) -> None:
        glow.start, glow.target, glow.begun_s, glow.fade_s = glow.brightness(now_s), target, now_s, fade_s
        self._fading[glow] = None

    def cut(self, now_s: float) -> None:
        """Finish every fade at once."""
        for glow in self._fading:
            self.fade(glow, glow.target, 0.0, now_s)

    def render(self, now_s: float, force: bool = False) -> None:
        if not (self._fading or self._stale):
            return
        for glow in list(self._fading):
            brightness = glow.brightness(now_s)
            for lamp, level in glow.lamps:
                self._stale[lamp] = None
                if brightness:
                    lamp.asked[glow] = brightness * level
                else:
                    lamp.asked.pop(glow, None)
            if brightness == glow.target:
                del self._fading[glow]
        for lamp in list(self._stale):
            asked = max(lamp.asked.values(), default=0.0)
            level = self._flashes.limit(lamp.key, asked, now_s, force)
            lamp.output.levels[lamp.key[1] - 1] = round(255 * level)
            if level == asked:
                del self._stale[lamp]
