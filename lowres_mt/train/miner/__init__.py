"""Training an encoder for `mine` and `score`."""
