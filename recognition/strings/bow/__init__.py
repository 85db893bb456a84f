"""The fast path: bow changes, energy, speed and rate, without waiting for the networks."""
