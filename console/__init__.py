"""The web console. `console.py` is the way in, and the server itself runs in a process of its own."""
