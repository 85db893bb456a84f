"""What is reported about a pianist."""

from ...streams.signals import Facet, Value

TECHNIQUE = Facet("technique", "Technique")
POSTURE = Facet(
    "posture",
    "Posture",
    note="Posture is the model's name for what it sees, and angles are measured in the camera's picture, so they "
    "depend on where the camera stands. Neither says anything about a player's health or skill.",
)
HAND = Facet("hand", "Hand shape")
ANGLES = {
    "neck": Value("angle/neck", "Neck angle", (-90.0, 90.0), (-180.0, 180.0), "°", at_rest=None),
    "elbow": Value("angle/elbow", "Elbow angle", (0.0, 180.0), (0.0, 180.0), "°", at_rest=None),
    "wrist": Value("angle/wrist", "Wrist angle", (-90.0, 90.0), (-180.0, 180.0), "°", at_rest=None),
}
