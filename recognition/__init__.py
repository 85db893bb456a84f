"""The deterministic core: samples and ticks in, events out."""
