"""The bouncing bow: a mass that flies under a steady downward pull and rebounds from the spring of the hair.

The hand feeds in what each landing loses, so the bounce locks to the strokes: on the string in the middle of each, and
in the air at the bow change. That steady state has a closed form, a parabola joined to half a sine.
"""

import numpy as np

from .curves import Array

HIGHEST_M = 0.04  # between slow strokes the player holds the bow back from flying higher


def bounce(phase: Array, stroke_s: Array, contact_s: float, pull_mps2: float) -> tuple[Array, Array]:
    """At each phase (0 to 1) of a stroke: the hair's height over the string in metres, and the string's push (0 to 1).

    The height is negative while the hair is pressed in.
    """
    contact = np.minimum(contact_s, 0.65 * stroke_s)
    flight_s = stroke_s - contact
    pull = np.minimum(pull_mps2, 8.0 * HIGHEST_M / flight_s**2)
    landing_mps = 0.5 * pull * flight_s
    from_middle_s = np.abs(phase - 0.5) * stroke_s
    airborne_s = from_middle_s - 0.5 * contact
    push = np.where(airborne_s < 0.0, np.cos(np.pi * from_middle_s / contact), 0.0)
    flying_m = airborne_s * (landing_mps - 0.5 * pull * airborne_s)
    return np.where(airborne_s < 0.0, -landing_mps * contact / np.pi * push, flying_m), push
