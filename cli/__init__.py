"""The `downbow` command. It puts the other folders together, and is the only one that prints."""
