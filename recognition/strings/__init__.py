"""Recognising a string player."""
