"""Rewrites the weights in recognition/strings/. It says nothing for up to a quarter of an hour."""

import sys

from . import camera, camera_strokes, depth_bow_speed, depth_strokes, fast_stroke_speed, first_stroke

NETWORKS = {"onset": first_stroke, "flutter": fast_stroke_speed, "sight": depth_bow_speed, "strokes": depth_strokes}
NETWORKS |= {"camera": camera, "camera_strokes": camera_strokes}

if len(sys.argv) != 2 or sys.argv[1] not in NETWORKS:
    sys.exit(f"Name the network to fit: {', '.join(NETWORKS)}. After sight or camera, fit the next one again.")
NETWORKS[sys.argv[1]].fit()
