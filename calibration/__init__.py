"""Fitting Downbow to one player: calibration and teaching."""
