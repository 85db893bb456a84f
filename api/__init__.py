"""Downbow from Python."""
