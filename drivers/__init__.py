"""One module per device, and their supervision."""
