"""Simulated pianists and hands for tests."""

from dataclasses import replace
from functools import cache

import numpy as np

from downbow.recognition.core import Core, Part
from downbow.recognition.model import load_model
from downbow.simulator import piano
from downbow.streams.samples import POSE_SHAPE
from downbow.streams.takes import Label

FIGURES = (
    piano.Passage("lap", 1.5),
    piano.Passage("scale", 3.0, None, 8.0, 0.6),
    piano.Passage("chord", 3.0, "forward_head", 3.0, 0.7),
    piano.Passage("rotation", 3.0, "dropped_wrist", 9.0, 0.6),
    piano.Passage("lap", 2.5),
)


@cache
def starter():
    return load_model(None, "piano")


@cache
def inputs_of(script=FIGURES, sensors=("camera", "audio"), room=None):
    return tuple(piano.perform(script, room=room, seed=1).take(sensors).inputs())


def events_of(inputs, model=None):
    core = Core({"piano": Part(model or starter())})
    return [event for item in inputs for event in core.push(item)]


def said_at(events, facet, *times_s):
    said = [event for event in events if event.address == f"/piano/{facet}"]
    return [[event.args[0] for event in said if event.time_s <= at][-1] for at in times_s]


def played(activity, label, seed, seconds=3.0, sensors=("camera", "audio"), fault=None):
    script = [piano.Passage(activity, seconds, fault)]
    take = piano.perform(script, seed=seed).take(sensors, name=f"{label}-{seed}")
    return replace(take, labels=(Label(0.0, seconds, label),))


def hand_take(label, seed, seconds=3.0):
    """As imported from a `hand` file: no pose, and no sound."""
    fault = {"curved": None, "flat": "flat_fingers", "dropped": "dropped_wrist"}[label]
    take, no_pose = played("scale", label, seed, seconds, ("camera",), fault), np.full(POSE_SHAPE, np.nan, np.float32)
    frames = [replace(frame, pose=no_pose) for frame in take.inputs()]
    return replace(take, performer=f"player-{seed}", inputs=lambda: iter(frames))
