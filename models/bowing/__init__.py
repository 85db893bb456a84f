"""The two recipes for bowing networks."""
