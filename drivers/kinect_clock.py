"""The Kinect V2's own timestamps. They are apart from its bindings, which load numpy."""

# The binding's documentation says 0.1 ms, which makes time run slow by a fifth.
FREENECT2_TICK_S = 0.000125
