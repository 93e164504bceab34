"""Counts, curves and intervals. Counts are the source of truth: they add up, and rates come from them last."""
