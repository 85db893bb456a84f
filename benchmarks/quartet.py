"""A simulated string quartet, with a microphone and an armband each: its processor time, and its delays.

The first figures count processor time alone, so other programs hardly change them. All four blocks come at once, as
from one audio interface, and each sample waits for those before it. The second are wall times from the real engine,
as `downbow bench` takes them, and need an idle computer. Usage: python benchmarks/quartet.py [SECONDS]
"""

import heapq
import socket
import sys
import time
from collections import defaultdict

import numpy as np

from downbow.cli.bench.timing import time_show
from downbow.daemon.config.show import Show
from downbow.daemon.outputs.osc import datagram
from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.simulator import Passage, Player, perform
from downbow.streams.samples import AUDIO_RATE_HZ, AudioBlock

PARTS = {"first": "violin", "second": "violin", "viola": "viola", "cello": "cello"}
STROKES = ("tremolo", "spiccato", "detache", "legato")
BLOCK, BLEED, WARM_UP_S = 160, 10 ** (-12 / 20), 1.5


def inputs(seconds):
    played = [
        perform([Passage(stroke, seconds)], Player.varied(seed, instrument, "forearm"), seed=seed)
        for seed, (stroke, instrument) in enumerate(zip(STROKES, PARTS.values(), strict=True))
    ]
    whole, streams = sum(each.pcm.astype(float) for each in played), []
    for part, each in zip(PARTS, played, strict=True):
        pcm = (0.5 * (each.pcm + BLEED * (whole - each.pcm))).astype(np.int16).reshape(-1, BLOCK)
        ends_s = (np.arange(1, len(pcm) + 1) * BLOCK / AUDIO_RATE_HZ).tolist()
        streams += [[AudioBlock(part, x, x, block) for x, block in zip(ends_s, pcm, strict=True)]]
        streams += [each.imu_samples(part)]
    return list(heapq.merge(*streams, key=lambda sample: sample.arrival_s))


def by_processor_time(seconds):
    core = Core({part: Part(load_model(None, instrument)) for part, instrument in PARTS.items()})
    free_s, spent_s, waits_ms = 0.0, 0.0, defaultdict(list)
    with socket.socket(type=socket.SOCK_DGRAM) as rig, socket.socket(type=socket.SOCK_DGRAM) as sender:
        rig.bind(("127.0.0.1", 0))
        sender.connect(rig.getsockname())
        for sample in inputs(seconds + WARM_UP_S):
            started_s = time.thread_time()
            for event in core.push(sample):
                sender.send(datagram(event.message))
            took_s = time.thread_time() - started_s
            free_s = max(free_s, sample.arrival_s) + took_s
            if sample.arrival_s > WARM_UP_S:
                spent_s += took_s
                waits_ms[sample.sensor].append(1000 * (free_s - sample.arrival_s))
    print(f"Processor time, from sample to OSC: {spent_s / seconds:.0%} of a core (target: under 50%)")
    for sensor, each in waits_ms.items():
        print(f"  {sensor:6} median {np.median(each):.2f} ms, p99 {np.percentile(each, 99):.2f} (target: under 5)")


def by_the_clock(seconds):
    parts = {
        part: {
            "instrument": instrument,
            "imu": {"driver": "osc", "port": 8000 + number, "preset": "ngimu"},
            "audio": {"driver": "session", "path": "simulated"},
        }
        for number, (part, instrument) in enumerate(PARTS.items())
    }
    timing = time_show(Show.model_validate({"parts": parts, "outputs": {"osc": {"port": 9000}}}), seconds)
    print(f"The engine: {timing.total_load:.0%} of a core, {timing.messages_per_s:.0f} messages a second")
    for each in timing.delays:
        print(f"  {each.part:6} {each.sensor:6} median {each.median_ms} ms, p99 {each.p99_ms}, dropped {each.dropped}")


if __name__ == "__main__":
    for measure in by_processor_time, by_the_clock:
        measure(float(sys.argv[1]) if sys.argv[1:] else 20.0)
