"""Choosing where yes begins: the goals, what they say about each label, and the `tune` command."""
