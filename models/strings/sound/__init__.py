"""Trains the networks that listen to strings, on real sound."""
