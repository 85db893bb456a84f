"""From strokes to the motion of a body: the bow runs across the string, and the arm follows the hand that holds it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import pose
from .arm import FOREARM_M, UPPER_ARM_M, reach
from .bounce import bounce
from .curves import RATE_HZ, Array, Moves, Rng, ease, log_uniform, rate_of, smooth, steps, wander
from .geometry import FORWARD, RIGHT, UP, turn, unit
from .player import Player
from .plucking import add_plucks
from .script import Passage
from .strokes import HAIR_M, BowChange, Phrase, bow_changes, bow_place, plan

HAND_M = 0.075  # from the wrist to the fingers on the bow


def violin_axes(player: Player) -> tuple[Array, Array, Array]:
    """In the trunk's axes: across the strings to the right, along them away from the head, and out of the belly."""
    yaw_deg, droop_deg = player.violin_yaw_deg + player.hold.yaw_deg, player.violin_droop_deg + player.hold.droop_deg
    rotation = turn(2, np.radians(yaw_deg)) @ turn(0, -np.radians(droop_deg))
    return rotation @ RIGHT, rotation @ FORWARD, rotation @ UP


def on_strings_m(player: Player, along_m: float, shoulder: float = 0.0) -> Array:
    """From between the shoulders, or the right (1) or left (-1) one, to a place on the line of the strings."""
    hold = player.hold
    # A spike and a stool are set to suit the player, while a violin has one size.
    along_m *= player.scale if hold.upright else 1.0
    return player.scale * (hold.top_m - shoulder * pose.HALF_SHOULDERS_M * RIGHT) + along_m * violin_axes(player)[1]


def _contact_m(player: Player) -> Array:
    """From the right shoulder to where the hair meets the string."""
    return on_strings_m(player, player.hold.to_bow_m, 1.0) + 0.03 * violin_axes(player)[2]


def _usable_hair_m(player: Player) -> float:
    """Short arms do not reach the tip."""
    across, contact_m = violin_axes(player)[0], _contact_m(player)
    arm_m = player.scale * (0.95 * (UPPER_ARM_M + FOREARM_M) + HAND_M) + 0.02
    nearest_m = -float(contact_m @ across)
    return min(player.hold.hair_m, nearest_m + float(np.sqrt(arm_m**2 - contact_m @ contact_m + nearest_m**2)))


@dataclass(frozen=True)
class _Hand:
    """What the articulations ask of the hand, at each time step."""

    arm_share: Array
    lift_m: Array  # of the wrist, away from the string
    hair_m: Array  # over the string
    jolt_g: Array
    pressure: Array
    sounding: Array
    playing: Array


