"""Training for string players: the live recipe and the violin paper's."""
