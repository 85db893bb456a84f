"""The piano's networks, their training and teaching, and its starter model."""
