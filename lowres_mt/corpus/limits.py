"""Stated limits on input."""

LINE_LIMIT = 50_000
"""Characters in a line of text. A longer line is reported and left out."""

RECORD_LIMIT = 10_000_000
"""Characters in a line that holds a whole document or pair. A longer one is an error."""

MAX_RATIO = 2.5
"""How many times longer one side of a pair may be than the other."""

SENTENCE_LIMIT = 2000
"""Latin letters, or their worth in a denser script, in a sentence to mine. A longer one is counted and left out."""
