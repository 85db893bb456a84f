"""The show file: reading it, checking it, and loading the parts that it names."""
