"""Text: reading, writing, language codes, normalising, splitting, filters, noise and metrics."""
