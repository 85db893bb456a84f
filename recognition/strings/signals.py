"""What is reported about a string player."""

from ...streams.signals import Facet, Trigger, Value

ARTICULATION = Facet("articulation", "Articulation", nested=False)
STROKE = Trigger("stroke", "Bow changes")
DOWN, UP = Trigger("down", "Down bow", STROKE), Trigger("up", "Up bow", STROKE)
ENERGY = Value("energy", "Bow energy")
SPEED = Value("speed", "Bow speed", usual=(-1.0, 1.0))
# The fastest tremolo is about 14 strokes a second.
RATE = Value("rate", "Stroke rate", usual=(0.0, 14.0), limits=(0.0, 50.0), unit="/s")
ONSET = Trigger("onset", "Onset")
LEVEL = Value("level", "Level")
# From a bass's lowest string to high on a violin's E.
PITCH = Value("pitch", "Pitch", usual=(28.0, 100.0), limits=(0.0, 127.0), at_rest=None)
WEAKEST = 0.02  # a receiver may take a trigger's strength of 0 for a release
