"""`downbow demo`: simulated players on a real running show."""
