"""Fits the fast path's two tiny networks on the simulator: `python -m downbow.models.fast_path`."""
