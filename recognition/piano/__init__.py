"""Recognising a pianist from landmarks and sound."""
