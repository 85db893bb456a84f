"""`downbow replay`, and its keys and display in a terminal."""
