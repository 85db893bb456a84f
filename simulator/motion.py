"""One continuous motion from a script."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from . import pose
from .bowing import at_the_string
from .curves import Array, Rng, ease, log_uniform, rate_of, resonate, smooth, steps, wander
from .everyday import not_playing
from .player import Player
from .script import Passage
from .strokes import BowChange

# The longest change of posture; each stretch of motion is made this much too long, to fade from and to.
MARGIN_S = 2.0


def move(
    script: Sequence[Passage], player: Player, rng: Rng, start_s: float, opening: Array | None
) -> tuple[Array, list[BowChange]]:
    """Changes of posture take place inside the non-playing passages, so that labels and bow changes stay exact."""
    stretches: list[list[Passage]] = []
    for joined, group in groupby(script, lambda passage: passage.at_the_string):
        passages = list(group)
        stretches += [passages] if joined else [[passage] for passage in passages]

    margin = steps(MARGIN_S)
    edges_s = np.cumsum([0.0, *(sum(passage.seconds for passage in stretch) for stretch in stretches)]).tolist()
    motion = np.empty((steps(edges_s[-1]) + 1, pose.COLUMNS))
    changes: list[BowChange] = []
    tail = None if opening is None else np.tile(opening, (margin, 1))
    free = 0  # steps before this stretch that a change of posture may use
    for stretch, begin_s, end_s in zip(stretches, edges_s, edges_s[1:], strict=False):
        begin, count = steps(begin_s), steps(end_s) - steps(begin_s)
        if stretch[0].at_the_string:
            own, strokes = at_the_string(stretch, player, MARGIN_S, rng)
            changes += [BowChange(c.time_s + start_s + begin / steps(1.0), c.down, c.first) for c in strokes]
            head, own = own[:margin], own[margin:]
            if free:
                fade = _fade_steps(motion[begin - 1], own[0], free, rng)
                motion[begin - fade : begin] = _blend(motion[begin - fade : begin], head[margin - fade :])
            elif tail is not None:
                own[: margin // 2] = _blend(tail[: margin // 2], own[: margin // 2])
            free = 0
        else:
            own = not_playing(stretch[0], player, MARGIN_S, rng)
            free = count * 3 // 4
            if tail is not None:
                fade = _fade_steps(tail[0], own[0], free, rng)
                own[:fade] = _blend(tail[:fade], own[:fade])
        motion[begin : begin + count + 1], tail = own[: count + 1], own[count:]
    return motion, changes


def _fade_steps(before: Array, after: Array, most: int, rng: Rng) -> int:
    furthest = float(np.abs(after - before)[: pose.LEGS.stop].max())
    return min(most, steps(min(MARGIN_S - 0.05, (0.7 + 0.5 * furthest) * rng.uniform(0.8, 1.3))))


def _blend(before: Array, after: Array) -> Array:
    return before + (after - before) * ease(np.linspace(0.0, 1.0, len(before)))[:, None]


def add_unsteadiness(motion: Array, player: Player, rng: Rng) -> None:
    """Tremor and the small corrections of a moving arm. Both grow with effort, whether it plays or not."""
    count, arm = len(motion), motion[:, pose.RIGHT_ARM]
    speed = smooth(np.linalg.norm(rate_of(arm[:, :4]), axis=1), 0.15)
    # Shaking follows the effort that causes it, so it gives no warning of a first stroke.
    speed = np.concatenate([np.full(steps(0.3), speed[0]), speed])[:count]
    effort = 0.05 + 0.05 * motion[:, pose.VIOLIN_UP] + 0.55 * np.tanh(speed / 0.3) + 0.35 * np.tanh(speed / 2.0)
    effort = (player.tremor * effort)[:, None] * np.exp(0.3 * wander(rng, count, 0.3, 1))
    hz = log_uniform(rng, 4.0, 8.0)
    shake = resonate(wander(rng, count, 14.0, 5), hz, 0.25)
    arm += effort * (shake * (0.0006, 0.0006, 0.0016, 0.0013, 0.01) * (6.0 / hz) ** 1.5)
    arm += effort * (wander(rng, count, 2.5, 5) * (0.005, 0.005, 0.012, 0.007, 0.045))
