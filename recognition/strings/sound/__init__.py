"""Hears a violin, viola, cello or bass through a microphone."""
