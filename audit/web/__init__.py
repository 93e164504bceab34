"""The curators' app."""
