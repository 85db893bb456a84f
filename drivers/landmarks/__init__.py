"""Finding a pianist's skeleton in pictures with MediaPipe. Only child processes import the library itself."""
