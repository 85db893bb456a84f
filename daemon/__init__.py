"""The show file, the engine loop, outputs and the command line."""
