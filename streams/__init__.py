"""Sample types, clocks, buffers, session files and importers."""
