"""Judges by their contents the columns that the config does not name, and asks about any that would count."""
