"""What a timing means for the show, in plain words."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, Literal

from ...streams.kinds import STREAMS
from .timing import Timing

SpeedVerdict = Literal["comfortable", "tight", "too slow"]
# A delay of 10 ms is hidden by the armband's own jitter. From 50 ms, people can see that a light is late.
UNNOTICED_MS, NOTICED_MS = 10.0, 50.0
ROOMY_LOAD, FULL_LOAD = 0.5, 0.9
LEAST_LOAD = 0.001  # a clock of processor time may not tick at all in a short run

_HEADLINES: dict[SpeedVerdict, str] = {
    "comfortable": "Comfortable: this computer runs the show with room to spare.",
    "tight": "Tight: this computer keeps up, but a cue may now and then be late.",
    "too slow": "Too slow: cues would be late or lost.",
}


def headroom(timing: Timing) -> float:
    """How many times this much work would fill the engine's core."""
    return round(1 / max(timing.engine_load, LEAST_LOAD), 1)


def verdict(timing: Timing) -> SpeedVerdict:
    worst_ms = max(math.inf if each.p99_ms is None or each.dropped else each.p99_ms for each in timing.delays)
    if worst_ms > NOTICED_MS or timing.engine_load > FULL_LOAD:
        return "too slow"
    return "tight" if worst_ms > UNNOTICED_MS or timing.engine_load > ROOMY_LOAD else "comfortable"


def advice(timing: Timing) -> str:
    if verdict(timing) == "comfortable":
        return ""
    if timing.engine_load > ROOMY_LOAD:
        return (
            "Recognition itself takes the time. Use models of the live recipe, leave out depth, or give some of the "
            "parts to another computer."
        )
    return (
        "The engine had to wait for the processor. Close other programs, plug in the power, switch off power saving, "
        "and try again."
    )


def as_json(timing: Timing) -> dict[str, Any]:
    summary = {"verdict": verdict(timing), "advice": advice(timing), "headroom": headroom(timing), "simulated": True}
    return summary | asdict(timing)


def in_words(timing: Timing) -> Iterator[str]:
    names = [f"{each.part} {STREAMS[each.sensor].device}" for each in timing.delays]
    width = max(map(len, names))
    yield "From a sample's arrival until its messages and cues have left:"
    yield f"  {'':{width}}{'usually':>11}{'99 in 100':>11}{'at worst':>11}"
    for name, each in zip(names, timing.delays, strict=True):
        times = "".join(f"{ms:8.1f} ms" for ms in (each.median_ms, each.p99_ms, each.longest_ms) if ms is not None)
        lost = f"  {each.dropped} dropped" if each.dropped else ""
        yield f"  {name:{width}}{times or '  nothing got through'}{lost}"
    times = headroom(timing)
    room = f"has room for about {times:.0f} times as much" if times >= 2 else "has little or no room for more"
    yield f"The engine takes {timing.engine_load:.0%} of one core. With a core to itself, it {room}."
    if timing.recording_failure:
        yield f"The trial recording, in the folder for temporary files, failed. {timing.recording_failure}"
    elif timing.recording:
        yield f"With recording, the show takes {timing.total_load:.0%} of one core."
    sensors = {each.sensor for each in timing.delays}
    left_out = [kind.driver_work for sensor, kind in STREAMS.items() if sensor in sensors and kind.driver_work]
    yield f"Not counted: {', '.join(['the delay of each sensor', *left_out])}, the console and the network."
    yield f"{_HEADLINES[verdict(timing)]} {advice(timing)}".rstrip()
