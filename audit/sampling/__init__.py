"""Drawing a sample, sharing it among curators, and writing its sheets."""
