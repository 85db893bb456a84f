"""Finding a player's skeleton in pictures with MediaPipe. Only child processes import the library itself."""