def at_the_string(
    passages: Sequence[Passage], player: Player, margin_s: float, rng: Rng, hover_m: float = 0.0
) -> tuple[Array, list[BowChange]]:
    """The motion, with the bow set on the string for `margin_s` at each end; bow changes are timed without that."""
    count = steps(sum(passage.seconds for passage in passages) + 2.0 * margin_s) + 1
    opening_m, phrases = plan(passages, margin_s, _usable_hair_m(player), player.heavy_spiccato, rng)
    place_m = bow_place(opening_m, phrases, count)
    hand = _hand(phrases, place_m, player.heavy_spiccato, rng)
    string = _strings(phrases, count, rng) + 0.1 * hand.playing * wander(rng, count, 0.6)[:, 0]

    # A long bow is never quite even: each new note under the slur nudges it.
    nudges_m = (
        log_uniform(rng, 0.002, 0.012)
        * wander(rng, count, rng.uniform(2.0, 4.0))[:, 0]
        * smooth(np.abs(rate_of(place_m)), 0.1)
    )
    slow_m = smooth(place_m, 0.08)
    arm_m = smooth(slow_m + hand.arm_share * (place_m - slow_m), 0.008) + nudges_m
    speed_mps = rate_of(arm_m)
    arm_m += player.arm_lead_s * speed_mps
    # No two arms loop alike: the quick part of a stroke leaks into other joints, in phase and a quarter turn ahead.
    quick_m = 1.2 * (smooth(arm_m, 0.018) - smooth(arm_m, 0.055))
    # Muscles only pull, so some of it comes at twice the rate.
    size_m = np.sqrt(smooth(quick_m**2, 0.15)) + 1e-4
    doubled_m = smooth(0.3 * size_m * np.tanh((quick_m / size_m) ** 2 - 1.0), 0.008)
    leaks_m = [quick_m, rate_of(quick_m) / 35.0, doubled_m, rate_of(doubled_m) / 70.0]
    leak_m = np.column_stack(leaks_m) @ rng.normal(0.0, 1.0, (4, 7))

    across, along, normal = violin_axes(player)
    step_deg = -player.string_step_deg if player.hold.upright else player.string_step_deg
    slope = np.radians(player.lowest_string_deg + player.hold.lowest_string_deg + step_deg * string)[:, None]
    down_bow, off_string = (
        np.cos(slope) * across - np.sin(slope) * normal,
        np.sin(slope) * across + np.cos(slope) * normal,
    )
    contact_m = _contact_m(player)
    lift_m = (hand.lift_m + hover_m)[:, None]
    frog_m = contact_m + place_m[:, None] * down_bow + lift_m * off_string
    # The wrist arches at the frog and sinks at the tip, and few bows run quite straight.
    out = (arm_m / HAIR_M)[:, None]
    arch_m = rng.uniform(0.01, 0.06) * (0.7 - out) + 0.2 * leak_m[:, :1]
    skew_m = rng.normal(-0.02, 0.025) * out**2 + 0.2 * leak_m[:, 1:2]
    grip_m = contact_m + arm_m[:, None] * down_bow + (lift_m + arch_m) * off_string + skew_m * along
    wrist_m = grip_m - player.scale * HAND_M * unit(along + rng.uniform(0.0, 1.4) * (out - 0.5) * down_bow)
    shoulder_m = rng.uniform(0.01, 0.05) * out**2 * FORWARD + 0.12 * leak_m[:, 2:5]
    # The elbow rides higher on one stroke than on the other.
    drop = player.elbow_drop + player.hold.elbow_drop + rng.normal(0.0, 0.3) * (out - 0.5) + 2.5 * leak_m[:, 5:6]
    drop += (
        rng.normal(0.0, 0.06) * smooth(speed_mps, 0.07)[:, None]
        + 0.04 * wander(rng, count, 0.4) * hand.playing[:, None]
    )
    # In a string crossing the elbow leads the hand or trails it, and the forearm takes back some of the turn.
    crossing = string - smooth(string, 0.15)
    drop += rng.normal(0.0, 0.25) * crossing[:, None] + rng.normal(0.0, 0.1) * (string[:, None] - 1.5)
    elbow_towards = down_bow - 0.7 * along - drop * off_string

    motion = pose.at_ease(count, player, rng)
    motion[:, pose.RAISE : pose.PRONATE] = reach(wrist_m - shoulder_m, elbow_towards, player.scale)
    motion[:, pose.PRONATE] = 0.7 + rng.normal(0.15, 0.3) * (out[:, 0] - 0.5) + 4.0 * leak_m[:, 6]
    motion[:, pose.PRONATE] += rng.normal(0.25, 0.15) * (string - 1.5)
    motion[:, pose.PRONATE] += rng.normal(0.0, 0.08) * smooth(speed_mps, 0.04) + 4.0 * hand.lift_m * rng.normal()
    motion[:, pose.LEFT_ARM] = _left_arm(player, count, rng)
    motion[:, pose.SHOULDER] = shoulder_m
    motion[:, pose.GRIP] = frog_m - wrist_m
    rise = (hand.hair_m - hand.lift_m) / np.maximum(place_m, 0.15)
    motion[:, pose.STICK] = rise[:, None] * off_string - down_bow
    motion[:, [pose.HOLDING, pose.VIOLIN_UP]] = 1.0
    motion[:, pose.SOUNDING] = hand.sounding * np.interp(string, (0.0, 3.0), (1.0, 0.3))
    motion[:, pose.STRING], motion[:, pose.PRESSURE] = string, hand.pressure
    motion[:, pose.JOLT] = hand.jolt_g
    motion[:, pose.BOW_SPEED] = rate_of(place_m)
    sway = np.zeros((count, pose.NOD + 1))
    pose.add_sway(sway, player.sway, rng)
    motion[:, : pose.NOD + 1] += sway * (0.25 + 0.75 * hand.playing[:, None])
    # The trunk turns a little with or against long strokes.
    motion[:, [pose.TWIST, pose.TILT]] += (
        (smooth(place_m, 0.15) - 0.3)[:, None] * rng.normal(0.0, 0.07, 2) * player.sway
    )
    motion[:, pose.NOD] += 0.15
    add_plucks(motion, passages, margin_s, rng)
    return motion, bow_changes(phrases, -margin_s)


def _span(phrase: Phrase) -> slice:
    return slice(steps(phrase.start_s[0]), steps(phrase.start_s[-1] + phrase.seconds[-1]))


