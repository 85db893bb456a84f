"""A simulated violinist."""
