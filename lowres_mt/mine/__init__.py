"""Parallel sentences from comparable text: encode, search, filter, classify, and choose one to one."""
