"""String players with microphones, and what the core sends for them."""

import heapq
from dataclasses import replace
from functools import cache

import numpy as np

from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.simulator import Passage, perform
from downbow.streams.samples import AUDIO_RATE_HZ, AudioBlock
from downbow.streams.signals import Facet

starter = cache(lambda: load_model(None))


@cache
def phrase(activity, seconds=4.0, seed=0):
    """A second with the bow set, and then the activity."""
    return perform([Passage("bow_set", 1.0), Passage(activity, seconds)], seed=seed)


def room_noise(seconds, seed=0):
    """At -70 dBFS."""
    return np.random.default_rng(seed).normal(0, 10, round(seconds * AUDIO_RATE_HZ)).astype(np.int16)


def blocks(pcm, part="violin", size=160):
    for end in range(size, len(pcm) + 1, size):
        yield AudioBlock(part, end / AUDIO_RATE_HZ, end / AUDIO_RATE_HZ, pcm[end - size : end].astype(np.int16))


def merged(*streams):
    return heapq.merge(*streams, key=lambda item: getattr(item, "arrival_s", item.time_s))


def with_sound(take, pcm):
    return replace(take, sensors=take.sensors | {"audio"}, inputs=lambda: merged(take.inputs(), blocks(pcm, take.part)))


def events_of(*streams, model=None, parts=("violin",)):
    core = Core({name: Part(model or starter()) for name in parts})
    return [event for item in merged(*streams) for event in core.push(item)]


def sent(events, *names, part="violin"):
    return [event for event in events if event.part == part and event.signal.name in names]


def announced_at(events, times_s, part="violin"):
    said = [event for event in events if event.part == part and isinstance(event.signal, Facet)]
    latest = np.searchsorted([event.time_s for event in said], times_s, "right") - 1
    return np.array([event.label for event in said])[np.maximum(latest, 0)]


def share(events, name, start_s, end_s, part="violin"):
    return np.mean(announced_at(events, np.arange(start_s, end_s, 0.04), part) == name)
