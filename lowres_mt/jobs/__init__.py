"""Long jobs: chunks, checkpoints, and outputs that get their names only when whole."""
