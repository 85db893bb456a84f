"""Stands in for pykinect2 0.1.0."""
