"""Networks, and how they are trained, exported and evaluated."""
