"""Times a show on this computer: simulated players through the real engine, into stand-ins for its outputs."""
