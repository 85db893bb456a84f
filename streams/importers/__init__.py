"""Turning the files that people already have into takes."""