def _hand(phrases: Sequence[Phrase], place_m: Array, heavy: bool, rng: Rng) -> _Hand:
    lift_m, hair_m, jolt_g, playing, loudness = np.zeros((5, len(place_m)))
    arm_share = np.ones(len(place_m))
    for phrase in phrases:
        span, name = _span(phrase), phrase.passage.activity
        arm_share[span], playing[span], loudness[span] = phrase.arm_share, 1.0, 0.5 + 0.5 * phrase.dynamics
        if name not in ("spiccato", "sautille"):
            continue
        time_s = np.arange(span.start, span.stop) / RATE_HZ
        edges_s = np.append(phrase.start_s, phrase.start_s[-1] + phrase.seconds[-1])
        phase = np.interp(time_s, edges_s, np.arange(len(edges_s))) % 1.0
        stroke_s = np.interp(time_s, phrase.start_s, phrase.seconds)
        fade = ease((time_s - edges_s[0]) / 0.15) * ease((edges_s[-1] - time_s) / 0.15)
        if name == "spiccato":
            # The arm throws the bow and rides with it; the slower the strokes, the more it holds the bow back.
            pull_mps2 = rng.uniform(0.3, 0.8) / float(phrase.seconds.mean()) * (0.7 + 0.8 * phrase.dynamics)
            contact_s = rng.uniform(0.06, 0.11)
            if heavy:
                pull_mps2, contact_s = pull_mps2 * rng.uniform(0.9, 2.2), contact_s * rng.uniform(1.0, 1.7)
            height_m, push = bounce(phase, stroke_s, contact_s, pull_mps2)
            if heavy:  # the whole weight of the bow lands, and the hand feels it
                jolt_g[span][1:] = ((push[1:] > 0.0) & (push[:-1] == 0.0)) * log_uniform(rng, 0.02, 0.4)
            lift_m[span] = fade * height_m * rng.uniform(0.7, 1.3)
        else:
            # The stick rebounds by itself under the first finger, and the hand takes the recoil.
            height_m, push = bounce(phase, stroke_s, rng.uniform(0.04, 0.06), rng.uniform(5.0, 9.0))
            lift_m[span] = fade * height_m * rng.uniform(0.25, 0.55)
        hair_m[span] = fade * height_m
        loudness[span] *= push
    sounding = loudness * np.tanh(np.abs(rate_of(place_m)) / 0.1)
    return _Hand(
        smooth(arm_share, 0.05),
        smooth(lift_m, 0.006),
        hair_m,
        jolt_g,
        loudness,
        smooth(sounding, 0.03),
        smooth(playing, 0.25),
    )


def _strings(phrases: Sequence[Phrase], count: int, rng: Rng) -> Array:
    """0 for the lowest string to 3 for the highest. Music mostly runs on in the same direction."""
    string, heading = Moves(count, float(rng.integers(4))), 1
    for phrase in phrases:
        slurred = phrase.passage.activity == "legato"
        per_s = (log_uniform(rng, 0.3, 2.5) if slurred else log_uniform(rng, 0.15, 1.2)) * (rng.random() < 0.85)
        span, pace_s = _span(phrase), rng.uniform(0.25, 0.55)
        time_s, end_s = span.start / RATE_HZ, span.stop / RATE_HZ
        while per_s and (time_s := time_s + 0.35 + rng.exponential(1.0 / per_s)) < end_s - 0.3:
            if not 0 <= string.target + heading <= 3 or rng.random() < 0.2:
                heading = -heading if 0 <= string.target - heading <= 3 else heading
            seconds = pace_s * rng.uniform(0.85, 1.2)
            middle_s = time_s
            if not slurred:
                stroke = int(np.searchsorted(phrase.start_s, time_s)) - 1
                middle_s = 0.5 * float(2.0 * phrase.start_s[stroke] + phrase.moving_s[stroke] + phrase.seconds[stroke])
            if middle_s + 0.5 * seconds < end_s:
                string.to(string.target + heading, middle_s - 0.5 * seconds, seconds)
    return string.curve()


def _left_arm(player: Player, count: int, rng: Rng) -> Array:
    across, _, normal = violin_axes(player)
    # The wrist is under a violin's neck, and beside a cello's.
    beside_m, elbow_towards = (0.1 * across, RIGHT - UP) if player.hold.upright else (0.06 * normal, -UP)
    wrist_m = on_strings_m(player, player.hold.to_left_hand_m - 0.03, -1.0) - beside_m
    angles = reach((wrist_m * (-1.0, 1.0, 1.0))[None], elbow_towards[None], player.scale)
    return np.append(angles, -1.0) + wander(rng, count, 0.5, 5) * (0.02, 0.02, 0.015, 0.03, 0.0)
