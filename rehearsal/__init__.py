"""Replaying sessions: the transport, its sound, and the terminal and timeline that work it."""
