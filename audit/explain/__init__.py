"""Patterns: what the mistakes of a label that does not pass have in common."""
