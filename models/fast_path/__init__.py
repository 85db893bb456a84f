"""Fits the fast path's three tiny networks on the simulator: `python -m downbow.models.fast_path`."""
