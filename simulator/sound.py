"""The sound of a string player: each note is driven by the bow's motion and radiated by a resonant body.

A bowed string gives a sawtooth whose size follows the bow's speed. It takes time to build up and to die away, the
upper partials less than the lower, so each note is made in three bands of partials.
"""

from collections.abc import Sequence

import numpy as np
from scipy.signal import butter, lfilter, oaconvolve, sosfilt

from ..streams.samples import AUDIO_RATE_HZ
from . import noises, pose
from .curves import RATE_HZ, Array, Rng, log_uniform, seeded, steps, wander
from .instruments import BUILDS, Build
from .microphone import colour
from .notes import BOUNCING, Note
from .player import Player
from .script import PIZZICATO, Passage

PER_STEP = round(AUDIO_RATE_HZ / RATE_HZ)
TABLE = 2048  # points in one cycle of a wave
BANDS = ((1, 3, 1.0), (3, 8, 0.55), (8, TABLE // 2, 0.3))  # first partial, one past the last, and relative ring time
TOP_HZ = 7600.0  # leaves room for vibrato below half the sample rate
STOPPED_S = 0.012  # a finger or the returning bow ends a note within a few times this
BODY_S = 0.15


def play(notes: Sequence[Note], motion: Array, start_s: float, player: Player, rng: Rng) -> Array:
    """A note played mezzo forte has an RMS of about 1."""
    build, own = BUILDS[player.instrument], seeded(0, 13, *player.name.encode())
    ring_s, hiss = build.slowness * own.uniform(0.06, 0.13), log_uniform(own, 0.02, 0.07)
    speed = np.abs(motion[:, pose.BOW_SPEED])
    # Players make up for a slow bow by playing nearer the bridge.
    drive = 2.5 * motion[:, pose.PRESSURE] ** 1.5 * speed / (speed + 0.06) ** 0.6
    drive *= np.exp(0.12 * wander(rng, len(motion), 2.0)[:, 0] + 0.05 * wander(rng, len(motion), 15.0)[:, 0])

    bridge = np.zeros((len(motion) - 1) * PER_STEP, np.float32)
    taken_s = [np.inf] * 4  # when each string is next used
    for note in reversed(notes):
        first = max(0, round((note.time_s - start_s) * AUDIO_RATE_HZ))
        free_s = ring_s * (440.0 / float(_hz(note.pitch)) / build.slowness) ** 0.4 * rng.uniform(0.8, 1.25)
        free_s *= log_uniform(rng, 0.5, 1.6) if note.activity == PIZZICATO else 1.0
        seconds = min(note.end_s + 5.0 * free_s, taken_s[note.string] + 5.0 * STOPPED_S * build.slowness) - note.time_s
        span = bridge[first : first + round(seconds * AUDIO_RATE_HZ)]
        since_s = np.arange(len(span)) / AUDIO_RATE_HZ
        step = steps(note.time_s - start_s)
        if note.activity == PIZZICATO:
            wave = motion[step, pose.PLUCK] * _plucked(note, since_s, free_s, rng)
        elif len(span):
            nearby = drive[max(0, step - 1) : step + steps(seconds) + 2]
            nearby_s = (max(0, step - 1) + np.arange(len(nearby))) / RATE_HZ + start_s - note.time_s
            force = np.interp(since_s, nearby_s, nearby) * (since_s < note.end_s - note.time_s)
            wave = _bowed(note, since_s, force, free_s, hiss, build, rng)
        else:
            continue
        cut_s = np.maximum(0.0, since_s + note.time_s - taken_s[note.string])
        span += wave * np.exp(-cut_s / (STOPPED_S * build.slowness)) * rng.lognormal(0.0, 0.15)
        taken_s[note.string] = note.time_s
    return np.asarray(oaconvolve(bridge, _body(build, own).astype(np.float32)))[: len(bridge)]


def _hz(pitch: float | Array) -> Array:
    return 440.0 * np.exp2((pitch - 69.0) / 12.0)


def _bands(note: Note, pitch: Array, sizes: Array, rng: Rng) -> list[Array]:
    """The wave in each of `BANDS`, given the size of each partial from the first."""
    place = ((rng.random() + np.cumsum(_hz(pitch)) / AUDIO_RATE_HZ) * TABLE).astype(np.intp) % TABLE
    spectrum = np.r_[0.0, 0.5j * TABLE * sizes[: int(TOP_HZ / _hz(note.pitch + max(note.slide, 0.0)))]]
    partial = np.arange(len(spectrum))
    return [np.fft.irfft(spectrum * (partial >= low) * (partial < high), TABLE)[place] for low, high, _ in BANDS]


def _follow(force: Array, seconds: float) -> Array:
    keep = np.exp(-1.0 / (seconds * AUDIO_RATE_HZ))
    return np.asarray(lfilter([1.0 - keep], [1.0, -keep], force))


def _bowed(note: Note, since_s: Array, force: Array, free_s: float, hiss: float, build: Build, rng: Rng) -> Array:
    # Until the string settles into its regular slip, it scratches and its pitch is unsteady.
    bite = 0.15 if note.slurred else 2.0 if note.activity in ("martele", "tremolo", *BOUNCING) else 1.0
    scratch = bite * rng.lognormal(0.0, 0.4) * np.exp(-since_s / (0.03 * build.slowness))
    noise = rng.standard_normal(len(since_s))
    pitch = note.pitch_after(since_s) + _follow(noise, 0.008) * (0.5 + 4.5 * scratch)
    partial = np.arange(1, TABLE // 2)
    # A lighter bow rounds the sawtooth's corner.
    corner_hz = build.bridge_hz * (0.7 + 1.2 * min(force.max(), 1.5)) * rng.uniform(0.8, 1.25)
    sizes = rng.lognormal(0.0, 0.2, len(partial)) / partial / np.hypot(1.0, partial * _hz(note.pitch) / corner_hz)
    bands = _bands(note, pitch, sizes, rng)

    if note.activity == "martele":  # the weight put on before the stroke is let go as the bow sets off
        force = np.sqrt(force * force.max()) * (0.5 + rng.uniform(0.1, 0.7) * np.exp(-since_s / 0.08))
    speaks_s = build.slowness * (0.008 if note.slurred else 0.016)
    # Hair that stays on the string damps it; a bow that bounces or moves on lets it ring.
    rings = 1.0 if note.activity in BOUNCING else 0.3
    wave = hiss * _follow(force, 0.003) * (1.0 + 4.0 * scratch) * noise * (0.7 + 0.5 * np.abs(bands[0]))
    for band, (_, _, share) in zip(bands, BANDS, strict=True):
        held = _follow(force, speaks_s)
        decay = since_s / (free_s * share)
        ringing = np.exp(np.maximum.accumulate(np.log(held + 1e-9) + decay) - decay)
        wave += band * (held + rings * (ringing - held))
    return wave


def _plucked(note: Note, since_s: Array, free_s: float, rng: Rng) -> Array:
    partial = np.arange(1, TABLE // 2)
    # A partial with a node under the finger is missing, and the fingertip is soft.
    sizes = np.sin(np.pi * partial * rng.uniform(0.15, 0.35)) / partial / np.hypot(1.0, partial / rng.uniform(2.0, 6.0))
    bands = _bands(note, note.pitch_after(since_s), sizes, rng)
    wave = rng.uniform(0.03, 0.2) * _follow(rng.standard_normal(len(since_s)), 0.0004) * np.exp(-since_s / 0.006) * 4.0
    for band, (_, _, share) in zip(bands, BANDS, strict=True):
        decay = since_s / (free_s * share)
        wave += band * (0.6 * np.exp(-3.0 * decay) + 0.4 * np.exp(-decay))
    return 5.0 * wave * np.minimum(1.0, since_s / 0.002)


def _body(build: Build, rng: Rng) -> Array:
    """The impulse response from the bridge to the air. Its many narrow peaks make a vibrato shimmer."""
    time_s = np.arange(round(BODY_S * AUDIO_RATE_HZ)) / AUDIO_RATE_HZ
    # The air in the body and the two strong modes of its plates, then ever more modes that overlap.
    lowest_hz = build.air_hz * np.array([1.0, 1.68, 1.97]) * rng.uniform(0.95, 1.05, 3)
    modes_hz = np.r_[lowest_hz, 2.3 * build.air_hz * (TOP_HZ / 2.3 / build.air_hz) ** rng.random(150) ** 0.7]
    sizes = np.r_[1.5, -2.0, 2.5, rng.normal(0.0, 0.55, 150)] * modes_hz * colour(modes_hz, 2.5, rng)
    octaves = np.log2(modes_hz / build.bridge_hz)
    sizes *= (0.5 + rng.uniform(0.1, 0.7) * np.exp(-((octaves / 0.6) ** 2))) / np.hypot(
        1.0, 2.0 ** (2.0 * (octaves - 0.6))
    )
    turns = modes_hz[:, None] * time_s
    ringing = np.exp(-np.pi * turns / rng.uniform(18.0, 40.0, (len(modes_hz), 1))) * np.cos(2.0 * np.pi * turns)
    radiation = butter(2, 0.8 * build.air_hz, "high", output="sos", fs=AUDIO_RATE_HZ)
    response = np.asarray(sosfilt(radiation, sizes @ ringing))
    gains = np.abs(np.fft.rfft(response, AUDIO_RATE_HZ))[round(build.air_hz) : round(6.0 * build.air_hz)]
    return response / np.sqrt(np.mean(gains**2))


def of_resting(script: Sequence[Passage], motion: Array, rng: Rng) -> Array:
    """Claps, knocks and footfalls where the motion has them, talk, and the rustle of a page."""
    sound = np.zeros((len(motion) - 1) * PER_STEP, np.float32)
    begin_s = 0.0
    for passage in script:
        begin, end = steps(begin_s), steps(begin_s + passage.seconds)
        span, begin_s = sound[begin * PER_STEP : end * PER_STEP], begin_s + passage.seconds
        if passage.at_the_string:
            continue
        clapping = passage.activity == "clap"
        blows = np.zeros(len(span))
        blows[::PER_STEP] = motion[begin:end, pose.JOLT]
        burst = rng.standard_normal(2000) * np.exp(-np.arange(2000) / (100.0 if clapping else 250.0))
        burst = _follow(burst, 0.0001 if clapping else log_uniform(rng, 0.0005, 0.004))
        span += oaconvolve(blows, burst / burst.max())[: len(span)] * log_uniform(rng, 0.2, 1.5)
        if passage.activity == "talk":
            speech = noises.talk(len(span), rng)
            span += speech * log_uniform(rng, 0.1, 0.6) / (speech.std() + 1e-9)
        elif passage.activity == "page_turn":
            crackle = np.maximum(wander(rng, end - begin, 0.8) - 0.3, 0.0) * np.exp(wander(rng, end - begin, 25.0))
            span += log_uniform(rng, 0.01, 0.08) * np.repeat(crackle, PER_STEP) * rng.standard_normal(len(span))
    return sound
