"""`downbow listen`: one player from a microphone or a file, with no show file."""
